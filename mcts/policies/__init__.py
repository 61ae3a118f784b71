"""Tree policies, playout policies and final-move rules."""
