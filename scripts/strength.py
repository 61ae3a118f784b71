"""Measures what each policy and option is worth in Elo, and prints Markdown tables."""

from typing import Any

import mcts
from mcts.display.tables import figure, span
from mcts.specs import registry
from mcts.specs.syntax import with_settings
from scripts.bench.timing import Rows, print_sections

GAMES = ("kalah", "connect-four")
TREE_POLICIES = [name for name in registry.names(registry.POLICY) if name not in ("uct", "ucb")]
_WITH_A_SETTLED_FINAL = (
    "puct",
    "grave",
    "time-division",
    "progressive-bias",
    "sequential-halving",
    "gumbel",
    "regret-matching",
)
OPTIONS = (
    "c=0.7", "playout=mast", "playout=past", "playout=past-pairs", "final=mean", "final=agree",
    "final=maximin", "solver=true", "reuse=true", "transpositions=true", "cutoff=4", "minimax=0.3",
    "fpu=1.5", "expansion=widening", "backup=max", "backup=power", "playout=nst", "playout=lgr",
    "playout=decisive", "playouts=8", "threads=2", "threads=2,parallel=tree",
)  # fmt: skip


def versus(game: str, a: str, b: str, games: int, **budget: Any) -> Any:
    a, b = with_settings(a, budget), with_settings(b, budget)
    return mcts.match(game, a, b, games, seed=2027, opening_plies=4)


def elo(game: str, a: str, b: str, games: int, **budget: Any) -> str:
    try:
        mcts.load_agent(a).check(mcts.load_game(game))
    except mcts.InputError:
        return "-"
    result = versus(game, a, b, games, **budget)
    return figure(result.elo, "+.0f")


def _against_uct(specs: list[str]) -> Rows:
    yield (
        "Against `uct`",
        "Kalah, equal iterations",
        "equal time",
        "Connect Four, equal iterations",
        "equal time",
    )
    for spec in specs:
        games = 100 if spec == "ttgts" else 300
        budgets: list[dict[str, Any]] = [{"iterations": 1000}, {"seconds": 0.001}]
        yield (
            f"`{spec}`",
            *(elo(game, spec, "uct", games, **each) for game in GAMES for each in budgets),
        )


def policies() -> Rows:
    return _against_uct([*TREE_POLICIES, "flat", "flat-ucb", "expert"])


def options() -> Rows:
    return _against_uct([f"uct:{option}" for option in OPTIONS])


def finals() -> Rows:
    boards = (*GAMES, "hex:size=7")
    yield "`mean` / `maximin`, against `visits`", "Kalah", "Connect Four", "Hex 7x7"
    for policy in TREE_POLICIES:
        if policy not in _WITH_A_SETTLED_FINAL:
            games, base = 60 if policy == "ttgts" else 300, f"{policy}:final=visits"
            rules = [f"{policy}:final={rule}" for rule in ("mean", "maximin")]
            cells = [
                [elo(game, rule, base, games, iterations=300) for rule in rules] for game in boards
            ]
            yield f"`{policy}`", *map(" / ".join, cells)


def expert() -> Rows:
    rivals = ("openspiel:solver=true", "alphabeta")
    yield "`expert`'s score at 10 ms a move", "OpenSpiel's MCTS with its solver", "`alphabeta`"
    for game, games in (
        ("kalah", 400),
        ("connect-four", 300),
        ("othello", 60),
        ("hex", 40),
        ("pig", 60),
    ):
        cells = []
        for rival in rivals[: 1 if game == "pig" else 2]:
            result = versus(game, "expert", rival, games, seconds=0.01)
            cells.append(f"{result.score:.0%} ({span(result.score_low, result.score_high, '.0%')})")
        yield f"{game}, {games} games", *(cells + ["-"])[:2]


def clock() -> Rows:
    """The even agent gets the increment, and the base over its mean number of choices."""
    base, increment, game = 1.0, 0.01, "kalah"
    trial = mcts.match(game, "uct", "uct", 200, seed=1, move_time=0.005).records
    choices = sum(sum(each["searches"]) for each in trial) / (2 * len(trial))
    even = f"uct:seconds={base / choices + increment:.3g}"
    result = mcts.match(
        game, "uct", even, 1000, seed=2027, opening_plies=4, clock=(base, increment)
    )
    yield "At 1+0.01, `uct` against", "Score", "Games lost on time", "Seconds a game, each"
    used = dict.fromkeys(result.agents, 0.0)
    for record in result.records:
        for name, seconds in zip(record["seats"], record["seconds"]):
            used[name] += seconds / result.games
    yield (
        f"`{even}`, {result.games:,} games",
        f"{result.score:.1%} ({span(result.score_low, result.score_high, '.1%')})",
        str(sum(reasons.get("overtime", 0) for reasons in result.forfeits.values())),
        " and ".join(f"{seconds:.2f}" for seconds in used.values()),
    )


if __name__ == "__main__":
    print_sections(__doc__, policies, options, finals, expert, clock)
