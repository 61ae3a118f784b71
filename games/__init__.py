"""The built-in games: pure rules, one file each."""

# ruff: noqa: F401
from typing import TYPE_CHECKING

from mcts.exports import lazy_exports

if TYPE_CHECKING:
    from games.bandit import Bandit
    from games.connect_four import ConnectFour
    from games.hex import Hex
    from games.kalah import Kalah
    from games.maximin import Maximin
    from games.openspiel import OpenSpiel
    from games.othello import Othello
    from games.pig import Pig
    from games.tic_tac_toe import TicTacToe

__all__, __getattr__ = lazy_exports(__name__)
