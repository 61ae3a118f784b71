"""Lays matches, tournaments and replays out for a terminal."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from rich.text import Text

from mcts.display.tables import (
    board_text,
    count,
    figure,
    interruption,
    reward_form,
    span,
    table,
    text,
)

_CROSSTABLE_AGENTS = 12


def mean_reward(row: Any, name: str = "mean_reward") -> tuple[str, str]:
    """The mean and its interval."""
    value, low, high = (getattr(row, name + end) for end in ("", "_low", "_high"))
    form = reward_form(low, high)
    return figure(value, form), span(low, high, form)


def unrated_note(result: Any) -> str:
    """Why some ratings are missing, if any are."""
    if all(math.isfinite(row.elo) or not row.games for row in result.standings):
        return ""
    return "Where every point went one way, the games bound a rating on one side at most."


def score_form(result: Any) -> str:
    """With more digits where an interval would seem to have no width, or to reach 0% or 100%."""
    marks = sorted({0.0, result.score_low, result.score_high, 1.0})
    gap = min(after - before for before, after in itertools.pairwise(marks))
    return f".{max(1, math.ceil(-math.log10(gap)) - 2)}%" if math.isfinite(result.score) else ".1%"


def described_control(control: dict[str, Any] | None) -> str:
    if control is None:
        return "none"
    limit = (
        "{move_time:g} s a move" if control["move_time"] else "{base:g} s + {increment:g} s a move"
    )
    return (limit + ", with a margin of {margin:g} s").format_map(control)


def described_openings(game: dict[str, Any]) -> str:
    plies, given = game["opening_plies"], game.get("openings")
    if not given:
        return f"random {plies}-ply openings" if plies else "the starting position"
    starts = "the given opening" if given["count"] == 1 else f"{given['count']:,} given openings"
    return starts + f", with {plies} random plies more" * (plies > 0)


def verdict(result: Any) -> str:
    """A sequential test's outcome, in words."""
    test, (agent, opponent) = result.sprt, result.agents
    low, high = f"{test['elo0']:g}", f"{test['elo1']:g}"
    if test["verdict"] == "undecided":
        return (
            f"The test is undecided: the games ran out before they showed whether the lead of "
            f"{agent} over {opponent} is nearer {low} Elo or {high}."
        )
    found, rejected, risk = (high, low, "alpha") if test["verdict"] == "H1" else (low, high, "beta")
    return (
        f"The test {'passed' if test['verdict'] == 'H1' else 'failed'}: the lead of {agent} over "
        f"{opponent} is nearer {found} Elo than {rejected}. If it were really {rejected}, at most "
        f"{100 * test[risk]:g}% of such tests would end this way."
    )


def _warnings(forfeits: dict[str, dict[str, int]], result: Any) -> Iterator[Text]:
    yield from interruption(result)
    for agent, reasons in forfeits.items():
        if reasons:
            listed = ", ".join(f"{times} by {reason}" for reason, times in reasons.items())
            yield text(f"FORFEITS: {agent} lost {listed}", "bold red")
    for agent, detail in result.forfeit_details.items():
        yield text(f"  first for {agent}: {detail}", "red")
    yield from (text(note, "yellow") for note in result.notes)


def _footer(result: Any) -> Text:
    took = f", {result.seconds:.1f} s" if result.seconds else ""
    games = f"{result.games:,} games ({result.distinct_games:,} distinct)"
    return text(f"{games}, {count(result.iterations)} iterations{took}, seed {result.seed}", "dim")


def match(result: Any) -> Iterator[Any]:
    yield text(f"{result.agents[0]} against {result.agents[1]} at {result.game}", "bold")
    yield from _warnings(result.forfeits, result)
    own, theirs = (
        "{}  (95%: {})".format(*mean_reward(result, name))
        for name in ("mean_reward", "opponent_mean_reward")
    )
    counts = f"{result.wins:,} wins, {result.draws:,} draws, {result.losses:,} losses"
    if result.graded:
        yield f"Mean reward  {own}, against {theirs}"
    else:
        yield counts
    interval = span(result.score_low, result.score_high, score_form(result))
    yield f"Score  {figure(result.score, score_form(result))}  (95%: {interval})"
    interval = span(result.elo_low, result.elo_high, "+.0f")
    yield f"Elo    {figure(result.elo, '+.0f')}  (95%: {interval})"
    yield f"Likelihood of superiority  {figure(result.superiority, '.1%')}"
    yield f"By who earned more in each game: {counts}" if result.graded else f"Mean reward  {own}"
    if test := result.sprt:
        accepted = {
            "H0": f"H0 accepted (Elo {test['elo0']:g})",
            "H1": f"H1 accepted (Elo {test['elo1']:g})",
        }
        low, high = test["bounds"]
        outcome = accepted.get(test["verdict"], "undecided at the game cap")
        yield f"SPRT   {outcome}; LLR {test['llr']:.2f}, bounds {span(low, high, '.2f')}"
        yield verdict(result)
    yield _footer(result)


def _standings(result: Any) -> Iterator[Any]:
    ratings, rewards = [], []
    for rank, row in enumerate(result.standings, 1):
        name = rank if row.games else "", row.agent
        elo = figure(row.elo, "+.0f"), span(row.elo_low, row.elo_high, "+.0f")
        score, superiority = figure(row.score, ".1%"), figure(row.superiority, ".0%")
        ratings.append((*name, f"{row.games:,}", score, *elo, superiority))
        rewards.append((*name, *mean_reward(row), count(row.iterations_per_second)))
    tables = [
        table(("", "Agent", "Games", "Score", "Elo", "95% interval", "LOS"), ratings, left=2),
        table(("", "Agent", "Mean reward", "95% interval", "Iter/s"), rewards, left=2),
    ]
    has_rewards = any(math.isfinite(row.mean_reward) for row in result.standings)
    if not has_rewards:
        tables[1] = table(("", "Agent", "Iter/s"), [(*r[:2], r[-1]) for r in rewards], left=2)
    yield text(result.game, "bold")
    for each in reversed(tables) if result.graded and has_rewards else tables:
        yield each
        yield ""


def tournament(result: Any) -> Iterator[Any]:
    for part in (*result.by_game, result):
        yield from _standings(part)
    names = [row.agent for row in result.standings]
    if len(names) <= _CROSSTABLE_AGENTS:
        scores = {(cell.agent, cell.opponent): cell.score for cell in result.crosstable}
        rows = [
            (rank, name, *(figure(scores.get((name, other)), ".0%") for other in names))
            for rank, name in enumerate(names, 1)
        ]
        yield table(("", "Score against", *map(str, range(1, len(names) + 1))), rows, left=2)
        yield ""
    yield from _warnings({row.agent: row.forfeits for row in result.standings}, result)
    if note := unrated_note(result):
        yield text(note, "dim")
    yield text("LOS is the likelihood of being stronger than the next agent.", "dim")
    yield _footer(result)


def replay(result: Any) -> Iterator[Any]:
    record = result.record
    yield text(
        f"Game {record['number']} of {record['game']}: {' against '.join(record['seats'])}", "bold"
    )
    for ply, board in enumerate(result.boards):
        is_opening = 0 < ply <= record["opening_plies"]
        yield f"\n{ply}. {record['moves'][ply - 1]}{' (opening)' * is_opening}" if ply else ""
        yield board_text(board)
    if not result.boards:
        yield "To draw the boards, name the rules with --game."
    yield f"\nMoves: {' '.join(record['moves'])}"
    if record["forfeit"] is not None:
        yield text(
            f"{record['seats'][record['forfeit']]} forfeits by {record['end']}: {record['detail']}",
            "bold red",
        )
    rewards = ", ".join(
        f"{seat} {reward:g}" for seat, reward in zip(record["seats"], result.own_rewards)
    )
    yield text(f"Result ({record['end']}): {rewards}", "bold")
