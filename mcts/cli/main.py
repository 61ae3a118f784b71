"""The `mcts` command. Each command imports what it needs when it runs, so help is instant."""

import io
import os
import sys
from collections.abc import Callable

import typer

from mcts.cli import arena, lab, positions
from mcts.display.showing import harmless
from mcts.errors import InputError

app = typer.Typer(
    help="Monte Carlo tree search for games. `mcts list` names the games and agents.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

COMMANDS: tuple[Callable[..., None], ...] = (
    arena.match,
    arena.tournament,
    lab.compare,
    positions.analyse,
    positions.solve,
    arena.play,
    arena.report,
    arena.replay,
    lab.tune,
    lab.profile,
    positions.check,
    positions.list_command,
)
for command in COMMANDS:
    app.command(command.__name__.removesuffix("_command"))(command)


def main() -> None:
    # Windows gives files and pipes an encoding that cannot hold boards or bars.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        sys.exit(app(standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        message = _explain(error)
        if message is None:
            raise
        print(harmless(message), file=sys.stderr)
        sys.exit(2)


def _explain(error: Exception) -> str | None:
    """A short message if the fault is in the user's input or code; None if it is ours."""
    if hasattr(error, "format_message"):  # the argument parser's own errors
        message = error.format_message()
        return message if message.startswith("Usage:") else f"error: {message}"
    if isinstance(error, InputError | OSError):
        return f"error: {error}"
    from mcts.origins import describe_fault, is_users_fault

    return f"error: {describe_fault(error)}" if is_users_fault(error) else None
