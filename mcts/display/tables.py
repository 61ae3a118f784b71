"""Lays results out for a terminal. Users' text goes in as `Text`, so it is never read as markup."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from mcts.game import move_name

_SHOWN_MOVES, _SHOWN_REPLIES = 15, 4
_CROSSTABLE_AGENTS = 12
_SHOWN_LEAVES = 12


def layout(result: Any) -> Group:
    return Group(
        *(
            Text(part) if isinstance(part, str) else part
            for part in _LAYOUTS[type(result).__name__](result)
        )
    )


def figure(value: float | None, form: str) -> str:
    if value is None or math.isnan(value):
        return "-"
    return format(value, form) if math.isfinite(value) else "+inf" if value > 0 else "-inf"


def span(low: float, high: float, form: str) -> str:
    return f"{figure(low, form)} to {figure(high, form)}"


def count(value: float) -> str:
    """A large count in a few characters."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if value >= size:
            return f"{value / (1e3 if suffix == 'k' else size):.3g}{suffix}"
    return f"{value:,.0f}"


def board_text(board: str) -> Text:
    text = Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", board))
    text.highlight_regex(r"\bX\b", "bold red")
    text.highlight_regex(r"\bO\b", "bold yellow")
    return text


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column, title in enumerate(header):
        is_name = column < left
        table.add_column(
            Text(title),
            justify="left" if is_name else "right",
            overflow="fold",
            no_wrap=not is_name,
        )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(str(cell)) for cell in row))
    return table


def _warnings(forfeits: dict[str, dict[str, int]], result: Any) -> Iterator[Text]:
    for agent, reasons in forfeits.items():
        if reasons:
            listed = ", ".join(f"{times} by {reason}" for reason, times in reasons.items())
            yield Text(f"FORFEITS: {agent} lost {listed}", "bold red")
    for agent, detail in result.forfeit_details.items():
        yield Text(f"  first for {agent}: {detail}", "red")
    if result.capped_games:
        yield Text(
            f"{result.capped_games:,} games reached the length cap and count as draws", "yellow"
        )
    if result.distinct_games < 0.9 * result.games:
        yield Text(
            "Many games repeat, and intervals count them once. Try more --opening-plies.",
            "yellow",
        )


def _footer(result: Any) -> Text:
    took = f", {result.seconds:.1f} s" if result.seconds else ""
    games = f"{result.games:,} games ({result.distinct_games:,} distinct)"
    return Text(f"{games}, {count(result.iterations)} iterations{took}, seed {result.seed}", "dim")


def _match(result: Any) -> Iterator[Any]:
    yield Text(f"{result.agents[0]} against {result.agents[1]} at {result.game}", "bold")
    yield from _warnings(result.forfeits, result)
    yield f"{result.wins:,} wins, {result.draws:,} draws, {result.losses:,} losses"
    yield f"Score  {result.score:.1%}  (95%: {span(result.score_low, result.score_high, '.1%')})"
    interval = span(result.elo_low, result.elo_high, "+.0f")
    yield f"Elo    {figure(result.elo, '+.0f')}  (95%: {interval})"
    yield f"Likelihood of superiority  {result.superiority:.1%}"
    if test := result.sprt:
        accepted = {
            "H0": f"H0 accepted (Elo {test['elo0']:g})",
            "H1": f"H1 accepted (Elo {test['elo1']:g})",
        }
        low, high = test["bounds"]
        verdict = accepted.get(test["verdict"], "undecided at the game cap")
        yield f"SPRT   {verdict}; LLR {test['llr']:.2f}, bounds {span(low, high, '.2f')}"
    yield _footer(result)


def _standings(result: Any) -> Iterator[Any]:
    yield Text(result.game, "bold")
    yield _table(
        ("", "Agent", "Games", "Score", "Elo", "95% interval", "LOS", "Iter/s"),
        (
            (
                rank,
                row.agent,
                f"{row.games:,}",
                f"{row.score:.1%}",
                f"{row.elo:+.0f}",
                span(row.elo_low, row.elo_high, "+.0f"),
                figure(row.superiority, ".0%"),
                count(row.iterations_per_second),
            )
            for rank, row in enumerate(result.standings, 1)
        ),
        left=2,
    )
    yield ""


def _tournament(result: Any) -> Iterator[Any]:
    for part in (*result.by_game, result):
        yield from _standings(part)
    names = [row.agent for row in result.standings]
    if len(names) <= _CROSSTABLE_AGENTS:
        scores = {(cell.agent, cell.opponent): cell.score for cell in result.crosstable}
        rows = [
            (rank, name, *(figure(scores.get((name, other)), ".0%") for other in names))
            for rank, name in enumerate(names, 1)
        ]
        yield _table(("", "Score against", *map(str, range(1, len(names) + 1))), rows, left=2)
        yield ""
    yield from _warnings({row.agent: row.forfeits for row in result.standings}, result)
    yield Text("LOS is the likelihood of being stronger than the next agent.", "dim")
    yield _footer(result)


def _move_rows(
    game: Any, state: Any, moves: Sequence[Any], total: int, depth: int
) -> Iterator[Any]:
    limit = _SHOWN_REPLIES if depth else _SHOWN_MOVES
    for move in sorted(moves, key=lambda move: -move.visits)[:limit]:
        if depth and not move.visits:
            break
        value = figure(move.value, ".3f") + (" proven" if move.proven else "")
        bar = Text(f"{'█' * round(20 * move.visits / total):<20}", "cyan")
        yield "  " * depth + move_name(game, state, move.move), f"{move.visits:,}", value, bar
        if move.replies:
            yield from _move_rows(game, game.play(state, move.move), move.replies, total, depth + 1)


def _search(result: Any) -> Iterator[Any]:
    value = (
        "" if result.value is None else f", value {result.value:.3f}{' (proven)' * result.proven}"
    )
    yield Text(f"Best move {result.name(result.move)}{value}", "bold")
    if total := sum(move.visits for move in result.moves):
        rows = _move_rows(result.game, result.state, result.moves, total, 0)
        yield _table(("Move", "Visits", "Value", ""), rows)
        if len(result.moves) > _SHOWN_MOVES:
            yield f"and {len(result.moves) - _SHOWN_MOVES} more moves"
    if len(result.line) > 1:
        yield f"Principal line: {' '.join(result.line_names())}"
    if result.memory_full:
        yield Text("The tree stopped growing at the `memory` cap.", "yellow")
    if result.capped_playouts:
        yield Text(
            f"{result.capped_playouts:,} playouts reached the length cap and count as draws.",
            "yellow",
        )
    seed = "" if result.seed is None else f", seed {result.seed}"
    yield Text(f"{result.iterations:,} iterations, {result.seconds:.3g} s{seed}", "dim")


def _solution(result: Any) -> Iterator[Any]:
    margin = "" if result.margin is None else f", margin {result.margin:+d}"
    yield Text(
        f"Value {result.value:.6g}{margin}" if result.solved else result.reason.capitalize(), "bold"
    )
    if result.moves:
        rows = [(m.name, figure(m.value, ".6g"), figure(m.margin, "+d")) for m in result.moves]
        columns = 2 + result.has_margins
        yield _table(("Move", "Value", "Margin")[:columns], [row[:columns] for row in rows])
    yield Text(f"{result.nodes:,} nodes, {result.seconds:.3g} s", "dim")


def _comparison(result: Any) -> Iterator[Any]:
    is_sequential = result.confidence is not None
    yield Text(
        result.game + (f", until {result.confidence * 100:g}% sure" if is_sequential else ""),
        "bold",
    )
    header = ("Policy", "Samples", "Error", "95% interval", "Simple\nregret", "Cumulative\nregret")
    yield _table(
        header,
        (
            (
                row.policy,
                f"{row.samples:,.0f} ± {figure(row.samples_high - row.samples, ',.0f')}"
                if is_sequential
                else f"{row.budget:,}",
                f"{row.error:.4f}",
                span(row.error_low, row.error_high, ".4f"),
                f"{row.simple_regret:.3g}",
                f"{row.cumulative_regret:,.1f}",
            )
            for row in result.results
        ),
    )
    last = {row.policy: row.leaf_samples for row in result.results}
    leaves = list(result.results[-1].leaf_samples)
    if 0 < len(leaves) <= _SHOWN_LEAVES:
        yield ""
        rows = [(policy, *map(count, samples.values())) for policy, samples in last.items()]
        yield _table(("Samples per leaf", *leaves), rows)
    for row in result.results:
        if row.capped:
            yield Text(
                f"{row.policy}: {row.capped:,} runs reached --max-samples before they were sure",
                "yellow",
            )
    yield Text(f"{result.runs:,} runs, {result.seconds:.1f} s, seed {result.seed}", "dim")


def _check(result: Any) -> Iterator[Any]:
    verdict = "no problems" if result.ok else f"{len(result.problems)} problem(s)"
    title = f"{result.game}: {verdict} in {result.games} random games (seed {result.seed})"
    yield Text(title, "bold green" if result.ok else "bold red")
    yield from (f"- {line}" for line in result.problems + result.notes)
    if result.perft:
        yield _table(("Depth", "Lines"), [(d, f"{n:,}") for d, n in enumerate(result.perft, 1)])


def _profile(result: Any) -> Iterator[Any]:
    from mcts.lab.profiling import MEASURES

    yield Text(f"{result.game}, played by {result.agent}", "bold")
    rows = []
    for name, title in MEASURES.items():
        form = ".1%" if name in ("first_player_score", "draw_rate") else ".1f"
        value, low, high = getattr(result, name)
        rows.append((title, figure(value, form), span(low, high, form)))
    for iterations, (value, low, high) in result.doublings.items():
        rows.append(
            (
                f"  {iterations // 2:,} to {iterations:,}",
                figure(value, ".0f"),
                span(low, high, ".0f"),
            )
        )
    yield _table(("", "Value", "95% interval"), rows)
    if result.capped_games:
        yield Text(
            f"{result.capped_games:,} games reached the length cap and count as draws", "yellow"
        )
    yield Text(f"{result.games:,} games for each figure, seed {result.seed}", "dim")


def _tuning(result: Any) -> Iterator[Any]:
    best = sorted(result.trials, key=lambda trial: -trial["score"])[:5]
    yield _table(
        (f"Best of {len(result.trials)} trials", "Score"),
        [(t["agent"], f"{t['score']:.1%}") for t in best],
    )
    yield f"\nThe winner on fresh games (tuning seed {result.seed}):"
    yield from _match(result.confirmation)


def _replay(result: Any) -> Iterator[Any]:
    record = result.record
    yield Text(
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
        yield Text(
            f"{record['seats'][record['forfeit']]} forfeits by {record['end']}: {record['detail']}",
            "bold red",
        )
    rewards = ", ".join(
        f"{seat} {reward:g}" for seat, reward in zip(record["seats"], record["rewards"])
    )
    yield Text(f"Result ({record['end']}): {rewards}", "bold")


def _listing(result: Any) -> Iterator[Any]:
    def settings(given: dict[str, Any]) -> str:
        return ", ".join(key if value is None else f"{key}={value}" for key, value in given.items())

    for heading, entries in result.kinds.items():
        yield Text(heading.replace("_", " ").capitalize(), "bold")
        table = Table(box=None, show_header=False)
        table.add_column(style="cyan", no_wrap=True, min_width=14)
        for entry in entries:
            keys = Text(f"\n{settings(entry['settings'])}" if entry["settings"] else "", "dim")
            table.add_row(Text(entry["name"]), Text.assemble(entry["summary"], keys))
        yield table
        yield ""
    yield Text("Each tree policy names an MCTS agent, which also takes", "bold")
    yield f" {settings(result.mcts_keys)}"


_LAYOUTS = {
    "MatchResult": _match,
    "TournamentResult": _tournament,
    "SearchResult": _search,
    "Solution": _solution,
    "Comparison": _comparison,
    "CheckResult": _check,
    "Profile": _profile,
    "Tuning": _tuning,
    "Replay": _replay,
    "Listing": _listing,
}
