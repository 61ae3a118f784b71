"""OpenSpiel's C++ MCTS as one of our agents, and our agents as its bots."""

import contextlib
import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcts.agents.base import Agent, Player
from mcts.agents.loading import load_agent
from mcts.errors import InputError, import_extra, require_int, require_number, require_positive
from mcts.game import Game, Move, State, require_choice
from mcts.search.result import MoveResult, SearchResult
from mcts.search.turns import Turn
from mcts.specs.loading import load_game
from mcts.specs.registry import GAME, lookup, name_of
from mcts.support.origins import is_built_in
from mcts.support.seeds import derive_seed, resolve_seed

_MOST_ITERATIONS = 2**31 - 1
_NO_CLOCK = -1.0
_SHARE_OF_A_CLOCK = 0.9
_TRUSTED_PROBE = 0.01  # the share of the time that a search must take for its rate to be believed


class Counterpart(NamedTuple):
    """The same game in OpenSpiel, and its action for one of our moves by a given player."""

    spiel: Any
    action: Callable[[int, Any], int]


def counterpart(game: Any) -> Counterpart:
    if hasattr(game, "spiel"):
        return Counterpart(game.spiel, lambda player, move: move)
    pyspiel, name = import_extra("pyspiel", "openspiel"), name_of(type(game)) * is_built_in(game)
    if name == "kalah" and game == type(game)():
        return Counterpart(pyspiel.load_game("mancala"), lambda player, pit: 7 * player + pit + 1)
    settings: dict[str, int] | None = (
        {} if name in ("connect-four", "tic-tac-toe", "othello") else None
    )
    if name == "hex":
        settings = {"board_size": game.size}
    if name == "pig":
        settings = {"players": game.players, "winscore": game.target, "diceoutcomes": game.sides}
        settings["horizon"] = game.max_plies
    if settings is None:
        raise InputError(f"OpenSpiel has no game with the rules of this {type(game).__name__}")
    return Counterpart(
        pyspiel.load_game(name.replace("-", "_"), settings), lambda player, move: move
    )


@dataclass(frozen=True)
class OpenSpielAgent(Agent):
    """OpenSpiel's C++ MCTSBot with random rollouts. `c` is on our scale: its uct_c=2 is c=1."""

    c: float = 1.0
    iterations: int | None = None
    seconds: float | None = None
    solver: bool = False
    rollouts: int = 1
    memory: int = 1024

    def __post_init__(self) -> None:
        require_number("c", self.c, 0)
        require_int("rollouts", self.rollouts, 1, 10**6)
        require_int("memory", self.memory, 1, 10**6)
        if self.iterations is not None:
            require_int("iterations", self.iterations, 2, _MOST_ITERATIONS)
        if self.seconds is not None:
            require_positive("seconds", self.seconds)

    def check(self, game: Game) -> None:
        kind, pyspiel = counterpart(game).spiel.get_type(), import_extra("pyspiel", "openspiel")
        if kind.reward_model != pyspiel.GameType.RewardModel.TERMINAL:
            raise InputError("OpenSpiel's MCTS needs a game that pays only at its end")

    def player(self, game: Game, slots: int = 1) -> Player:
        return _OpenSpielPlayer(self, game)

    def search(self, game: Game, state: State, seed: int | None = None) -> SearchResult:
        require_choice(game, state)
        return self.search_turn(game, Turn(0, state, resolve_seed(seed)))

    def search_turn(self, game: Game, turn: Turn) -> SearchResult:
        if not hasattr(game, "spiel") and turn.state != functools.reduce(
            game.play, turn.history, game.initial_state()
        ):
            raise InputError(
                "the openspiel agent needs the moves that led to this position; "
                "give mcts.analyse those as `moves`, not the state"
            )
        return _OpenSpielPlayer(self, game).result(turn)


def _search_within(search: Callable[[int, float], Any], iterations: int, seconds: float) -> Any:
    """The root of a search that ends at whichever limit comes first.

    OpenSpiel ignores its iterations once it has a clock, so short searches find the nearer limit.
    """
    deadline, size = time.perf_counter() + seconds, 2
    while True:
        started = time.perf_counter()
        root = search(size, _NO_CLOCK)
        now = time.perf_counter()
        fitting = int(size * (deadline - now) / max(now - started, 1e-9))
        if size == iterations or root.explore_count < size or fitting <= size:
            return root
        if now - started < _TRUSTED_PROBE * seconds and fitting < 2 * iterations:
            size = min(2 * size, iterations)
        elif 4 * fitting >= iterations:  # a clock might run past the iterations
            size = min(fitting, iterations)
        else:
            root = search(_MOST_ITERATIONS, deadline - now)
            return root if root.explore_count <= iterations else search(iterations, _NO_CLOCK)


class _OpenSpielPlayer(Player):
    def __init__(self, agent: OpenSpielAgent, game: Game) -> None:
        super().__init__(agent, game)
        self._pyspiel, self._twin = import_extra("pyspiel", "openspiel"), counterpart(game)

    def _their_state(self, turn: Turn) -> Any:
        if hasattr(self.game, "spiel"):
            return turn.state
        state = self._twin.spiel.new_initial_state()
        for move in turn.history:
            state.apply_action(self._twin.action(state.current_player(), move))
        return state

    def _root(self, state: Any, seed: int, seconds: float | None) -> Any:
        agent, spiel = self.agent, self._twin.spiel

        def search(iterations: int, seconds: float) -> Any:
            return self._pyspiel.MCTSBot(
                spiel,
                self._pyspiel.RandomRolloutEvaluator(agent.rollouts, seed),
                agent.c * (spiel.max_utility() - spiel.min_utility()),
                iterations,
                agent.memory,
                agent.solver,
                seed ^ 1,
                False,
                max_wall_clock_time=seconds,
            ).mcts_search(state)

        if seconds is None:
            return search(agent.iterations or 1000, _NO_CLOCK)
        if agent.iterations is None:
            return search(_MOST_ITERATIONS, seconds)
        return _search_within(search, agent.iterations, seconds)

    def result(self, turn: Turn) -> SearchResult:
        (spiel, action), state = self._twin, self._their_state(turn)
        low, span = spiel.min_utility(), spiel.max_utility() - spiel.min_utility()
        started = time.perf_counter()
        # OpenSpiel frees its tree after its time is up.
        clock = turn.clock and turn.clock._replace(seconds=_SHARE_OF_A_CLOCK * turn.clock.seconds)
        seconds = turn._replace(clock=clock).seconds(self.agent.seconds)
        root = self._root(state, derive_seed(turn.seed) % 2**31, seconds)
        player = state.current_player()
        children = {child.action: child for child in root.children}
        chosen = root.best_child().action if children else state.legal_actions()[0]
        result = SearchResult(None, None, root.explore_count, [], game=self.game, state=turn.state)
        for move in self.game.legal_moves(turn.state):
            child = children.get(action(player, move))
            visits = child.explore_count if child else 0
            value = (child.total_reward / visits - low) / span if child and visits else None
            result.moves = [*result.moves, MoveResult(move, visits, value)]
            if action(player, move) == chosen:
                result.move, result.value, result.line = move, value, [move]
        result.seconds, result.seed = time.perf_counter() - started, turn.seed
        return result


def openspiel_bot(spiel_game: Any, agent: Any, seed: int | None = None) -> Any:
    """One of our agents as a `pyspiel.Bot`. Where we have the same game, it runs on our rules."""
    return _bot_class()(spiel_game, load_agent(agent), resolve_seed(seed))


def _our_game(spiel_game: Any) -> Game:
    name, settings = spiel_game.get_type().short_name, spiel_game.get_parameters()
    spec = {"mancala": "kalah", "hex": f"hex:size={settings.get('num_rows')}"}.get(name, name)
    with contextlib.suppress(InputError):
        ours = load_game(spec)
        theirs = counterpart(ours).spiel.get_parameters()
        if name != "pig" and all(
            theirs[key] == settings[key] for key in theirs.keys() - {"board_size"}
        ):
            return ours
    return _adapted(spiel_game)


def _adapted(spiel_game: Any) -> Game:
    return load_game(lookup(GAME, "openspiel")(str(spiel_game)))


def _leads_to(start: Any, actions: Sequence[int], end: Any) -> bool:
    """A state that was set up from text has a history that starts there, not at the opening."""
    state = start.clone()
    for action in actions:
        if action not in state.legal_actions():
            return False
        state.apply_action(action)
    return (str(state), state.current_player()) == (str(end), end.current_player())


class _Seat:
    """An agent that is asked about OpenSpiel's states, and searches them on one set of rules."""

    def __init__(self, agent: Agent, game: Game) -> None:
        agent.check(game)
        self.game, self._player, self._action = game, agent.player(game), counterpart(game).action
        self.last_state: Any = None

    def action(self, state: Any, seed: int) -> int:
        if not self._continues(state):
            self._player.new_game(0)
        self.last_state = state.clone()
        ours, history = self._translated(state)
        move = self._player.choose([Turn(0, ours, seed, history)])[0].move
        return self._action(state.current_player(), move)

    def _continues(self, state: Any) -> bool:
        if self.last_state is None:
            return False
        seen, history = self.last_state.history(), state.history()
        new = history[len(seen) :]
        return bool(new) and history == seen + new and _leads_to(self.last_state, new, state)

    def _translated(self, state: Any) -> tuple[State, list[Move]]:
        if hasattr(self.game, "spiel"):
            return state.clone(), state.history()
        history = [step.action - self._action(step.player, 0) for step in state.full_history()]
        return functools.reduce(self.game.play, history, self.game.initial_state()), history


@functools.cache
def _bot_class() -> type:
    pyspiel = import_extra("pyspiel", "openspiel")

    class Bot(pyspiel.Bot):  # type: ignore[name-defined]
        def __init__(self, spiel_game: Any, agent: Agent, seed: int) -> None:
            super().__init__()
            self._spiel, self._agent, self._seed, self._steps = spiel_game, agent, seed, 0
            self._seats = [_Seat(agent, _our_game(spiel_game))]

        def step(self, state: Any) -> int:
            self._steps += 1
            return self._seat(state).action(state, derive_seed(self._seed, self._steps))

        def _seat(self, state: Any) -> _Seat:
            """Our rules know a position only by its moves; OpenSpiel's own take any state."""
            if _leads_to(self._spiel.new_initial_state(), state.history(), state):
                return self._seats[0]
            if not hasattr(self._seats[-1].game, "spiel"):
                try:
                    self._seats.append(_Seat(self._agent, _adapted(self._spiel)))
                except InputError as error:
                    raise InputError(
                        f"a state without its history is searched on OpenSpiel's rules: {error}"
                    ) from None
            return self._seats[-1]

        def restart(self) -> None:
            for seat in self._seats:
                seat.last_state = None

        def restart_at(self, state: Any) -> None:
            self.restart()

        def inform_action(self, state: Any, player: int, action: int) -> None:
            """Each step reads the whole history from its state."""

    return Bot
