"""Users' own parts, at every seam."""

import ast
import inspect
import math
import random
from typing import ClassVar, NamedTuple

import pytest

import mcts
from games import Kalah
from mcts.agents.loading import adjusted
from scripts.random_options import RandomGraph, faults, random_sizes
from tests.scripted import Script
from tests.toys import Explicit, Nim

KALAH = Kalah()
START = KALAH.initial_state()


class Everything(NamedTuple):
    """Each part but the playout, with a field for each way to merge."""

    needs = ("prior",)
    node_fields = {"seen": "sum", "deepest": "max", "lowest": "min", "store": "mean"}  # noqa: RUF012

    def on_expand(self, children, descent):
        for child in children:
            after = descent.game.play(descent.state, child.move)
            child.fields.store = descent.game.banked(after, descent.player)
            child.fields.prior, child.fields.lowest = 1 + child.move, 1.0

    def after_backup(self, descent):
        for depth in range(descent.depth + 1):
            fields = descent.node(depth).fields
            fields.seen += 1
            fields.deepest = max(fields.deepest, descent.depth)
            fields.lowest = min(fields.lowest, descent.rng.random())

    def choose(self, node, rng, descent):
        return mcts.highest(self, node, node.visits / descent.budget)

    def score(self, child, spent):
        return child.mean + (3 - spent) * child.prior / (1 + child.visits)

    def expands(self, leaf, descent):
        return leaf.visits > 1

    def width(self, node, descent):
        return 2 + node.visits // 5

    def value(self, node):
        return node.children[0].mean / 2 + 0.25


@mcts.compiled
class CompiledEverything(Everything):
    pass


def with_everything(part, **settings):
    return mcts.MCTS(part, expansion=part, backup=part, final=part, **settings)


def test_plain_and_compiled_parts_agree_and_their_fields_are_merged():
    found = []
    for part in (Everything(), CompiledEverything()):
        running = with_everything(part, threads=2, iterations=300).start(KALAH, START, 1).run()
        trees = running._searcher.space.trees
        for child in running.root.children:
            own = [c.fields for n in (0, 1) for c in trees[n].root.children if c.move == child.move]
            assert child.fields.seen == child.visits == sum(each.seen for each in own)
            assert child.fields.deepest == max(each.deepest for each in own)
            assert child.fields.lowest == min(each.lowest for each in own)
            assert child.fields.store == KALAH.banked(KALAH.play(START, child.move), 0)
            assert child.prior == pytest.approx((1 + child.move) / 21)
        assert running.root.fields.seen == 300
        found.append(running.result(depth=2).moves)
    assert found[0] == found[1]


@mcts.compiled
class Counter(NamedTuple):
    fails_at: int = -1

    node_fields = {"count": "sum"}  # noqa: RUF012

    def after_backup(self, descent):
        fields = descent.node(0).fields
        before = fields.count
        descent.node(descent.depth + (before == self.fails_at))
        fields.count = before + 1


class PlainCounter(Counter):
    pass


@pytest.mark.parametrize(("counter", "iterations"), [(Counter, 200_000), (PlainCounter, 10_000)])
def test_threads_on_one_tree_lose_no_update_and_survive_an_error(counter, iterations):
    shared = {"threads": 4, "parallel": "tree", "iterations": iterations}
    running = mcts.MCTS(statistic=counter(), **shared).start(KALAH, START).run()
    assert running.root.fields.count == iterations
    with pytest.raises(IndexError, match="depths 0 to"):
        mcts.MCTS(statistic=counter(5000), **shared).search(KALAH, START)


@mcts.compiled
class Largest(NamedTuple):
    def choose(self, node, rng):
        return mcts.highest(self, node, None)

    def score(self, child, _):
        return child.move


@pytest.mark.parametrize("form", [Largest, type("PlainLargest", (Largest,), {})])
def test_a_part_sees_a_plain_games_own_moves(form):
    game = Explicit((0, {30: [1, 0], 10: [1, 0], 20: [1, 0]}))
    result = mcts.MCTS(form(), iterations=9).search(game, ())
    assert [move.visits for move in result.moves] == [9, 0, 0]


def part(**members):
    return type("Mine", (), members)()


def hook(self, descent):
    pass


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"backup": part(backup=hook)}, "Mine is not a back-up: it has no `value` method"),
        ({"backup": mcts.UCT()}, "UCT is not a back-up"),
        ({"expansion": part(rank=hook)}, "no `expands` or `width` method"),
        ({"expansion": part(width=hook)}, r"line \d+: width.. of this .*self, node, descent"),
        ({"statistic": part(on_expand=hook)}, r"must take \(self, children, descent\)"),
        ({"policy": part(choose=hook)}, r"must take \(self, node, rng\)"),
        ({"policy": part(choose_at_root=hook)}, r"must take \(self, root, rng, descent\)"),
        ({"statistic": part(after_backup=hook, node_fields={"a": "add"})}, "way to merge"),
        ({"statistic": part(after_backup=hook, node_fields={"visits": "sum"})}, "cannot call"),
        ({"statistic": part(after_backup=hook, node_fields=["a"])}, "must be a dict"),
        ({"statistic": part(after_backup=hook, needs=("priors",))}, "did you mean 'prior'"),
        ({"statistic": part(after_backup=hook, on_expansion=hook)}, "did you mean 'on_expand'"),
        ({"statistic": [Counter(), Counter()]}, "listing them in its `needs`"),
        ({"backup": "max", "minimax": 0.5}, "backup cannot be given too"),
        ({"policy": "sequential-halving:policy=time-division"}, "cannot go below"),
        ({"policy": "time-division", "minimax": 0.5}, "compares plain means"),
    ],
)
def test_a_part_that_does_not_fit_is_refused_when_loaded(settings, message):
    with pytest.raises(mcts.InputError, match=message):
        mcts.MCTS(**settings)


def test_two_parts_cannot_share_a_field_by_accident():
    class Rival:
        node_fields: ClassVar = {"heuristic": "sum"}
        after_backup = hook

    with pytest.raises(mcts.InputError, match="ProgressiveBias and Rival both keep"):
        mcts.MCTS("progressive-bias", statistic=Rival()).search(KALAH, START)


@pytest.mark.parametrize("value", [-0.1, 1.1, float("nan")])
def test_a_value_out_of_range_is_refused(value):
    backup = mcts.compiled(type("Wrong", (), {"value": lambda self, node: value}))()
    script = Script(mcts.MCTS(backup=backup), {"visits": 1, "children": [{"visits": 1}]})
    with pytest.raises(mcts.InputError, match="from 0 to 1"):
        script.back_up(0)


def test_priors_join_an_evaluators_and_each_search_starts_once():
    seen = []

    class Noise:
        def on_expand(self, children, descent):
            for child in children:
                child.fields.prior = child.move

        def on_start(self, children, descent):
            seen.append({child.move: child.prior for child in children})
            for child in children:
                child.fields.prior += child.move == 1

    def evaluate(states):
        return [0.5] * len(states), [{1: 3, 2: 3, 3: 1}] * len(states)

    agent = mcts.MCTS("puct", statistic=Noise(), evaluator=evaluate, batch=2, iterations=20)
    root = agent.start(Nim(), (21, 0)).run().run().root
    assert seen == [pytest.approx({1: 3 / 12, 2: 6 / 12, 3: 3 / 12})]
    assert {c.move: c.prior for c in root.children} == pytest.approx({1: 5 / 8, 2: 2 / 8, 3: 1 / 8})


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda node, descent: descent.reward(0), "only in after_backup"),
        (lambda node, descent: setattr(node, "wins", 1), r"set node\.fields\.wins"),
        (lambda node, descent: node.variance, r'needs = \("squares",\)'),
        (lambda node, descent: node.prior, r'needs = \("prior",\)'),
        (lambda node, descent: mcts.highest(part(score=lambda *_: math.nan), node, 0), "gave NaN"),
    ],
)
def test_a_slip_in_a_part_is_named(slip, message):
    script = Script("uct", {"children": [{}]})
    with pytest.raises(mcts.InputError, match=message):
        slip(script.root, script.descent())


def test_merging_weighs_trees_by_their_visits():
    own = part(node_fields={"a": "mean", "b": "min", "c": "max"}, after_backup=hook)
    script = Script(mcts.MCTS(statistic=own, threads=3), {"children": [{}]})
    for tree, (visits, value) in enumerate([(0, 0), (3, 4), (1, 8)]):
        child = {"visits": visits, "mean": value / 8, "a": value, "b": value, "c": -value}
        script.plant(tree, {"visits": visits, "children": [child]})
    (total,) = script.merged().children
    assert (total.visits, total.mean, total.row.a, total.row.b, total.row.c) == (4, 5 / 8, 5, 4, -4)


def test_progressive_bias_needs_a_heuristic():
    with pytest.raises(mcts.InputError, match="Nim has none"):
        mcts.analyse(Nim(), "progressive-bias")


LITERATURE = [
    type(mcts.UCT(fpu=1).prepare(KALAH)),
    *(mcts.ProgressiveBias, mcts.ProgressiveWidening, mcts.SequentialHalving),
    *(mcts.MaxBackup, mcts.PowerMeanBackup, mcts.NST, mcts.LastGoodReply, mcts.Decisive),
]


@pytest.mark.parametrize("cls", LITERATURE)
def test_the_literatures_parts_use_only_what_users_have(cls):
    nodes = list(ast.walk(ast.parse(inspect.getsource(inspect.getmodule(cls)))))
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mcts"):
            is_helper = node.module in ("mcts.errors", "mcts.game")
            assert is_helper or {alias.name for alias in node.names} <= set(mcts.__all__)
    assert not {"row", "tree", "lane", "slot"} & {getattr(node, "attr", None) for node in nodes}


# scripts/random_options.py draws these too. Here they are few, since each one compiles.
@pytest.mark.parametrize(
    "structure",
    [
        "sequential-halving:expansion=widening,backup=power,playout=nst,transpositions=true",
        pytest.param(
            "uct:fpu=0.7,expansion=widening,playout=lgr,minimax=0.4,solver=true,reuse=true,batch=3",
            marks=pytest.mark.long,
        ),
        pytest.param(
            "ucb1-tuned:backup=max,playout=decisive,threads=2,reuse=true", marks=pytest.mark.long
        ),
    ],
)
def test_trees_keep_their_invariants_under_random_games_and_sizes(structure):
    for seed in range(40):
        agent = adjusted(structure, random_sizes(random.Random(seed)))
        assert list(faults(agent, RandomGraph(seed), seed)) == []
