"""The position that an engine has been told of."""

from collections.abc import Sequence

from mcts.errors import InputError, unknown
from mcts.game import (
    Game,
    Move,
    State,
    is_over,
    own_move,
    require_choice,
    reward_range,
    scaled_rewards,
    unscaled,
)
from mcts.game.notation import MoveReader
from mcts.search.result import SearchResult


class ServedGame:
    def __init__(self, game: Game) -> None:
        self._game, self._reader = game, MoveReader(game)
        self._restart()

    def _restart(self) -> None:
        self.state: State = self._game.initial_state()
        self.history: list[Move] = []
        self.names: list[str] = []
        self._fault: str | None = None

    def go_to(self, words: list[str]) -> bool:
        """Follow a `position` command, and say whether it continues the last one.

        Our games have no FEN, so the words after `fen` are read as moves too.
        """
        names = [word for word in words if word not in ("startpos", "fen", "moves")]
        goes_on = self._fault is None and names[: len(self.names)] == self.names
        if not goes_on:
            self._restart()
        for name in names[len(self.names) :]:
            try:
                move = self._reader.move(self.state, name)
            except InputError as error:
                self._fault = f"move {len(self.names) + 1} of the position: {error}"
                raise InputError(self._fault) from None
            self.state = self._game.play(self.state, move)
            self.history.append(move)
            self.names.append(name)
        return goes_on

    def choice(self) -> tuple[int, Sequence[Move]]:
        """Who moves, and their moves."""
        if self._fault:
            raise InputError(self._fault)
        moves = list(require_choice(self._game, self.state))
        return self._game.player(self.state), moves

    def complete(self, result: SearchResult) -> None:
        """Fill in what a simple agent leaves out."""
        result.move = own_move(self._game, self.state, result.move, "the agent")
        result.game, result.state, result.line = (
            self._game,
            self.state,
            result.line or [result.move],
        )

    def rewards(self) -> list[float]:
        """In the game's own units; none before its end."""
        if not is_over(self._game, self.state):
            return []
        return unscaled(scaled_rewards(self._game, self.state), reward_range(self._game))

    def answer(self, question: list[str]) -> str:
        if self._fault:
            raise InputError(self._fault)
        rewards = self.rewards()
        winners = [seat for seat, reward in enumerate(rewards) if reward == max(rewards)]
        answers = {
            "gameover": bool(rewards),
            "p1turn": not rewards and self._game.player(self.state) == 0,
            "result": f"p{winners[0] + 1}win" if len(winners) == 1 else "draw" if rewards else None,
        }
        if (asked := " ".join(question)) not in answers:
            raise unknown("query", asked, answers)
        return str(answers[asked]).lower()
