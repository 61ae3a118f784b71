"""The report, in a real browser."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import mcts
from mcts.arena import reporting
from mcts.display import page as pages
from mcts.display.paths import shortener
from tests.toys import Faulty, First, Nim

pytestmark = pytest.mark.skipif(
    not shutil.which("chromium") and not os.environ.get("CI"), reason="needs chromium"
)
NAMES = ["</script><script>document.title='owned'</script>", "uct", "faulty"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as tools:
        yield tools.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    context, errors = browser.new_context(), []
    context.on("weberror", errors.append)

    def opened(folder, address="", width=1200):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((folder / "report.html").as_uri() + address)
        expect(page.locator("#title")).not_to_be_empty()
        return page

    yield opened
    context.close()
    assert errors == []


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    agents = [mcts.RandomAgent(name=NAMES[0]), "uct:iterations=50,name=uct"]
    faulty = f"{Faulty.search.__code__.co_filename}::Faulty:fault=error,name=faulty"
    mcts.tournament("kalah", [*agents, faulty], games=40, seed=1, out=folder)
    return folder


def board(page):
    return page.locator("#board .pit text").all_text_contents()


def pits(folder, number, ply):
    game = mcts.load_game("kalah")
    state = mcts.position_after(game, mcts.replay(folder, number).record["moves"][:ply])
    return [str(seeds) for side in game.sides(state) for seeds in side]


def test_the_viewer_names_the_sides_and_marks_what_changed(visit, run):
    page, game = visit(run, "#game=7&ply=9"), mcts.replay(run, 7).to_dataframe()
    before, after = pits(run, 7, 8), pits(run, 7, 9)
    assert board(page) == after and page.title() == "Tournament: kalah"
    assert page.locator("#board .changed").count() == sum(a != b for a, b in zip(before, after))
    expect(page.locator("#status")).to_contain_text(f"{game.agent[8]} plays {game.move[8]}")
    expect(page.locator("#sides .moving")).to_contain_text(game.agent[9])
    assert page.locator("#chart .seat1 circle").count() == game.value.count() > 3
    text = (run / "report.html").read_text()
    assert "toys.py, line" in text and "/toys.py" not in text
    assert not re.search(r"(src|href)=|url\(|@import", text)


def test_links_reloading_and_back_agree_with_the_board(visit, run):
    page = visit(run, "#game=1")
    page.click("#next")
    page.click("#next")
    page.locator("#list a", has_text=re.compile(r"^8\. ")).click()
    expect(page.locator("#title")).to_contain_text("Game 8,")
    page.locator("#moves button").nth(5).click()
    page.reload()
    expect(page.locator("#status")).to_contain_text("Move 6 of")
    assert board(page) == pits(run, 8, 6) and page.url.endswith("#game=8&ply=6")
    page.go_back()
    expect(page.locator("#title")).to_contain_text("Game 1,")
    expect(page.locator("#list [aria-current]")).to_have_text(re.compile(r"^1\. "))
    assert board(page) == pits(run, 1, 2) and page.input_value("#number") == "1"


def test_games_are_found_by_pairing_result_and_forfeit(visit, run):
    page, games = visit(run), mcts.report(run).records.to_dataframe()

    def expect_listed(wanted):
        numbers = [re.compile(rf"^{number}\. ") for number in games.number[wanted]]
        expect(page.locator("#list a")).to_have_text(numbers)

    page.locator("#cross a").first.click()
    is_between = (games.agent_0 != "faulty") & (games.agent_1 != "faulty")
    expect_listed(is_between)
    page.select_option("#result", "win")
    expect_listed(is_between & (games.winner == "uct"))
    page.go_back()
    expect(page.locator("#result")).to_have_value("")
    page.goto(page.url.partition("#")[0] + "#result=forfeit")
    expect_listed(~is_between)
    page.click("#last")
    expect(page.locator("#status")).to_contain_text("faulty forfeits (error): toys.py, line")


def test_the_keys_act_only_in_the_viewer_and_the_move_list_follows(visit, tmp_path):
    mcts.match("pig", "random", "random", 2, seed=1, out=tmp_path)
    page = visit(tmp_path)
    page.keyboard.press("ArrowRight")
    page.focus("#viewer")
    for key in ("Shift+ArrowRight", "Control+ArrowRight", "Alt+ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#status")).to_contain_text("The start.")
    page.keyboard.press("End")
    expect(page.locator("#board .winning")).to_have_count(1)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#status")).to_contain_text("chance gives")
    box, move = (page.locator(each).bounding_box() for each in ("#moves", "#moves [aria-current]"))
    assert page.evaluate("moves.scrollTop") > 0 and 0 <= move["y"] - box["y"] < box["height"]


def test_nothing_is_cut_on_a_phone(visit, run):
    page = visit(run, "#game=1", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for cell in page.locator(".standings td:visible, .speed td:visible, #board svg").all():
        assert cell.evaluate(
            "(e) => e.getBoundingClientRect().right <= 390 && e.scrollWidth <= e.clientWidth"
        )


def test_the_crosstable_drops_no_agent(visit, tmp_path):
    agents = [f"random:name=agent {number}" for number in range(130)]
    result = mcts.tournament("tic-tac-toe", agents, games=2, gauntlet=True, out=tmp_path)
    page, names = visit(tmp_path), []
    for first, count in (("0", 50), ("50", 50), ("100", 30)):
        page.select_option("#cross-rows", first)
        expect(page.locator("#cross .name").last).to_contain_text(f"{int(first) + count} agent")
        names += page.locator("#cross .name").all_text_contents()
    assert names == [f"{rank} {row.agent}" for rank, row in enumerate(result.standings, 1)]


def test_a_large_run_shows_a_fair_sample_that_fits(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "_VIEWED_GAMES", 100)
    monkeypatch.setattr(pages, "_MOST_BYTES", 55_000)
    mcts.match("tic-tac-toe", "random", "random", 1000, seed=1, out=tmp_path)
    page = visit(tmp_path)
    games = json.loads(page.text_content("#games-data"))
    numbers = [game[0] for game in games]
    assert (tmp_path / "report.html").stat().st_size <= 55_000
    assert 400 < sum(numbers) / 100 < 600 and 0 < sum(bool(game[-1]) for game in games) < 100
    expect(page.locator("#sample")).to_contain_text("100 of the 1,000 games")
    absent = min(set(range(1, 102)) - set(numbers))
    page.fill("#number", str(absent))
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_contain_text(f"mcts replay FOLDER {absent}")


def test_an_extended_run_is_drawn_afresh_and_no_board_outlives_its_game(visit, tmp_path):
    class Drawn(Nim):
        def render(self, state):
            return f"{state[0]:02} left"

    mcts.match(Drawn(), First(), "random", 2, seed=1, out=tmp_path)
    Drawn.render = lambda self, state: f"<b>{state[0]:02}"
    mcts.match(Drawn(), First(), "random", 120, out=tmp_path)
    for number in (1, 120):
        page = visit(tmp_path, f"#game={number}&ply=99")
        assert page.text_content("#board") == "<b>00" and page.text_content("mark") == "0"
    first, *rest = (tmp_path / "games.jsonl").read_text().splitlines(keepends=True)
    other = json.loads(first)
    other["moves"][0] = "other"
    (tmp_path / "games.jsonl").write_text("".join([json.dumps(other) + "\n", *rest]))
    assert mcts.replay(tmp_path, 1).boards == [] and mcts.replay(tmp_path, 2).boards


def test_a_released_folder_keeps_its_boards(visit, tmp_path):
    folder = shutil.copytree(os.path.dirname(__file__) + "/released/kalah", tmp_path / "run")
    (folder / "run.json").write_text(
        (folder / "run.json").read_text().replace('"spec": "kalah', '"spec": "Mine')
    )
    stored = [f"board {ply}" for ply in range(len(mcts.replay(folder, 2).record["moves"]) + 1)]
    (folder / "boards.json").write_text(json.dumps({"2": stored}))
    mcts.report(folder)
    assert visit(folder, "#game=2&ply=1").text_content("#board") == stored[1]
    assert mcts.replay(folder, 2).boards == stored


@pytest.mark.parametrize(("weaker", "words"), [(1, "test passed"), (0, "test failed")])
def test_a_sequential_test_is_told_in_words(tmp_path, weaker, words):
    agents = ["uct:iterations=50", "random"][:: 2 * weaker - 1]
    assert words in str(mcts.match("kalah", *agents, sprt=(0, 100), seed=1, out=tmp_path))
    assert words in (tmp_path / "report.html").read_text()


def test_paths_shrink_to_what_tells_them_apart():
    labels = [
        "engine:command=/home/Jo Doe/a/bot.py",
        r"engine:command=C:\Users\jo\b\bot.py,depth=2",
    ]
    shorten = shortener([*labels, "maximin:file=../../secret/means.csv"])
    assert list(map(shorten, labels)) == [
        "engine:command=a/bot.py",
        "engine:command=b/bot.py,depth=2",
    ]
    assert (
        shorten("/x/y z/f.py, line 3: No such file: '~/me/w.npy'")
        == "f.py, line 3: No such file: 'w.npy'"
    )
    for kept in ("thompson:prior=1/2", "kalah:board=1/2/0+1/2/0", "a / b / c", NAMES[0]):
        assert shorten(kept) == kept
