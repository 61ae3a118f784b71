"""Our agents as bots of OpenSpiel."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

from mcts.agents.base import Agent
from mcts.agents.counterparts import counterpart
from mcts.agents.loading import load_agent
from mcts.errors import InputError, import_extra
from mcts.game import Game, Move, State
from mcts.search.turns import fair_turn
from mcts.specs.loading import load_game
from mcts.specs.registry import GAME, lookup
from mcts.support.seeds import derive_seed, resolve_seed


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
        self.game, self._player, twin = game, agent.player(game), counterpart(game)
        self._action, self._skipped = twin.action, len(twin.first_actions)
        self.last_state: Any = None

    def action(self, state: Any, seed: int) -> int:
        if not self._continues(state):
            self._player.new_game(0)
        self.last_state = state.clone()
        ours, history = self._translated(state)
        move = self._player.choose([fair_turn(self.game, ours, seed, history)])[0].move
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
        steps = state.full_history()[self._skipped :]
        history = [step.action - self._action(step.player, 0) for step in steps]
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
