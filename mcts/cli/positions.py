"""The commands that look at positions and rules."""

from typing import Annotated

import typer

import mcts
from mcts.cli.common import AgentSpec, GameSpec, Json, Moves, PositionsFile, Seed, show
from mcts.errors import InputError


def analyse(
    game: GameSpec,
    agent: AgentSpec,
    moves: Moves = None,
    positions: PositionsFile = None,
    depth: Annotated[int, typer.Option(help="Plies of the tree to show.")] = 1,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the tree, as PNG, SVG or PDF.")
    ] = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Show an agent's view of positions."""
    from mcts.lab.analysing import analyses

    if plot and positions:
        raise InputError("--plot draws one position; give --moves, not --positions")
    for result in analyses(game, agent, None, moves, positions, seed, depth):
        show(result, json)
        if plot:
            result.plot(plot)


def solve(
    game: GameSpec,
    moves: Moves = None,
    positions: PositionsFile = None,
    root_only: Annotated[
        bool, typer.Option("--root-only", help="Skip the value of each move.")
    ] = False,
    seconds: Annotated[float, typer.Option(help="The time limit for each position.")] = 1800,
    memory: Annotated[float, typer.Option(help="The table's limit, in MB.")] = 1100,
    json: Json = False,
) -> None:
    """Find the exact value of positions and of their moves."""
    from mcts.exact.solving import solutions

    for solution in solutions(game, None, moves, positions, root_only, seconds, memory):
        show(solution, json)


def check(
    game: GameSpec,
    perft: Annotated[int, typer.Option(metavar="D", help="Count the lines of up to D moves.")] = 0,
    games: Annotated[int, typer.Option(help="Random games to play, for up to 20 seconds.")] = 200,
    speed: Annotated[bool, typer.Option(help="Try to compile the rules, and time them.")] = True,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Look for mistakes in a game's rules, and time them. Exits with 1 if it finds a mistake."""
    result = mcts.check(game, perft, games=games, seed=seed, speed=speed)
    show(result, json)
    if not result.ok:
        raise typer.Exit(1)


def list_command(json: Json = False) -> None:
    """Name every game, policy and agent, with its settings."""
    show(mcts.list_names(), json)
