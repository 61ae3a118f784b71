"""The speed of parts that users write, plain and compiled, beside a UCT that is all in Python."""

import math
from typing import Any, NamedTuple

import mcts
from scripts.bench.timing import Rows, one_core, our_search, rates, times
from scripts.examples import handwritten_uct


@mcts.compiled
class Policy(NamedTuple):
    def choose(self, node: Any, rng: Any) -> Any:
        return mcts.highest(self, node, math.log(node.visits or 1))

    def score(self, child: Any, log_visits: float) -> float:
        visits = child.visits
        return child.mean + math.sqrt(log_visits / visits) if visits else math.inf


@mcts.compiled
class Backup(NamedTuple):
    def value(self, node: Any) -> float:
        total, visits = 0.0, 0
        for child in node.children:
            total, visits = total + child.visits * child.mean, visits + child.visits
        return total / visits


@mcts.compiled
class Priors(NamedTuple):
    def on_expand(self, children: Any, descent: Any) -> None:
        for child in children:
            child.fields.prior = 1 + child.move


def parts() -> Rows:
    yield "Your part", "Iterations", "Plain, to all-Python UCT", "Compiled, to all-Python UCT"
    cases: list[tuple[str, Any, str, int]] = [
        ("A tree policy", Policy, "policy", 1000),
        ("A tree policy", Policy, "policy", 30_000),
        ("A back-up", Backup, "backup", 1000),
        ("Priors for `puct`", Priors, "statistic", 1000),
    ]
    with one_core():
        for title, cls, key, iterations in cases:
            forms = type(f"Plain{cls.__name__}", (cls,), {})(), cls()
            base: dict[str, Any] = {"policy": "puct" if cls is Priors else "uct:c=1"}
            plain, native, by_hand = rates(
                *(
                    our_search("kalah", mcts.MCTS(**base | {key: form}, iterations=iterations))
                    for form in forms
                ),
                lambda seed, count=iterations: handwritten_uct.search(count, seed).visits,  # type: ignore[misc]
            )
            yield title, f"{iterations:,}", times(plain / by_hand), times(native / by_hand)
