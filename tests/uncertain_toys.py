"""Small games with hidden information, sampled outcomes or no range. Each has a known answer."""

import math
import random
from dataclasses import dataclass, replace

import mcts


class Guess:
    """Chance hides a coin. Guessing it pays 1, and not guessing 0.6. Only a cheat would guess."""

    def initial_state(self):
        return None, None

    def player(self, state):
        return mcts.CHANCE if state[0] is None else 0

    def legal_moves(self, state):
        coin, said = state
        return ["heads", "tails"] + ["stay"] * bool(coin) if said is None else []

    def play(self, state, move):
        return (move, None) if state[0] is None else (state[0], move)

    def reward(self, state, player):
        won = 0.6 if state[1] == "stay" else float(state[0] == state[1])
        return 1 - won if player else won

    def observation(self, state, player):
        return state[0] if player else None, state[1]

    def determinise(self, state, player, rng):
        return state if player else (rng.choice(["heads", "tails"]), state[1])


class LateGuess(Guess):
    """The guess comes a move later, which a search of each world apart takes to be a sure win.

    With `peeks`, the coin is shown by then, so waiting really is.
    """

    def __init__(self, peeks=False):
        self.peeks = peeks

    def legal_moves(self, state):
        coin, said = state
        if coin is None or said == "wait":
            return ["heads", "tails"]
        return ["wait", "stay"] if said is None else []

    def observation(self, state, player):
        return super().observation(state, player or (self.peeks and state[1] == "wait"))

    def determinise(self, state, player, rng):
        return super().determinise(state, player or (self.peeks and state[1] == "wait"), rng)


class RareTrump:
    """The rival holds 1, 2 or, one time in five, the winning 0 as well. Daring is worth 0.8."""

    def initial_state(self):
        return None, ()

    def player(self, state):
        return mcts.CHANCE if state[0] is None else len(state[1])

    def legal_moves(self, state):
        deal, moves = state
        if deal is None or not moves:
            return range(5) if deal is None else ["dare", "stay"]
        return [[0, 1], [1], [2], [1, 2], [3, 2]][deal] if moves == ("dare",) else []

    def play(self, state, move):
        return (move, ()) if state[0] is None else (state[0], (*state[1], move))

    def reward(self, state, player):
        won = 0.5 if state[1] == ("stay",) else float(state[1][1] != 0)
        return 1 - won if player else won

    def observation(self, state, player):
        return state[0] if player else None, state[1]

    def determinise(self, state, player, rng):
        if player:
            return state
        fits = [d for d in range(5) if set(state[1][1:]) <= {*self.legal_moves((d, ("dare",)))}]
        return rng.choice(fits), state[1]


class BiasedRps:
    """Rock, paper and scissors with uneven stakes. The equilibrium is 1/16, 10/16 and 5/16."""

    reward_range = (-50, 50)

    def initial_state(self):
        return (None, None), 0

    def player(self, state):
        signs, first = state
        return first if signs[first] is None else 1 - first

    def legal_moves(self, state):
        return [0, 1, 2] if None in state[0] else []

    def play(self, state, move):
        signs = list(state[0])
        signs[self.player(state)] = move
        return tuple(signs), state[1]

    def reward(self, state, player):
        return [[0, -25, 50], [25, 0, -5], [-50, 5, 0]][state[0][player]][state[0][1 - player]]

    def observation(self, state, player):
        return state[0][player] if None in state[0] else state[0]

    def determinise(self, state, player, rng):
        return ((None, None), player) if state[0][player] is None else state


@dataclass(frozen=True)
class Table:
    hands: tuple[tuple[int, ...], ...]
    deck: tuple[int, ...]
    shown: tuple[int, ...] = ()


class HighCards:
    """Three cards each, played in turn. Whoever plays the higher card more often wins."""

    def initial_state(self):
        return Table(((), ()), tuple(range(8)))

    def player(self, state):
        return mcts.CHANCE if len(state.deck) > 2 else len(state.shown) % 2

    def legal_moves(self, state):
        return list(state.deck if len(state.deck) > 2 else state.hands[len(state.shown) % 2])

    def play(self, state, card):
        if len(state.deck) > 2:
            seat, deck = len(state.deck) % 2, tuple(c for c in state.deck if c != card)
            hands = tuple(
                tuple(sorted(h + (card,))) if s == seat else h for s, h in enumerate(state.hands)
            )
            return Table(hands, deck)
        hands = tuple(tuple(c for c in hand if c != card) for hand in state.hands)
        return Table(hands, state.deck, state.shown + (card,))

    def reward(self, state, player):
        tricks = sum(state.shown[i] > state.shown[i + 1] for i in (0, 2, 4))
        return float((tricks >= 2) == (player == 0))

    def observation(self, state, player):
        return state.hands[player], state.shown

    def determinise(self, state, player, rng):
        count, unseen = len(state.hands[1 - player]), sorted(state.hands[1 - player] + state.deck)
        rng.shuffle(unseen)
        theirs = tuple(sorted(unseen[:count]))
        hands = (theirs, state.hands[1]) if player else (state.hands[0], theirs)
        return replace(state, hands=hands, deck=tuple(sorted(unseen[count:])))


class Offer:
    """Take 0.55, or look at a random offer and then take that or 0.5.

    Looking is worth 0.625 if the offer is uniform, and 2/3 if it is one of `sides=3`.
    """

    def __init__(self, sides=0):
        self.sides = sides

    def initial_state(self):
        return 0, 0.55

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return [["take", "look"], ["take", "refuse"], []][state[0]]

    def play(self, state, move, rng):
        if move == "look":
            return 1, rng.randint(0, self.sides - 1) / (
                self.sides - 1
            ) if self.sides else rng.random()
        return 2, state[1] if move == "take" else 0.5

    def reward(self, state, player):
        return 1 - state[1] if player else state[1]


class Race:
    """To 20, by a sure 2 or a die's 0 to 5."""

    def initial_state(self):
        return 0, 0, 0

    def player(self, state):
        return state[2]

    def legal_moves(self, state):
        return [] if max(state[:2]) >= 20 else ["safe", "risk"]

    def play(self, state, move, rng):
        step = 2 if move == "safe" else rng.randint(0, 5)
        return (state[0], state[1] + step, 0) if state[2] else (state[0] + step, state[1], 1)

    def reward(self, state, player):
        return float(state[player] >= 20)


class Tour:
    players = 1
    reward_range = None

    def __init__(self, cities=7, scale=1.0, shift=0.0):
        rng, self.shift = random.Random(3), shift
        self.places = [(scale * rng.random(), scale * rng.random()) for _ in range(cities)]

    def initial_state(self):
        return (0,)

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return [city for city in range(len(self.places)) if city not in state]

    def play(self, state, city):
        return (*state, city)

    def reward(self, state, player):
        places = [self.places[city] for city in state]
        return self.shift - sum(map(math.dist, places, places[1:] + places[:1]))


class Garden:
    """Endless. Picking earns as much as has been planted, so four of each is best in eight days."""

    players = 1
    reward_range = None
    max_plies = 8

    def initial_state(self):
        return 0, 0

    def player(self, state):
        return 0

    def legal_moves(self, state):
        return ["plant", "pick"]

    def play(self, state, move):
        planted, earned = state
        return (planted + 1, earned) if move == "plant" else (planted, earned + planted)

    def reward(self, state, player):
        return state[1]


def compiled(cls):
    return mcts.compiled(type(cls.__name__, (cls,), {"__module__": __name__}))
