"""Lays each kind of result out for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from mcts.display import runs
from mcts.display.tables import count, figure, interruption, reward_form, span, table, text
from mcts.game import capped_worth, move_name, own_units, player_count, reward_range
from mcts.support.terminal import printable

_SHOWN_MOVES, _SHOWN_REPLIES = 15, 4
_SHOWN_LEAVES, _SHOWN_STEPS = 12, 11


def layout(result: Any) -> Group:
    return Group(
        *(
            text(part) if isinstance(part, str) else part
            for part in _LAYOUTS[type(result).__name__](result)
        )
    )


def _in_units(result: Any, value: float | None) -> list[str]:
    """The value as a reward, where that is another number."""
    span = reward_range(result.game) or result.learnt_range
    return [figure(own_units(span, value), ".5g")] * (tuple(span or (0, 1)) != (0, 1))


def _move_rows(
    result: Any, state: Any, moves: Sequence[Any], total: int, depth: int
) -> Iterator[Any]:
    game = result.game
    limit, block = _SHOWN_REPLIES if depth else _SHOWN_MOVES, printable("█").replace("?", "#")
    for move in sorted(moves, key=lambda move: -move.visits)[:limit]:
        if depth and not move.visits:
            break
        value = figure(move.value, ".3f") + (" proven" if move.proven else "")
        bar = text(f"{block * round(20 * move.visits / total):<20}", "cyan")
        name = "  " * depth + move_name(game, state, move.move)
        yield name, f"{move.visits:,}", *_in_units(result, move.value), value, bar
        if move.replies:
            yield from _move_rows(
                result, game.play(state, move.move), move.replies, total, depth + 1
            )


def _search(result: Any) -> Iterator[Any]:
    rewards = [f"mean reward {each}" for each in _in_units(result, result.value)]
    said = [f"Best move {result.name(result.move)}"]
    if result.value is not None:
        said += [*rewards, f"value {result.value:.3f}{' (proven)' * result.proven}"]
    yield text(", ".join(said), "bold")
    if total := sum(move.visits for move in result.moves):
        rows = _move_rows(result, result.state, result.moves, total, 0)
        yield table(("Move", "Visits", *["Mean reward"] * len(rewards), "Value", ""), rows)
        if len(result.moves) > _SHOWN_MOVES:
            yield f"and {len(result.moves) - _SHOWN_MOVES} more moves"
    if len(result.line) > 1:
        yield f"Principal line: {' '.join(result.line_names())}"
    if result.best_line:
        names = " ".join(result.line_names(result.best_line))
        yield f"Best line met, with a reward of {result.best_reward:.6g}: {names}"
    if result.memory_full:
        yield text("The tree stopped growing at the `memory` cap.", "yellow")
    if result.capped_playouts:
        worth = capped_worth(player_count(result.game))
        yield text(
            f"{result.capped_playouts:,} playouts reached the length cap and {worth}.", "yellow"
        )
    seed = "" if result.seed is None else f", seed {result.seed}"
    yield text(f"{result.iterations:,} iterations, {result.seconds:.3g} s{seed}", "dim")


def _solution(result: Any) -> Iterator[Any]:
    margin = "" if result.margin is None else f", margin {result.margin:+d}"
    rewards = [f", mean reward {each}" for each in _in_units(result, result.value)]
    if result.solved:
        yield text(f"Value {result.value:.6g}{''.join(rewards)}{margin}", "bold")
    else:
        yield text(result.reason.capitalize(), "bold")
    if result.moves:
        titles = (
            "Move",
            "Value",
            *["Mean reward"] * len(rewards),
            *["Margin"] * result.has_margins,
        )
        rows = [
            (
                m.name,
                figure(m.value, ".6g"),
                *_in_units(result, m.value),
                figure(m.margin, "+d"),
            )
            for m in result.moves
        ]
        yield table(titles, [row[: len(titles)] for row in rows])
    yield text(f"{result.nodes:,} nodes, {result.seconds:.3g} s", "dim")


def _comparison(result: Any) -> Iterator[Any]:
    is_sequential = result.confidence is not None
    yield text(
        result.game + (f", until {result.confidence * 100:g}% sure" if is_sequential else ""),
        "bold",
    )
    yield from interruption(result)
    header = ("Policy", "Samples", "Error", "95% interval", "Simple\nregret", "Cumulative\nregret")
    yield table(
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
        yield table(("Samples per leaf", *leaves), rows)
    for row in result.results:
        if row.capped:
            yield text(
                f"{row.policy}: {row.capped:,} runs reached --max-samples before they were sure",
                "yellow",
            )
    yield text(f"{result.runs:,} runs, {result.seconds:.1f} s, seed {result.seed}", "dim")


def _check(result: Any) -> Iterator[Any]:
    verdict = "no problems" if result.ok else f"{len(result.problems)} problem(s)"
    title = f"{result.game}: {verdict} in {result.games} random games (seed {result.seed})"
    yield text(title, "bold green" if result.ok else "bold red")
    yield from (f"- {line}" for line in result.problems + result.notes)
    if result.obstacles:
        yield "It works as plain Python. To compile it with @mcts.compiled, change these:"
        yield from (f"- {line}" for line in result.obstacles)
    elif result.compiles:
        yield "With @mcts.compiled it compiles, and gives the same results as in plain Python."
    if result.speeds:
        rows = [
            (
                form,
                count(speed.moves_per_second),
                *(f"{each:.0%}" for each in speed.shares.values()),
            )
            for form, speed in result.speeds.items()
        ]
        yield table(("Rules", "Moves/s", *result.speeds["plain"].shares), rows)
    if result.perft:
        yield table(("Depth", "Lines"), [(d, f"{n:,}") for d, n in enumerate(result.perft, 1)])


def _profile(result: Any) -> Iterator[Any]:
    yield text(f"{result.game}, played by {result.agent}", "bold")
    yield from interruption(result)
    rows = []
    for name, title in result.MEASURES.items():
        value, low, high = getattr(result, name)
        forms = {
            "first_player_score": ".1%",
            "draw_rate": ".1%",
            "mean_reward": reward_form(low, high),
        }
        form = forms.get(name, ".1f")
        rows.append((title, figure(value, form), span(low, high, form)))
    for iterations, (value, low, high) in result.doublings.items():
        rows.append(
            (
                f"  {iterations // 2:,} to {iterations:,}",
                figure(value, ".0f"),
                span(low, high, ".0f"),
            )
        )
    yield table(("", "Value", "95% interval"), rows)
    if result.capped_games:
        worth = capped_worth(result.players)
        yield text(f"{result.capped_games:,} games reached the length cap and {worth}.", "yellow")
    yield text(f"{result.games:,} games for each figure, seed {result.seed}", "dim")


def _tuning(result: Any) -> Iterator[Any]:
    yield from interruption(result)
    yield text(f"Recommended: {result.best}", "bold")
    yield f"That is the peak of a smooth response, fitted to {len(result.trials):,} trials."
    measure = result.measure.replace("_", " ")
    for key, curve in result.response.items():
        step = 1 if result.scales[key] == "choice" else -(-len(curve) // _SHOWN_STEPS)
        rows = []
        for place, point in enumerate(curve):
            value, fitted, low, high = point.values()
            if (is_best := value == result.settings[key]) or place % step == 0:
                form = reward_form(low, high)
                rows.append((value, figure(fitted, form), span(low, high, form), "best" * is_best))
        yield ""
        yield table((key, f"Fitted {measure}", "95% interval", ""), rows)
    yield from (text(note, "yellow") for note in result.notes)
    if result.confirmation is None:
        yield f"\nNo fresh games confirm it, so luck flatters its figure (seed {result.seed})."
        return
    yield f"\nOn fresh games (tuning seed {result.seed}):"
    yield from runs.match(result.confirmation)


def _ladder(result: Any) -> Iterator[Any]:
    yield text(f"{result.game}: Elo against {result.reference}", "bold")
    yield from interruption(result)
    is_tuned, rows, verdicts = any(rung.tuned for rung in result.results), [], []
    for budget in sorted({rung.budget for rung in result.results}):
        rungs = [rung for rung in result.results if rung.budget == budget]
        best, *others = rungs = sorted(rungs, key=lambda rung: -rung.score)
        for rung in rungs:
            tuned = [",".join(f"{key}={value}" for key, value in rung.tuned.items())] * is_tuned
            elo = figure(rung.elo, "+.0f"), span(rung.elo_low, rung.elo_high, "+.0f")
            first = f"{budget:,}" if rung is best else ""
            rows.append((first, rung.agent, *tuned, *elo, f"{1000 * rung.seconds_per_move:.3g}"))
        near = [rung.agent for rung in others if rung.score_high >= best.score_low]
        doubt = f", but its interval overlaps with {'; '.join(near)}" if near else ", clearly"
        verdicts += [f"At {budget:,} {result.unit}, {best.agent} leads{doubt}."] * any(
            rung.score < best.score for rung in others
        )
    header = (
        result.unit.capitalize(),
        "Agent",
        *["Tuned"] * is_tuned,
        "Elo",
        "95% interval",
        "ms/move",
    )
    yield table(header, rows, left=2 + is_tuned)
    yield from ["", *verdicts]
    yield from (text(note, "yellow") for note in result.notes)
    games = sum(rung.games for rung in result.results)
    yield text(f"{games:,} games, {result.seconds:.1f} s, seed {result.seed}", "dim")


def _listing(result: Any) -> Iterator[Any]:
    def settings(given: dict[str, Any]) -> str:
        return ", ".join(key if value is None else f"{key}={value}" for key, value in given.items())

    for heading, entries in result.kinds.items():
        yield text(heading.replace("_", " ").capitalize(), "bold")
        listed = Table(box=None, show_header=False)
        listed.add_column(style="cyan", no_wrap=True, min_width=14)
        for entry in entries:
            keys = text(f"\n{settings(entry['settings'])}" if entry["settings"] else "", "dim")
            listed.add_row(text(entry["name"]), Text.assemble(entry["summary"], keys))
        yield listed
        yield ""
    yield text("Each tree policy names an MCTS agent, which also takes", "bold")
    yield f" {settings(result.mcts_keys)}"


def _training_data(result: Any) -> Iterator[Any]:
    yield text(f"{result.agent} against itself at {result.game}", "bold")
    yield from interruption(result)
    yield f"{result.positions:,} positions from {result.games:,} games"
    if files := result.files:
        yield f"Saved in {len(files):,} file{'s' * (len(files) > 1)}, starting with {files[0]}"
    share = (
        ""
        if result.evaluator_share is None
        else f", {result.evaluator_share:.0%} of play in the evaluator"
    )
    yield text(f"{result.seconds:.1f} s{share}, seed {result.seed}", "dim")


def _training(result: Any) -> Iterator[Any]:
    yield text(f"A model of {result.game}", "bold")
    yield from interruption(result)
    if result.curve:
        yield f"At {result.iterations} iterations a move, against {result.reference}:"
        rows = (
            (
                f"{p.seconds:,.1f}",
                count(p.games),
                f"{p.score:.0%}",
                span(p.score_low, p.score_high, ".0%"),
            )
            for p in result.curve
        )
        yield table(("Seconds", "Practice games", "Score", "95% interval"), rows, left=0)
    if result.file:
        yield f"Play it as learned:model={result.file}"
    yield text(f"{result.games:,} games, {result.seconds:,.1f} s in all, seed {result.seed}", "dim")


_LAYOUTS = {
    "Training": _training,
    "TrainingData": _training_data,
    "MatchResult": runs.match,
    "TournamentResult": runs.tournament,
    "SearchResult": _search,
    "Solution": _solution,
    "Comparison": _comparison,
    "CheckResult": _check,
    "Profile": _profile,
    "Tuning": _tuning,
    "Ladder": _ladder,
    "Replay": runs.replay,
    "Listing": _listing,
}
