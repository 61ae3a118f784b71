"""The commands that run experiments."""

from typing import Annotated, Any

import typer

import mcts
from mcts.cli.arena import GameClock, MoveTime, OpeningPlies, OpeningsFile, Timeout
from mcts.cli.common import (
    AgentSpec,
    GameSpec,
    Json,
    Moves,
    Out,
    PositionsFile,
    Scheduler,
    Seed,
    Workers,
    show,
    showing_if_interrupted,
)
from mcts.specs.syntax import read_value


def ladder(
    game: GameSpec,
    agents: Annotated[list[str], typer.Argument(help="uct:playout=random/mast makes a grid.")],
    budget: Annotated[
        str, typer.Option(metavar="B[,B...]", help="Iterations a move, or times such as 10ms.")
    ] = "100,300,1000,3000,10000",
    reference: Annotated[
        str, typer.Option(metavar="AGENT", help="The fixed opponent, with its own budget.")
    ] = "uct",
    games: Annotated[int, typer.Option(help="For each agent at each budget.")] = 200,
    tune: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=RANGE", help="First tune this, in each agent that has it."),
    ] = None,
    trials: Annotated[int, typer.Option(help="With --tune: settings to try at each budget.")] = 12,
    trial_games: Annotated[int, typer.Option(help="With --tune: games in each trial.")] = 100,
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
    """Measure Elo against budget, for several agents."""
    with showing_if_interrupted(json):
        result = mcts.ladder(
            game,
            agents,
            budget=budget,
            reference=reference,
            games=games,
            tune=tune,
            trials=trials,
            trial_games=trial_games,
            openings=openings,
            moves=moves,
            opening_plies=opening_plies,
            out=out,
            workers=workers,
            scheduler=scheduler,
            timeout=timeout,
            seed=seed,
        )
    show(result, json)


def _listed(key: str, text: str | None, kind: type) -> Any:
    return text and [read_value(key, each.strip(), kind) for each in text.split(",")]


def compare(
    game: GameSpec,
    policies: Annotated[list[str], typer.Argument(help="Tree policies, with any settings.")],
    budget: Annotated[
        str | None, typer.Option(metavar="B[,B...]", help="Samples in a run.")
    ] = None,
    runs: Annotated[int, typer.Option(help="Runs for each policy.")] = 1000,
    confidence: Annotated[
        float | None, typer.Option(help="Sample until this sure, such as 0.9.")
    ] = None,
    threshold: Annotated[str, typer.Option(help="With --confidence: proven or paper.")] = "proven",
    stopping: Annotated[
        str, typer.Option(help="With --confidence: chernoff or bounds.")
    ] = "chernoff",
    tolerance: Annotated[
        float, typer.Option(help="With --confidence: how near to the best is right.")
    ] = 0.0,
    max_samples: Annotated[
        int, typer.Option(help="With --confidence: the cap on a run.")
    ] = 100_000,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Generate a new tree for each run.")
    ] = False,
    means: Annotated[
        str | None,
        typer.Option(metavar="M,M...", help="Each move's exact mean, if outcomes are sampled."),
    ] = None,
    moves: Moves = None,
    positions: PositionsFile = None,
    out: Out = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Measure tree policies against exact answers."""
    with showing_if_interrupted(json):
        result = mcts.compare(
            game,
            policies,
            budget=_listed("budget", budget, int),
            runs=runs,
            confidence=confidence,
            threshold=threshold,
            stopping=stopping,
            tolerance=tolerance,
            max_samples=max_samples,
            fresh=fresh,
            means=_listed("means", means, float),
            moves=moves,
            positions=positions,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            out=out,
        )
    show(result, json)


def tune(
    game: GameSpec,
    agent: AgentSpec,
    opponent: AgentSpec,
    space: Annotated[
        list[str],
        typer.Argument(metavar="KEY=RANGE...", help="Such as c=0.1..2:log or playout=random/mast."),
    ],
    trials: Annotated[int, typer.Option(help="Settings to try.")] = 30,
    games: Annotated[int, typer.Option(help="Games in each trial.")] = 200,
    confirm: Annotated[int, typer.Option(help="Fresh games for the recommendation.")] = 1000,
    move_time: MoveTime = None,
    clock: GameClock = None,
    openings: OpeningsFile = None,
    opening_plies: OpeningPlies = None,
    out: Out = None,
    timeout: Timeout = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Search an agent's settings against a fixed opponent."""
    with showing_if_interrupted(json):
        result = mcts.tune(
            game,
            agent,
            opponent,
            space,
            trials=trials,
            games=games,
            confirm=confirm,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            move_time=move_time,
            clock=clock,
            openings=openings,
            opening_plies=opening_plies,
            out=out,
            timeout=timeout,
        )
    show(result, json)


def profile(
    game: GameSpec,
    agent: AgentSpec = "uct",
    games: Annotated[int, typer.Option(help="Games for each figure.")] = 200,
    doublings: Annotated[int, typer.Option(help="How often to halve the agent's iterations.")] = 4,
    opening_plies: Annotated[
        int | None, typer.Option(help="Default: 0 in self-play, 2 in matches.")
    ] = None,
    out: Out = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    json: Json = False,
) -> None:
    """Measure how a game plays: balance, draws, length and depth."""
    with showing_if_interrupted(json):
        result = mcts.profile(
            game,
            agent,
            games=games,
            doublings=doublings,
            opening_plies=opening_plies,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            out=out,
        )
    show(result, json)
