"""The commands that play games."""

import contextlib
import sys
from typing import Annotated

import typer

import mcts
from mcts.cli.common import (
    AgentSpec,
    GameSpec,
    Json,
    Moves,
    Out,
    Scheduler,
    Seed,
    Workers,
    print_json,
    show,
    showing_if_interrupted,
)

OpeningPlies = Annotated[
    int | None,
    typer.Option(help="Random moves at the start. Default: 2; for one player or given moves, 0."),
]
OpeningsFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="Openings to take in turn, one on each line.")
]
MoveTime = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Every agent's limit for one move.")
]
GameClock = Annotated[
    str | None,
    typer.Option(metavar="BASE+INCREMENT", help="Every agent's seconds for a game, as in 10+0.1."),
]
TimeMargin = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="By how much an agent may be late. Default: 0.025."),
]
Timeout = Annotated[
    float | None,
    typer.Option(
        help="Seconds without progress after which an agent or the rules hang. Default: 30."
    ),
]
Folder = Annotated[str, typer.Argument(metavar="DIR", help="A run folder that --out made.")]


def match(
    game: GameSpec,
    a: AgentSpec,
    b: AgentSpec,
    games: Annotated[
        int | None, typer.Option(help="Default: 100; with --sprt, a cap of 20,000.")
    ] = None,
    sprt: Annotated[
        str | None, typer.Option(metavar="E0,E1", help="Stop when a sequential test decides.")
    ] = None,
    move_time: MoveTime = None,
    clock: GameClock = None,
    time_margin: TimeMargin = None,
    openings: OpeningsFile = None,
    moves: Moves = None,
    opening_plies: OpeningPlies = None,
    out: Out = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    timeout: Timeout = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Play two agents against each other, in seat-swapped pairs."""
    with showing_if_interrupted(json):
        result = mcts.match(
            game,
            a,
            b,
            games,
            seed=seed,
            workers=workers,
            move_time=move_time,
            clock=clock,
            time_margin=time_margin,
            openings=openings,
            moves=moves,
            opening_plies=opening_plies,
            out=out,
            sprt=sprt,
            scheduler=scheduler,
            timeout=timeout,
        )
    show(result, json)


def tournament(
    game: Annotated[str, typer.Argument(metavar="GAME", help="A game, or a FILE.toml.")],
    agents: Annotated[list[str] | None, typer.Argument(help="uct:c=0.5/1/2 makes a grid.")] = None,
    games: Annotated[int | None, typer.Option(help="For each pairing. Default: 100.")] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Only the first agent against the rest.")
    ] = False,
    also: Annotated[
        list[str] | None, typer.Option(metavar="GAME", help="Another game to play.")
    ] = None,
    move_time: MoveTime = None,
    clock: GameClock = None,
    time_margin: TimeMargin = None,
    openings: OpeningsFile = None,
    moves: Moves = None,
    opening_plies: OpeningPlies = None,
    out: Out = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    timeout: Timeout = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Play a round robin or a gauntlet, and rate the agents."""
    with showing_if_interrupted(json):
        result = mcts.tournament(
            [game, *also] if also else game,
            agents or [],
            games=games,
            seed=seed,
            workers=workers,
            move_time=move_time,
            clock=clock,
            time_margin=time_margin,
            openings=openings,
            moves=moves,
            opening_plies=opening_plies,
            out=out,
            gauntlet=gauntlet or None,
            scheduler=scheduler,
            timeout=timeout,
        )
    show(result, json)


def report(folder: Folder, json: Json = False) -> None:
    """Rebuild a run's results, report.html and CSV files."""
    show(mcts.report(folder), json)


def replay(
    folder: Folder,
    number: Annotated[int, typer.Argument(metavar="N", help="The game's number, from 1.")],
    game: Annotated[
        str | None, typer.Option(help="The rules, if they are in your own file.")
    ] = None,
    json: Json = False,
) -> None:
    """Show one recorded game."""
    show(mcts.replay(folder, number, game), json)


def play(
    game: GameSpec,
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            help="Your opponent (default: expert), or an agent or `human` for each seat."
        ),
    ] = None,
    seat: Annotated[int, typer.Option(help="Your seat, from 0.")] = 0,
    moves: Moves = None,
    hints: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Who gives hints. Default: expert.")
    ] = None,
    quiet: Annotated[
        bool, typer.Option("--quiet", help="Hide the agent's view of its moves.")
    ] = False,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Play against an agent in the terminal."""
    with contextlib.redirect_stdout(sys.stderr if json else sys.stdout):
        result = mcts.play(
            game, *(agents or []), seat=seat, moves=moves, hints=hints, seed=seed, quiet=quiet
        )
    if json:
        print_json(result)


def engine(
    game: GameSpec,
    agent: AgentSpec,
    seed: Seed = None,
    json: Annotated[
        bool, typer.Option("--json", help="Also send each search as JSON, in an info string.")
    ] = False,
) -> None:
    """Offer an agent to other tools, as a UGI engine on standard input and output."""
    # Reading through a file of its own lets Python exit while a thread still waits for a line.
    lines = open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    mcts.engine(game, agent, seed=seed, commands=lines, json=json)
