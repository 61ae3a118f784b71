import pytest

import mcts
from mcts.arena import grids, tournament_file
from mcts.arena.grids import MOST_AGENTS, entrants
from mcts.arena.tournament_file import read_tournament

VALUES = [str(value) for value in range(1, MOST_AGENTS + 1)]
FULL_GRID = "uct:c=" + "/".join(VALUES)


def read(tmp_path, text):
    (tmp_path / "cup.toml").write_bytes(f'game = "kalah"\n{text}\n'.encode())
    return read_tournament(tmp_path / "cup.toml")


@pytest.fixture
def built(monkeypatch):
    """The agents that have been loaded."""
    agents = []

    def load_agent(spec):
        agents.append(mcts.load_agent(spec))
        return agents[-1]

    for module in (grids, tournament_file):
        monkeypatch.setattr(module, "load_agent", load_agent)
    return agents


@pytest.mark.parametrize("depth", [50, 5000])
@pytest.mark.parametrize(
    "nest",
    [
        lambda depth: "agents = " + "[" * depth + "]" * depth,
        lambda depth: "agents = [" + "{a = " * depth + "1" + "}" * depth + "]",
        lambda depth: 'agents = ["uct"]\n[each]\n' + "a." * depth + "a = 1",
        lambda depth: 'agents = ["uct"]\n[each' + '."a"' * depth + "]",
    ],
    ids=["lists", "tables", "key", "heading"],
)
def test_deep_nesting_is_refused(tmp_path, nest, depth):
    with pytest.raises(mcts.InputError, match=r"nested over 20 deep$"):
        read(tmp_path, nest(depth))


@pytest.mark.parametrize(
    "text",
    [
        f'[[agents]]\nspec = "uct"\nc = [{",".join(VALUES)}]\n' * 3,
        f'[[agents]]\nspec = "{FULL_GRID}"\niterations = [{",".join(VALUES)}]',
    ],
    ids=["side by side", "one within another"],
)
def test_too_many_agents_in_a_file_are_refused_unbuilt(tmp_path, built, text):
    with pytest.raises(mcts.InputError, match="over 1,000 agents"):
        read(tmp_path, text)
    assert not built


def test_the_limit_counts_the_agents_of_every_spec(built):
    with pytest.raises(mcts.InputError, match="over 1,000 agents"):
        entrants([FULL_GRID, "random"])
    assert not built
    assert [agent.policy.c for agent in entrants([FULL_GRID])] == list(map(float, VALUES))


@pytest.mark.parametrize(
    "text",
    [
        'agents = ["uct"]\nopening_plies = 2\nOpening-Plies = 4',
        '[[agents]]\nspec = "uct:playout=mast"\n"playout.temperature" = 1\nplayout.temperature = 2',
    ],
)
def test_a_key_in_two_spellings_is_refused(tmp_path, text):
    with pytest.raises(mcts.InputError, match="given twice"):
        read(tmp_path, text)


def test_no_break_spaces_are_spaces(tmp_path):
    options = read(tmp_path, '[[agents]]\nspec =\xa0"uct"\nName = "my\xa0own"\nc = [1, 2]')
    assert [agent.name for agent in options["agents"]] == ["my own c=1", "my own c=2"]
