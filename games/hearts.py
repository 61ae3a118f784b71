"""Hearts, for four players, without the passing of cards."""

import functools
import operator
from dataclasses import dataclass

import numpy as np

import mcts
from games.dealing import dealt
from games.planes import mark
from mcts.bits import popcount, select

# The cards dealt to each seat, and those played: bit 4 * rank + suit is a card. Then the last eight
# cards played (six bits each, the latest lowest), what each seat has shown that it lacks and its
# points (a byte a seat in each), and whose turn it is.
State = tuple[int, int, int, int, int, int, int, int, int]

_RANKS, _SUITS = "23456789TJQKA", "CDHS"
_DECK = (1 << 52) - 1
_CLUBS = _DECK // 15
_HEARTS, _QUEEN, _TWO_OF_CLUBS = _CLUBS << 2, 1 << 43, 1
_POINT_CARDS = _HEARTS | _QUEEN
_ALL_POINTS = 26

# A seat can show that it lacks any of these. The queen of spades is apart from her suit.
_KINDS = (_CLUBS, _CLUBS << 1, _HEARTS, _CLUBS << 3 & ~_QUEEN, _QUEEN)
_CARDS_OF_KINDS = mcts.table(
    [
        functools.reduce(operator.or_, (_KINDS[k] for k in mcts.bit_moves(kinds)), 0)
        for kinds in range(32)
    ]
)


def _kinds(cards: int) -> int:
    """Each kind that these cards hold. Its bit stands for it, since they hold all of it or none."""
    return cards & 15 | (cards & _QUEEN != 0) << 4


def _byte(packed: int, seat: int) -> int:
    return packed >> 8 * seat & 255


def _hand(state: State, seat: int) -> int:
    """With the cards that it has played."""
    return select(
        seat < 2, select(seat & 1, state[1], state[0]), select(seat & 1, state[3], state[2])
    )


def _undealt(state: State) -> int:
    return _DECK & ~(state[0] | state[1] | state[2] | state[3])


@mcts.compiled
@dataclass(frozen=True)
class Hearts:
    """Follow suit; the highest card of the suit led takes the trick. A heart costs a point, and the
    queen of spades 13. Whoever takes all 26 gives them to the others. The reward is 26 less those.

    The two of clubs leads. If it can be helped, no points fall in the first trick, and no heart is
    led before points have fallen.
    """

    players = 4
    reward_range = (0.0, float(_ALL_POINTS))
    public_moves = True
    observers = "single"
    move_count = 52
    max_plies = 104

    def initial_state(self) -> State:
        return 0, 0, 0, 0, 0, 0, 0, 0, 0

    def player(self, state: State) -> int:
        return mcts.CHANCE if _undealt(state) else state[8]

    def legal_moves(self, state: State) -> list[int]:
        hand = _hand(state, state[8]) & ~state[4]
        due, spare = self._duties(state)
        allowed = select(hand & due, hand & due, select(hand & spare, hand & spare, hand))
        return mcts.bit_moves(_undealt(state) or allowed)

    def _duties(self, state: State) -> tuple[int, int]:
        """The cards that the mover must play if they can, and those that come next."""
        played, table = state[4], state[5]
        count = popcount(played)
        lead = select(
            count == 0, _TWO_OF_CLUBS, select(played & _POINT_CARDS, _DECK, _DECK ^ _HEARTS)
        )
        suit_led = _CLUBS << (table >> 6 * (count - 1 & 3) & 3)
        return select(count & 3, suit_led, lead), select(count < 4, _DECK ^ _POINT_CARDS, _DECK)

    @mcts.checked
    def play(self, state: State, move: int) -> State:
        if _undealt(state):
            return self._deal_one(state, 1 << move)
        north, east, south, west, played, table, lacks, points, turn = state
        card, (due, spare) = 1 << move, self._duties(state)
        shown = select(card & due, 0, due | select(card & spare, 0, spare))
        lacks |= _kinds(shown) << 8 * turn
        played, table, turn = played | card, (table << 6 | move) & (1 << 48) - 1, turn + 1 & 3
        if popcount(played) & 3 == 0:
            place, cost = self._trick(table)
            turn = turn + place & 3
            points += cost << 8 * turn
        return north, east, south, west, played, table, lacks, points, turn

    def _deal_one(self, state: State, card: int) -> State:
        seat = -popcount(_undealt(state)) & 3
        north, east = state[0] | card * (seat == 0), state[1] | card * (seat == 1)
        south, west = state[2] | card * (seat == 2), state[3] | card * (seat == 3)
        return north, east, south, west, 0, 0, 0, 0, seat if card == _TWO_OF_CLUBS else state[8]

    def _trick(self, table: int) -> tuple[int, int]:
        """The winner's place after the leader, and the points in it."""
        best, winner, cards = table >> 18 & 63, 0, 0
        for place in range(4):
            card = table >> 18 - 6 * place & 63
            is_better = (card & 3 == best & 3) & (card > best)
            best, winner = select(is_better, card, best), select(is_better, place, winner)
            cards |= 1 << card
        return winner, popcount(cards & _HEARTS) + 13 * (cards & _QUEEN != 0)

    def reward(self, state: State, player: int) -> float:
        own, has_moon = _byte(state[7], player), False
        for seat in range(4):
            has_moon |= _byte(state[7], seat) == _ALL_POINTS
        return float(own if has_moon else _ALL_POINTS - own)

    def observation(self, state: State, player: int) -> State:
        """The state with only the player's cards, those played, and the one that must lead."""
        north, east, south, west, played, table, lacks, points, turn = state
        is_dealt = _undealt(state) == 0
        seen = _hand(state, player) | played | _TWO_OF_CLUBS * is_dealt
        hands = north & seen, east & seen, south & seen, west & seen
        return hands + (played, table, lacks, points, turn * is_dealt)

    def determinise(self, state: State, player: int, rng: mcts.Rng) -> State:
        known = self.observation(state, player)
        unseen, lacks = _undealt(known), state[6]
        a, b, c = player + 1 & 3, player + 2 & 3, player + 3 & 3
        possible = (
            _possible(unseen, lacks, a),
            _possible(unseen, lacks, b),
            _possible(unseen, lacks, c),
        )
        sizes = _size(state, unseen, a), _size(state, unseen, b), _size(state, unseen, c)
        drawn = (0,) + dealt(possible, sizes, rng)
        north, east = known[0] | drawn[-player & 3], known[1] | drawn[1 - player & 3]
        south, west = known[2] | drawn[2 - player & 3], known[3] | drawn[3 - player & 3]
        leader = (east & _TWO_OF_CLUBS) + 2 * (south & _TWO_OF_CLUBS) + 3 * (west & _TWO_OF_CLUBS)
        return (north, east, south, west) + known[4:8] + (known[8] if known[4] else leader,)

    def features(self, state: State) -> np.ndarray:
        """What the mover knows, by card: their hand, this trick, and what each seat has played.

        The seats start with the mover's.
        """
        played, turn, cards = state[4], state[8], np.zeros(6 * 52, np.float32)
        mark(cards, _hand(state, turn) & ~played)
        for back in range(popcount(played) & 3):
            cards[52 + (state[5] >> 6 * back & 63)] = 1
        for place in range(4):
            mark(cards, _hand(state, turn + place & 3) & played, 52 * (2 + place))
        return cards.reshape(6, 52)

    def deal(self, state: State) -> list[int]:
        """Moves of chance that lead to this state."""
        return [card for each in zip(*map(mcts.bit_moves, state[:4])) for card in each]

    def move_name(self, state: State, move: int) -> str:
        return _RANKS[move >> 2] + _SUITS[move & 3]

    def render(self, state: State) -> str:
        played, table, _, points, _ = state[4:]
        count = popcount(played)
        latest = [table >> 6 * back & 63 for back in reversed(range(min(count, 4 + count % 4)))]
        tricks = latest[: len(latest) - count % 4], latest[len(latest) - count % 4 :]
        lines = ["          points  last trick  this trick  hand"]
        for seat, hand in enumerate(state[:4]):
            last, this = (
                "".join(self.move_name(state, card) for card in trick if hand >> card & 1)
                for trick in tricks
            )
            held = sorted(mcts.bit_moves(hand & ~played), key=lambda card: card & 3)
            names = " ".join(self.move_name(state, card) for card in held)
            lines.append(
                f"player {seat}  {_byte(points, seat):<8}{last:<12}{this:<12}{names}".rstrip()
            )
        return "\n".join(lines)

    def render_observation(self, observation: State) -> str:
        return self.render(observation)


def _possible(unseen: int, lacks: int, seat: int) -> int:
    return unseen & ~int(_CARDS_OF_KINDS[_byte(lacks, seat)])


def _size(state: State, unseen: int, seat: int) -> int:
    return popcount(_hand(state, seat) & unseen)
