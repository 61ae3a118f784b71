"""An agent, its spec, and the agent that is loaded from that spec are one and the same."""

from hypothesis import given, reject
from hypothesis import strategies as st

import mcts
from mcts.specs.registry import BACKUP, EXPANSION, FINAL, PLAYOUT, POLICY, lookup, names

SHARE = st.floats(0.01, 0.99)
VALUES = {
    **dict.fromkeys(("c", "fpu", "weight", "temperature", "extra", "seconds"), st.floats(0.01, 50)),
    **dict.fromkeys(("beta", "epsilon", "alpha", "decay", "delta", "untried", "bias"), SHARE),
    **dict.fromkeys(("depth", "length", "sweeps", "ref", "child", "p"), st.integers(1, 3)),
    "prior": st.tuples(SHARE, st.integers(1, 10**9)),
}


def parts(kind):
    return st.sampled_from(sorted(names(kind))).flatmap(lambda name: built(lookup(kind, name)))


def built(cls):
    keys = {key: VALUES[key] for key in cls.__dataclass_fields__ if key in VALUES}
    if "policy" in cls.__dataclass_fields__:
        keys["policy"] = built(mcts.Thompson) | built(mcts.UCT)
    return st.fixed_dictionaries({}, optional=keys).map(lambda settings: cls(**settings))


SETTINGS = st.fixed_dictionaries(
    {"policy": parts(POLICY)},
    optional={
        "expansion": parts(EXPANSION),
        "playout": parts(PLAYOUT),
        "backup": parts(BACKUP),
        "final": parts(FINAL),
        "iterations": st.integers(1, 4 * 10**9),
        "seconds": st.floats(1e-9, 1e9),
        "solver": st.booleans(),
        "cutoff": st.integers(0, 9),
        "threads": st.integers(1, 3),
        "parallel": st.sampled_from(["root", "tree", "leaf"]),
    },
)


@given(st.sampled_from([mcts.MCTS, mcts.Flat, mcts.FlatUCB]), SETTINGS)
def test_an_agent_survives_its_spec(cls, settings):
    try:
        agent = cls(**settings)
    except mcts.InputError:
        reject()
    spec = mcts.spec_of(agent)
    assert mcts.load_agent(spec) == agent
    assert mcts.spec_of(mcts.load_agent(spec.upper().replace(",", " , "))) == spec


@given(
    st.builds(
        "kalah:pits={},seeds={},empty_capture={}".format,
        st.integers(1, 8),
        st.integers(1, 12),
        st.booleans(),
    )
    | st.builds("pig:players={},target={}".format, st.integers(2, 4), st.integers(1, 1000))
    | st.lists(SHARE.map(str), min_size=2, max_size=5).map("/".join).map("bandit:means={}".format)
)
def test_a_game_survives_its_spec(spec):
    game = mcts.load_game(spec)
    again = mcts.load_game(mcts.spec_of(game))
    keys = [item.partition("=")[0] for item in spec.partition(":")[2].split(",")]
    assert [getattr(again, key) for key in keys] == [getattr(game, key) for key in keys]


def test_commas_in_nested_brackets_belong_to_the_value():
    game = "repeated_game(stage_game=matrix_rps(),num_repetitions=3)"
    assert mcts.load_game(f"openspiel:game={game}").game == game
