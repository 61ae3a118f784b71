"""UCT on Kalah(6,4) as one writes it without a framework, all in Python."""

import math
import random

Board = list[int]  # each player's six pits and then their store


def legal_moves(board: Board, player: int) -> list[int]:
    if not any(board[7 - 7 * player : 13 - 7 * player]):
        return []
    return [pit for pit in range(7 * player, 7 * player + 6) if board[pit]]


def sow(board: Board, player: int, pit: int) -> int:
    """Changes the board, and returns who moves next."""
    store, skipped = 6 + 7 * player, 13 - 7 * player
    seeds, board[pit] = board[pit], 0
    while seeds:
        pit = (pit + 1) % 14
        if pit != skipped:
            board[pit] += 1
            seeds -= 1
    if pit == store:
        return player
    if store - 6 <= pit < store and board[pit] == 1 and board[12 - pit]:
        board[store] += 1 + board[12 - pit]
        board[pit] = board[12 - pit] = 0
    return 1 - player


class Node:
    __slots__ = ("children", "move", "mover", "total", "untried", "visits")

    def __init__(self, move: int, mover: int, untried: list[int]) -> None:
        self.move, self.mover, self.untried = move, mover, untried
        self.children: list[Node] = []
        self.total, self.visits = 0.0, 0


def best_child(node: Node) -> Node:
    log_visits = math.log(node.visits)
    return max(node.children, key=lambda c: c.total / c.visits + math.sqrt(log_visits / c.visits))


def search(iterations: int, seed: int) -> Node:
    rng, start = random.Random(seed), ([4] * 6 + [0]) * 2
    root = Node(0, 0, legal_moves(start, 0))
    for _ in range(iterations):
        node, board, player, path = root, start[:], 0, [root]
        while node.children and not node.untried:
            node = best_child(node)
            player = sow(board, player, node.move)
            path.append(node)
        if node.untried:
            move, mover = node.untried.pop(rng.randrange(len(node.untried))), player
            player = sow(board, player, move)
            node.children.append(Node(move, mover, legal_moves(board, player)))
            path.append(node.children[-1])
        while moves := legal_moves(board, player):
            player = sow(board, player, rng.choice(moves))
        first = sum(board[:7])
        reward = 1.0 if first > 24 else 0.5 if first == 24 else 0.0
        for node in path:
            node.visits += 1
            node.total += 1 - reward if node.mover else reward
    return root
