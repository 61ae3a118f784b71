"""The commands that make training data and models."""

from typing import Annotated

import typer

import mcts
from mcts.cli.common import (
    AgentSpec,
    GameSpec,
    Json,
    Scheduler,
    Seed,
    Workers,
    show,
    showing_if_interrupted,
)


def selfplay(
    game: GameSpec,
    agent: AgentSpec,
    out: Annotated[
        str, typer.Option(metavar="DIR", help="For the arrays. The same command resumes there.")
    ],
    games: Annotated[int, typer.Option(help="Games to play.")] = 100,
    opening_plies: Annotated[int, typer.Option(help="Random moves that start each game.")] = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Write training data for a network of your own."""
    with showing_if_interrupted(json):
        result = mcts.selfplay(
            game,
            agent,
            games,
            out=out,
            opening_plies=opening_plies,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
        )
    show(result, json)


def train(
    game: GameSpec,
    out: Annotated[
        str, typer.Option(metavar="FILE", help="For the model. The same command resumes it.")
    ],
    seconds: Annotated[float, typer.Option(help="The training that it is to have in all.")] = 300,
    width: Annotated[int | None, typer.Option(help="Hidden units. Default: 128.")] = None,
    workers: Annotated[int | None, typer.Option(help="Threads. Default: all cores.")] = None,
    seed: Annotated[int | None, typer.Option(help="Of the first weights and the games.")] = None,
    json: Json = False,
) -> None:
    """Teach a small model by self-play, for the agent `learned`."""
    with showing_if_interrupted(json):
        result = mcts.train(game, seconds, out=out, width=width, workers=workers, seed=seed)
    show(result, json)
