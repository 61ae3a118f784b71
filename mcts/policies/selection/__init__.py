"""Tree policies and root policies: which child a descent takes."""
