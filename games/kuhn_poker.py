"""Kuhn poker (Kuhn 1950), for two to eight players."""

from dataclasses import dataclass

import numpy as np

import mcts
from games.planes import mark
from mcts.bits import lowest_bit, nth_bit, popcount
from mcts.errors import require_int
from mcts.game import MAX_PLAYERS

# Each seat's card plus 1, in four bits; a bit for each move that was a bet; the number of moves.
State = tuple[int, int, int]

PASS, BET = 0, 1
_NAMES = "56789TJQK"


def _card(cards: int, seat: int) -> int:
    """-1 for none."""
    return (cards >> 4 * seat & 15) - 1


@mcts.compiled
@dataclass(frozen=True)
class KuhnPoker:
    """Each pays 1 and gets one card, from a deck with one to spare. There is one bet, of 1.

    Once someone has bet, each of the others bets too or passes out. The best card left takes all.
    """

    players: int = 2

    zero_sum = public_moves = True
    move_count = MAX_PLAYERS + 1
    max_plies = 3 * MAX_PLAYERS

    def __post_init__(self) -> None:
        require_int("players", self.players, 2, MAX_PLAYERS)

    @property
    def reward_range(self) -> tuple[float, float]:
        return -2.0, 2.0 * (self.players - 1)

    def initial_state(self) -> State:
        return 0, 0, 0

    def player(self, state: State) -> int:
        return mcts.CHANCE if _card(state[0], self.players - 1) < 0 else state[2] % self.players

    def legal_moves(self, state: State) -> list[int]:
        if self.player(state) == mcts.CHANCE:
            return mcts.bit_moves(self._deck(state[0]))
        return mcts.bit_moves(0 if self._is_over(state) else 1 << PASS | 1 << BET)

    def _is_over(self, state: State) -> bool:
        _, bets, plies = state
        return plies == self.players + (lowest_bit(bets) if bets else 0)

    def _deck(self, cards: int) -> int:
        deck = (2 << self.players) - 1
        for seat in range(self.players):
            deck &= ~(1 << _card(cards, seat) + 1 >> 1)
        return deck

    @mcts.checked
    def play(self, state: State, move: int) -> State:
        cards, bets, plies = state
        if self.player(state) == mcts.CHANCE:
            seat = self.players + 1 - popcount(self._deck(cards))
            return cards | move + 1 << 4 * seat, bets, plies
        return cards, bets | move << plies, plies + 1

    def _bettors(self, state: State) -> int:
        return (state[1] | state[1] >> self.players) & (1 << self.players) - 1

    def _still_in(self, state: State) -> int:
        return self._bettors(state) or (1 << self.players) - 1

    def reward(self, state: State, player: int) -> float:
        bettors, best = self._bettors(state), -1
        for seat in mcts.bit_moves(self._still_in(state)):
            best = max(best, _card(state[0], seat))
        pot = (self.players + popcount(bettors)) * (_card(state[0], player) == best)
        return float(pot - 1 - (bettors >> player & 1))

    def observation(self, state: State, player: int) -> State:
        """The state with only the player's own card, and those of a showdown."""
        still_in, seen = self._still_in(state), 0
        is_showdown = self._is_over(state) and popcount(still_in) > 1
        for seat in mcts.bit_moves(1 << player | still_in * is_showdown):
            seen |= state[0] & 15 << 4 * seat
        return seen, state[1], state[2]

    def determinise(self, state: State, player: int, rng: mcts.Rng) -> State:
        cards = self.observation(state, player)[0]
        for seat in range(self.players):
            if _card(cards, seat) < 0 <= _card(state[0], seat):
                deck = self._deck(cards)
                cards |= nth_bit(deck, rng.below(popcount(deck))) + 1 << 4 * seat
        return cards, state[1], state[2]

    def features(self, state: State) -> np.ndarray:
        """What the mover knows: their card, the moves that were bets, and how many were made."""
        players, inputs = self.players, np.zeros(5 * self.players + 1, np.float32)
        mark(inputs, 1 << _card(state[0], state[2] % players) + 1 >> 1)
        mark(inputs, state[1] | 1 << 2 * players + state[2], players + 1)
        return inputs

    def deal(self, state: State) -> list[int]:
        """The moves of chance that lead to this state."""
        return [_card(state[0], seat) for seat in range(self.players)]

    def _name(self, card: int) -> str:
        return "?" if card < 0 else _NAMES[card - self.players - 1]

    def move_name(self, state: State, move: int) -> str:
        return self._name(move) if self.player(state) == mcts.CHANCE else ("pass", "bet")[move]

    def render(self, state: State) -> str:
        moves = [("pass", "bet")[state[1] >> ply & 1] for ply in range(state[2])]
        return "\n".join(
            f"player {seat}: {self._name(card)}  {' '.join(moves[seat :: self.players])}".rstrip()
            for seat, card in enumerate(self.deal(state))
        )

    def render_observation(self, observation: State) -> str:
        return self.render(observation)
