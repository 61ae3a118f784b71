"""The `mcts` command. Each command imports what it needs when it runs, so help is instant."""

import io
import os
import sys
from collections.abc import Callable

import typer

from mcts.cli import arena, lab, learning, positions
from mcts.errors import InputError
from mcts.support.terminal import harmless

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
    lab.ladder,
    lab.compare,
    positions.analyse,
    positions.solve,
    arena.play,
    arena.engine,
    arena.report,
    arena.replay,
    lab.tune,
    lab.profile,
    learning.train,
    learning.selfplay,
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
        code = app(standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, SystemExit) as error:
        message = _explain(error)
        if message is None:
            raise
        print(harmless(message), file=sys.stderr)
        sys.exit(2)
    else:
        if code == 130:
            print("Interrupted.", file=sys.stderr)
        sys.exit(code)


def _explain(error: BaseException) -> str | None:
    """A short message if the fault may be in the user's input or code; None if it is ours."""
    from mcts.specs.user_files import has_loaded_any
    from mcts.support.origins import describe_fault, is_users_fault

    if hasattr(error, "format_message"):  # the argument parser's own errors
        message = error.format_message()
        return message if message.startswith("Usage:") else f"error: {message}"
    if os.environ.get("MCTS_TRACEBACK"):
        return None
    if isinstance(error, InputError | OSError) or is_users_fault(error):
        return f"error: {describe_fault(error)}"
    if isinstance(error, SystemExit) or not has_loaded_any():
        return None
    return (
        f"error: {describe_fault(error).strip().splitlines()[-1]}. Your code may have given "
        "something of the wrong kind: try `mcts check`, or set MCTS_TRACEBACK=1 to see where."
    )
