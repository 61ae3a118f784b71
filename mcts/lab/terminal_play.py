"""`play`: one game in the terminal, with hints and undo."""

import random
import time
from typing import Any

from rich.console import Console

from mcts.agents.base import Agent
from mcts.agents.human import Command, Human, ask_move
from mcts.agents.loading import load_agent
from mcts.agents.naming import distinct_names
from mcts.checking.ready import ready_game
from mcts.display.tables import board_text, text
from mcts.errors import InputError, require_int
from mcts.game import (
    CHANCE,
    Game,
    Move,
    capped_rewards,
    capped_worth,
    is_over,
    max_plies,
    move_name,
    own_move,
    player_count,
    random_move,
    render,
    reward_range,
    scaled_rewards,
    unscaled,
)
from mcts.game.hiding import disguised, is_hidden, is_public, view
from mcts.game.notation import moves_named
from mcts.game.sampling import rolled
from mcts.search.turns import fair_turn
from mcts.support.seeds import derive_seed, resolve_seed
from mcts.support.terminal import printable

_DEFAULT_AGENT = "expert:iterations=200000,seconds=1"


def play(
    game: Any,
    *agents: Any,
    seat: int = 0,
    moves: str | None = None,
    hints: Any = None,
    seed: int | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Play one game; returns its moves, and its rewards if it was finished.

    With one agent, you take `seat` and it takes the others. With an agent for each seat, `human`
    marks yours. `hints` is the agent that advises you, and `quiet` hides the agents' views.
    """
    game, seed = ready_game(game), resolve_seed(seed)
    players, seats = player_count(game), [load_agent(agent) for agent in agents or [_DEFAULT_AGENT]]
    require_int("seat", seat, 0, players - 1)
    if len(seats) == 1:
        seats = [Human() if each == seat else seats[0] for each in range(players)]
    if len(seats) != players:
        raise InputError(f"name one opponent, or an agent for each of the {players} seats")
    adviser = load_agent(hints or _DEFAULT_AGENT)
    for agent in (*seats, adviser):
        agent.check(game)
    session = _Session(game, seats, adviser, seed, quiet)
    for move in moves_named(game, moves or ""):
        session.make(move)
    return session.run()


class _Session:
    def __init__(
        self, game: Game, seats: list[Agent], adviser: Agent, seed: int, quiet: bool
    ) -> None:
        self.game, self.seats, self.adviser, self.seed, self.quiet = (
            game,
            seats,
            adviser,
            seed,
            quiet,
        )
        self.names = distinct_names(seats)
        self.players = [
            (agent.apart() if any(agent is each for each in seats[:seat]) else agent).player(game)
            for seat, agent in enumerate(seats)
        ]
        people = [seat for seat, agent in enumerate(seats) if agent.is_interactive]
        # With hidden information, the seat whose view is shown. A spectator sees all.
        self.viewer = people[0] if people and is_hidden(game) else None
        self.states = [game.initial_state()]
        self.history: list[Move] = []
        self.console = Console(highlight=False, markup=False, emoji=False)

    def make(self, move: Move) -> None:
        self.history.append(move)
        self.states.append(self.game.play(self.states[-1], move))

    def choose(self, move: Move, seed: int) -> None:
        dice = random.Random(derive_seed(seed, "chance"))
        self.make(rolled(self.game, self.states[-1], move, dice))

    def run(self) -> dict[str, Any]:
        game, rewards = self.game, None
        try:
            self._start_game()
            while not is_over(game, self.states[-1]) and len(self.history) < max_plies(game):
                self._take_turn(self.states[-1], game.player(self.states[-1]))
            self._show_board()
            if is_over(game, self.states[-1]):
                rewards = scaled_rewards(game, self.states[-1])
            self._say(self._verdict(rewards), "bold")
            earned = unscaled(rewards or capped_rewards(game, self.states[-1]), reward_range(game))
            for seat, player in enumerate(self.players):
                if player.follows_games:
                    player.end_game(0, disguised(game, self.states[-1], seat, self.seed), earned)
        except Command:
            pass
        finally:
            for player in self.players:
                player.close()
        names = [move_name(game, state, move) for state, move in zip(self.states, self.history)]
        self._say(f"Moves: {' '.join(names)}\n" * (self.viewer is None) + f"Seed: {self.seed}")
        return {"agents": self.names, "moves": names, "rewards": rewards, "seed": self.seed}

    def _start_game(self) -> None:
        for seat, player in enumerate(self.players):
            player.new_game(0)
            player.start_game(0, seat)

    def _verdict(self, rewards: list[float] | None) -> str:
        if rewards is None:
            worth = capped_worth(len(self.seats), reward_range(self.game) is not None)
            return f"The game reached its length cap. Such games {worth}."
        winners = [seat for seat, reward in enumerate(rewards) if reward == max(rewards)]
        listed = ", ".join(f"{each:g}" for each in unscaled(rewards, reward_range(self.game)))
        if len(rewards) == 1:
            return f"The game is over, with a reward of {listed}."
        names = " and ".join(f"{seat} ({self.names[seat]})" for seat in winners)
        said = f"Player {names} wins." if len(winners) == 1 else f"Players {names} share the win."
        said = "The game is a draw." if len(winners) == len(rewards) else said
        return f"{said} Rewards: {listed}."

    def _say(self, words: str, style: str = "") -> None:
        self.console.print(text(printable(words), style), soft_wrap=True)

    def _show_board(self) -> None:
        game, state = self.game, self.states[-1]
        board = render(game, state) if self.viewer is None else view(game, state, self.viewer)
        self.console.print()
        self.console.print(board_text(printable(board)), soft_wrap=True)

    def _take_turn(self, state: Any, seat: int) -> None:
        seed = derive_seed(self.seed, len(self.history))
        if seat == CHANCE:
            move = random_move(self.game, state, random.Random(seed))
            if self.viewer is None:
                self._say(f"Chance: {move_name(self.game, state, move)}")
            self.make(move)
            return
        if self.viewer is not None and self.seats[seat].is_interactive:
            self.viewer = seat
        if self.viewer in (None, seat):
            self._show_board()
        if self.seats[seat].is_interactive:
            self._ask(state, seat, seed)
            return
        player, started = self.players[seat], time.perf_counter()
        result = player.result(fair_turn(self.game, state, seed, self.history))
        result.move = own_move(self.game, state, result.move, self.names[seat])
        result.game, result.state, result.seed = self.game, state, None
        result.seconds = time.perf_counter() - started
        is_seen = self.viewer is None or is_public(self.game, state)
        deed = f"plays {result.name(result.move)}" if is_seen else "has moved"
        self._say(f"Player {seat} ({self.names[seat]}) {deed}", "bold")
        if result.moves and not self.quiet and self.viewer is None:
            self.console.print(result)
        self.choose(result.move, seed)

    def _ask(self, state: Any, seat: int, seed: int) -> None:
        game: Any = self.game
        name = f" ({game.seat_names[seat]})" if getattr(game, "is_renamed", False) else ""
        self._say(f"You are player {seat}{name}.")
        while True:
            try:
                self.choose(ask_move(self.game, state, ("hint", "undo", "quit")), seed)
                return
            except Command as command:
                if str(command) == "quit":
                    raise
                if str(command) == "hint":
                    self._say("Hint", "bold")
                    turn = fair_turn(self.game, state, seed, self.history)
                    self.console.print(self.adviser.search_turn(self.game, turn))
                elif self._undo():
                    return

    def _undo(self) -> bool:
        """Go back to a person's last choice."""
        seats = [self.game.player(state) for state in self.states[:-1]]
        own = [
            ply
            for ply, seat in enumerate(seats)
            if seat != CHANCE and self.seats[seat].is_interactive
        ]
        if not own:
            self._say("There is no move of yours to undo.")
            return False
        del self.states[own[-1] + 1 :], self.history[own[-1] :]
        self._start_game()
        return True
