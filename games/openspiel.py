"""OpenSpiel's games, as ours."""

import collections
import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

import mcts
from games import openspiel_turns
from mcts.errors import InputError, import_extra, unknown
from mcts.game import MAX_PLAYERS

State = Any  # a pyspiel.State, which is never changed once it is made


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """OpenSpiel prints each error, at length, before raising it."""
    sys.stderr.flush()
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _refusal(pyspiel: Any, kind: Any) -> str | None:
    kinds = pyspiel.GameType
    if kind.dynamics == kinds.Dynamics.MEAN_FIELD:
        return "it is a mean-field game"
    if kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC:
        return "it draws its own random numbers, which a search cannot control"
    if kind.short_name == "morpion_solitaire":
        return "copying its states corrupts OpenSpiel's memory (seen in 2.0.2)"
    return None


def _resampled(state: State, player: int, rng: mcts.Rng) -> State:
    sampler = sys.modules["pyspiel"].UniformProbabilitySampler(rng.bits() >> 1, 0.0, 1.0)
    return state.resample_from_infostate(player, sampler)


def _can_resample(spiel: Any) -> bool:
    state, rng = spiel.new_initial_state(), mcts.Rng.from_seed(0)
    while state.is_chance_node():  # at random, since one outcome may be dealt again for ever
        state.apply_action(rng.choice(state.legal_actions()))
    try:
        with _without_stderr():
            _resampled(state, max(state.current_player(), 0), rng)
    except RuntimeError:
        return False
    return not state.is_simultaneous_node()


def _own(state: State) -> State:
    return state.spiel if type(state) is openspiel_turns.Round else state


class OpenSpiel:
    """An OpenSpiel game by its name or game string, such as breakthrough(rows=6,columns=6)."""

    def __init__(self, game: str) -> None:
        pyspiel = import_extra("pyspiel", "openspiel")
        self.game = game = str(game)
        kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
        name, bracket, settings = game.partition("(")
        name = name.lower().replace("-", "_")
        if name not in kinds:
            raise unknown("OpenSpiel game", name, kinds)
        try:
            with _without_stderr():
                self.spiel = pyspiel.load_game(name + bracket + settings)
                self.spiel.new_initial_state()
        except Exception as error:
            reason = _refusal(pyspiel, kinds[name]) or str(error).strip().splitlines()[0][:200]
            raise InputError(f"cannot use OpenSpiel's {game}: {reason}") from None
        self.players = self.spiel.num_players()
        kind = self.spiel.get_type()
        self.is_simultaneous = kind.dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS
        hides = kind.information == pyspiel.GameType.Information.IMPERFECT_INFORMATION
        refusal = _refusal(pyspiel, kind)
        if not refusal and self.players > MAX_PLAYERS:
            refusal = f"it has over {MAX_PLAYERS} players"
        if not refusal and hides and not _can_resample(self.spiel):
            refusal = "it has hidden information, which OpenSpiel cannot resample"
        if refusal:
            raise InputError(f"cannot use OpenSpiel's {game}: {refusal}")
        self.reward_range = self.spiel.min_utility(), self.spiel.max_utility()
        self.zero_sum = self.spiel.utility_sum() == sum(self.reward_range)
        self.move_count = max(self.spiel.num_distinct_actions(), self.spiel.max_chance_outcomes())
        self.max_plies = min(10**6, max(10_000, 4 * self.spiel.max_game_length()))
        # The search calls these most, so they go straight to C++.
        self.legal_moves, self.play = pyspiel.State.legal_actions, pyspiel.State.child
        if self.is_simultaneous:
            secrets = " observation determinise render_observation" * (self.players > 1)
            turns = "player legal_moves play" + secrets
            vars(self).update({name: getattr(openspiel_turns, name) for name in turns.split()})
        elif hides:
            has_recall, states = kind.provides_information_state_string, pyspiel.State
            self.observation = (
                states.information_state_string if has_recall else states.observation_string
            )
            self.determinise = _resampled
        if kind.provides_observation_tensor:
            self.features = self._features
        if kind.chance_mode != pyspiel.GameType.ChanceMode.DETERMINISTIC:
            self.probability = self._probability
        self._chances: tuple[State, dict[int, float]] = None, {}
        self._names: tuple[State, dict[int, str]] = None, {}

    def __reduce__(self) -> tuple:
        return type(self), (self.game,)

    def initial_state(self) -> State:
        state = self.spiel.new_initial_state()
        return openspiel_turns.Round.at(state) if self.is_simultaneous else state

    def player(self, state: State) -> int:
        return mcts.CHANCE if state.is_chance_node() else state.current_player()

    def _probability(self, state: State, move: int) -> float:
        known, chances = self._chances
        if known is not state:
            self._chances = _, chances = state, dict(_own(state).chance_outcomes())
        return chances[move]

    def _features(self, state: State) -> np.ndarray:
        tensor = _own(state).observation_tensor(max(self.player(state), 0))
        return np.reshape(tensor, self.spiel.observation_tensor_shape())

    def reward(self, state: State, player: int) -> float:
        # A few games overstep the range that they declare.
        low, high = self.reward_range
        return min(max(_own(state).player_return(player), low), high)

    def key(self, state: State) -> tuple[Any, ...]:
        """OpenSpiel has no general test for equal positions, so only equal histories are."""
        return (
            (*state.spiel.history(), *state[1:]) if self.is_simultaneous else tuple(state.history())
        )

    def move_name(self, state: State, move: int) -> str:
        """OpenSpiel's name, without spaces; with the action's number if it is not unique."""
        known, names = self._names
        if known is not state:
            player, actions = self.player(state), self.legal_moves(state)
            texts = ["_".join(_own(state).action_to_string(player, a).split()) for a in actions]
            counts = collections.Counter(texts)
            names = {a: t if t and counts[t] == 1 else f"{t}#{a}" for a, t in zip(actions, texts)}
            self._names = state, names
        return names[move]

    def render(self, state: State) -> str:
        return str(_own(state))
