"""Goofspiel, the game of pure strategy, in which all bid at once."""

from dataclasses import dataclass

import numpy as np

import mcts
from games.planes import mark
from mcts.errors import require_int

# The hands, the points and this round's bids plus 1 (16 bits a seat in each); the prizes to come,
# the value of the prize on the table or 0, and the seat that bids first.
State = tuple[int, int, int, int, int, int]


def _of(seat: int, packed: int) -> int:
    return packed >> 16 * seat & 0x7FFF


@mcts.compiled
@dataclass(frozen=True)
class Goofspiel:
    """A prize is turned up, and each bids a card for it. The highest alone wins it.

    The most points win the game. Move i is the card i + 1. The bids of a round are made one after
    another, and shown once all are in.
    """

    cards: int = 13
    players: int = 2

    zero_sum = True
    reward_range = (-1.0, 1.0)
    move_count = 13
    max_plies = 65

    def __post_init__(self) -> None:
        require_int("cards", self.cards, 1, 13)
        require_int("players", self.players, 2, 4)

    def initial_state(self) -> State:
        suit = (1 << self.cards) - 1
        return sum(suit << 16 * seat for seat in range(self.players)), 0, 0, suit, 0, 0

    def player(self, state: State) -> int:
        _, _, bids, _, prize, seat = state
        while _of(seat, bids):
            seat = seat + 1 if seat + 1 < self.players else 0
        return seat if prize else mcts.CHANCE

    def legal_moves(self, state: State) -> list[int]:
        return mcts.bit_moves(_of(self.player(state), state[0]) if state[4] else state[3])

    @mcts.checked
    def play(self, state: State, move: int) -> State:
        hands, points, bids, prizes, prize, first = state
        if prize == 0:
            return hands, points, 0, prizes & ~(1 << move), move + 1, 0
        bids |= move + 1 << 16 * self.player(state)
        highest, winnings, left = 0, 0, hands
        for seat in range(self.players):
            bid = _of(seat, bids)
            if bid == 0:
                return hands, points, bids, prizes, prize, first
            left &= ~(1 << 16 * seat + bid - 1)
            if bid >= highest:
                highest, winnings = bid, prize << 16 * seat if bid > highest else 0
        return left, points + winnings, 0, prizes, 0, 0

    def reward(self, state: State, player: int) -> float:
        """The winners share 1, and the losers -1."""
        most = winners = 0
        for seat in range(self.players):
            points = _of(seat, state[1])
            winners = 1 if points > most else winners + (points == most)
            most = max(most, points)
        if winners == self.players:
            return 0.0
        return 1 / winners if _of(player, state[1]) == most else -1 / (self.players - winners)

    def observation(self, state: State, player: int) -> State:
        """The state as if the others had not bid yet."""
        hands, points, bids, prizes, prize, _ = state
        return hands, points, _of(player, bids) << 16 * player, prizes, prize, player

    def determinise(self, state: State, player: int, rng: mcts.Rng) -> State:
        """Their bids are taken back, not guessed, so that the search makes them as they would."""
        return self.observation(state, player)

    def features(self, state: State) -> np.ndarray:
        """By card: the prize, those to come, and each hand from the mover's on.

        A last row holds those seats' points, in tens.
        """
        hands, points, _, prizes, prize, _ = state
        mover, rows = max(self.player(state), 0), np.zeros(13 * (self.players + 3), np.float32)
        mark(rows, 1 << prize >> 1 | prizes << 13)
        for place in range(self.players):
            seat = (mover + place) % self.players
            mark(rows, _of(seat, hands), 13 * (2 + place))
            rows[13 * (self.players + 2) + place] = _of(seat, points) / 10
        return rows.reshape(self.players + 3, 13)

    def move_name(self, state: State, move: int) -> str:
        return str(move + 1)

    def render(self, state: State) -> str:
        hands, points, bids, prizes, prize, _ = state
        lines = [f"prize: {prize or '-'}   to come: {_listed(prizes)}"]
        for seat in range(self.players):
            bid = f"   bids {_of(seat, bids)}" * bool(_of(seat, bids))
            holds = _listed(_of(seat, hands))
            lines.append(f"player {seat}: {_of(seat, points)} points   holds {holds}{bid}")
        return "\n".join(lines)

    def render_observation(self, observation: State) -> str:
        return self.render(observation)


def _listed(cards: int) -> str:
    return " ".join(str(card + 1) for card in mcts.bit_moves(cards)) or "-"
