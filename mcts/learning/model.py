"""A network's weights with all that is needed to use them, and the file that holds them."""

import functools
import hashlib
import io
import json
import random
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mcts.compile.layouts import Layout
from mcts.errors import InputError
from mcts.game import (
    Game,
    State,
    is_over,
    max_plies,
    player_count,
    random_move,
    scaled_rewards,
)
from mcts.game.behaviour import behaviour_digest
from mcts.game.hiding import require_exactness
from mcts.learning.inputs import BLANK, FIRST_ROW, INPUT, READING, ByteInputs, FeatureInputs
from mcts.learning.network import ROWS_AT_ONCE, Network
from mcts.learning.readings import bytes_of, readings_for, row_count
from mcts.native.marks import StaticInt, is_compiled
from mcts.native.memory import zeros
from mcts.search.features import Features
from mcts.search.rules import rules_of
from mcts.specs.loading import spec_of
from mcts.support.files import write_bytes
from mcts.support.origins import is_built_in

FORMAT = 2
_ARRAYS = ("weights", "outputs", "readings")
_SAMPLE_STATES, _PROBE_STATES = 6000, 40


@dataclass(eq=False, repr=False)
class Model:
    game: str
    rules: str  # a digest of what they do
    inputs: str  # a digest of the inputs of some states
    weights: np.ndarray  # by input and hidden unit
    outputs: np.ndarray  # by mover, head and hidden unit
    readings: np.ndarray  # of the bytes; empty for features
    energy: float  # the mean sum of the squares of a state's inputs
    seed: int
    seconds: float = 0.0  # of training so far
    games: int = 0
    curve: list[list[float]] = field(default_factory=list)  # the rows of `Training.curve`

    def __repr__(self) -> str:
        return f"<model of {self.game}>"

    @staticmethod
    def untrained(game: Game, width: int, seed: int) -> "Model":
        require_learnable(game)
        states, players = _random_states(game, _SAMPLE_STATES), player_count(game)
        endings = [sum(scaled_rewards(game, state)) for state in states if is_over(game, state)]
        states = [state for state in states if not is_over(game, state)]  # it values no others
        # Our games are packed into words, which are quicker to read than their features.
        if hasattr(game, "features") and not is_built_in(game):
            readings = np.zeros(0, READING)
            sample = Features(game).of_states()(states).reshape(len(states), -1)
            count, energy = FIRST_ROW + sample.shape[1], np.square(sample).sum(axis=1).mean()
        else:
            readings, energy = readings_for(bytes_of(_layout(game), states))
            count = row_count(readings)
        heads = 1 if players == 2 and np.allclose(endings, 1) else players
        rng, energy = np.random.default_rng(seed), max(float(energy), 1e-9)
        weights = rng.normal(0, 0.2 / energy**0.5, (count, width)).astype(np.float32)
        outputs = rng.normal(0, 1.6 / width**0.5, (players + 1, heads, width)).astype(np.float32)
        weights[BLANK] = 0
        digests = _digests(game, len(readings) == 0)
        return Model(spec_of(game), *digests, weights, outputs, readings, energy, seed)

    def require_for(self, game: Game) -> None:
        require_learnable(game)
        rules, inputs = (_kept_digests if is_built_in(game) else _digests)(
            game, len(self.readings) == 0
        )
        if rules != self.rules or len(self.outputs) != player_count(game) + 1:
            changed = ", whose rules have changed since" * (spec_of(game) == self.game)
            other = f", not {spec_of(game)}" * (spec_of(game) != self.game)
            raise InputError(f"the model was trained on {self.game}{changed}{other}")
        if inputs != self.inputs:
            raise InputError(
                "the game's states or features have changed since the model was trained"
            )

    def network(self, layout: Layout) -> Network:
        """With a copy of the weights."""
        (count, width), heads = self.weights.shape, self.outputs.shape[1]
        encoder: Any = FeatureInputs(count - FIRST_ROW)
        if len(self.readings):
            encoder = ByteInputs.of(layout, self.readings)
        layers = zeros(self.weights.size, np.float32), zeros(self.outputs.size, np.float32)
        layers[0][:], layers[1][:] = self.weights.ravel(), self.outputs.ravel()
        buffers = zeros(encoder.size + ROWS_AT_ONCE, INPUT), zeros(2 * width, np.float32)
        return Network(encoder, StaticInt(width), StaticInt(heads), *layers, *buffers)

    def digest(self) -> str:
        return hashlib.sha256(
            b"".join(getattr(self, name).tobytes() for name in _ARRAYS)
        ).hexdigest()

    def save(self, path: str | Path) -> None:
        about = {"format": FORMAT} | {k: v for k, v in vars(self).items() if k not in _ARRAYS}
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        np.savez_compressed(content := io.BytesIO(), about=json.dumps(about), **arrays)
        write_bytes(Path(path), content.getvalue())

    @staticmethod
    def load(path: str | Path) -> "Model":
        """The file holds only numbers and text, so nothing in it is run."""
        try:
            with np.load(path, allow_pickle=False) as stored:
                about = json.loads(str(stored["about"]))
                if (found := about.pop("format")) != FORMAT:
                    raise InputError(f"{path} has format {found}; this version reads {FORMAT}")
                layers = {name: stored[name].astype(np.float32, "C") for name in _ARRAYS[:2]}
                model = Model(**about, **layers, readings=stored["readings"])
            if model._is_whole():
                return model
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            EOFError,
            zipfile.BadZipFile,
            zlib.error,
        ):
            pass
        raise InputError(f"{path} is damaged, or is not a model from `mcts train`")

    def _is_whole(self) -> bool:
        """Compiled code trusts these shapes and indexes."""
        (count, width), (movers, heads, other_width) = self.weights.shape, self.outputs.shape
        return (
            width == other_width > 0
            and count > FIRST_ROW
            and (heads == movers - 1 or (heads, movers) == (1, 3))
            and all(np.isfinite(layer).all() for layer in (self.weights, self.outputs))
            and (self.readings.dtype, self.readings.ndim) == (READING, 1)
            and all(self.readings[name].min(initial=0) >= 0 for name in ("place", "start"))
            and row_count(self.readings) <= count
            and min(self.energy, self.seconds + 1, self.games + 1, self.seed + 1) > 0
            and np.array(self.curve, float).shape in ((0,), (len(self.curve), 5))
        )


def require_learnable(game: Game) -> None:
    require_exactness(game, "a learned model")
    if not is_compiled(game):
        raise InputError(
            f"a learned model needs a compiled game; put @mcts.compiled on {type(game).__name__}"
        )


def _layout(game: Game) -> Layout:
    return rules_of(game)[1].layout


def _random_states(game: Game, count: int) -> list[State]:
    """Always the same ones, from whole games."""
    rng = random.Random(0)
    states: list[State] = []
    while len(states) < count:
        states.append(game.initial_state())
        for _ in range(min(max_plies(game), count)):
            if is_over(game, states[-1]):
                break
            states.append(game.play(states[-1], random_move(game, states[-1], rng)))
    return states


def _digests(game: Game, has_features: bool) -> tuple[str, str]:
    return behaviour_digest(game), _inputs_digest(game, has_features)


_kept_digests: Any = functools.lru_cache(16)(_digests)  # for our own games, which never change


def _inputs_digest(game: Any, has_features: bool) -> str:
    states = _random_states(game, _PROBE_STATES)
    if not has_features:
        return hashlib.sha256(bytes_of(_layout(game), states).tobytes()).hexdigest()[:32]
    if not hasattr(game, "features"):
        return ""
    features = np.array([game.features(state) for state in states], np.float32).round(4)
    return hashlib.sha256(features.tobytes()).hexdigest()[:32]
