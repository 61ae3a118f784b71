"""Trees that are written by hand. Parts run on them in Python, so nothing is compiled."""

import mcts
from mcts.search.descent import Descent
from mcts.search.interpreted.stand_ins import LiveLane
from mcts.search.merging import merged
from mcts.search.workspace import Workspace


class Script:
    """A node is a dict of its fields, with `mean`, `player` and `children` if it likes."""

    def __init__(self, spec, root, game="kalah", budget=0):
        self.game = mcts.load_game(game)
        self.settings = mcts.load_agent(spec).settings(self.game)
        self.space = Workspace(self.settings, self.game, 1, 1, 100)
        self.search, self.tree = self.space.searches[0], self.space.trees[0]
        self.root = self.plant(0, root)
        self.search.plan[0] = budget
        self.lane = LiveLane(self.search, 0, self.space.trees)
        self.lane.row.stream = mcts.Rng.from_seed(1).row.stream
        self.rng = self.lane.rng

    def plant(self, number, root):
        tree = self.space.trees[number]
        tree.stored.reset()
        self._fill(tree.root, root)
        return tree.root

    def merged(self):
        return merged(self.space.readout, 0)

    def _fill(self, node, given):
        given = dict(given)
        children, player = given.pop("children", ()), given.pop("player", 0)
        given["total"] = given.pop("mean", 0) * given.get("visits", 0)
        for name, value in given.items():
            setattr(node.row, name, value)
        if children:
            first = node.tree.allocate(len(children) + node.tree.shape.table_slots)
            node.adopt(first, len(children), player)
        for move, child in enumerate(children):
            self._fill(node.tree.node(first + move, 0), {"move": move} | child)

    def descent(self, *moves, rewards=(0.5, 0.5), state=None):
        """One that has come down by these moves."""
        node, mover = self.root, self.root.player
        self.lane.path[0].mover, self.lane.row.depth = mover, len(moves)
        for depth, move in enumerate(moves, 1):
            mover = mover if node.player == mcts.CHANCE else node.player
            node = node.children[move]
            self.lane.path[depth].slot, self.lane.path[depth].mover = node.slot, mover
        self.lane.row.rewards[: len(rewards)] = rewards
        return Descent(self.lane, self.game.initial_state() if state is None else state)

    def back_up(self, *moves, **options):
        self.lane.row.is_backing_up = 1
        self.search.hooks.after_backup.after_backup(self.descent(*moves, **options))

    def choice(self):
        return self.settings.policy.choose(self.root, self.rng).move
