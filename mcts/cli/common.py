"""Options and output that the commands share."""

import contextlib
import json
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from mcts.display.showing import strict
from mcts.support.interrupts import Interrupted

GameSpec = Annotated[
    str, typer.Argument(metavar="GAME", help="Such as kalah:pits=6 or my_game.py::Nim.")
]
AgentSpec = Annotated[str, typer.Argument(help="An agent, such as uct:c=1,iterations=1000.")]
Seed = Annotated[int | None, typer.Option(help="Fixes the result. Default: drawn and reported.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Moves = Annotated[str | None, typer.Option(help='Moves from the start, such as "3 6 1".')]
PositionsFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="A file with a list of moves on each line.")
]
Workers = Annotated[int | None, typer.Option(help="Processes to use. Default: all cores.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Out = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="A folder for the results. The same command resumes there."),
]


def show(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.to_json())
        return
    from rich.console import Console

    # In a file or a pipe, nothing has to be folded to fit.
    Console(width=None if sys.stdout.isatty() else 200).print(result)


@contextlib.contextmanager
def showing_if_interrupted(as_json: bool) -> Iterator[None]:
    try:
        yield
    except Interrupted as stop:
        show(stop.result, as_json)
        raise typer.Exit(130) from None


def print_json(data: Any) -> None:
    print(json.dumps(strict(data), allow_nan=False), flush=True)
