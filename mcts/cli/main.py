"""The `mcts` command. Each command imports what it needs when it runs, so help is instant."""

import sys
import traceback
from pathlib import Path

import typer

from mcts.errors import InputError

app = typer.Typer(
    help="Monte Carlo tree search for games. `mcts list` names the games and agents.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

COMMANDS = ()
for command in COMMANDS:
    app.command(command.__name__.removesuffix("_command"))(command)


def main() -> None:
    try:
        sys.exit(app(standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except Exception as error:
        message = _explain(error)
        if message is None:
            raise
        print(message, file=sys.stderr)
        sys.exit(2)


def _explain(error: Exception) -> str | None:
    """A short message if the fault is in the user's input or code; None if it is ours."""
    if hasattr(error, "format_message"):  # the argument parser's own errors
        message = error.format_message()
        return message if message.startswith("Usage:") else f"error: {message}"
    if isinstance(error, InputError | OSError):
        return f"error: {error}"
    ours = (Path(__file__).parents[1], Path(__file__).parents[2] / "games")
    libraries = (sys.prefix, sys.base_prefix)
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and not any(map(path.is_relative_to, (*ours, *libraries))):
            return f"error: {path}, line {frame.lineno}: {type(error).__name__}: {error}"
    return None
