"""A UGI engine that does no work: its moves are those of a game in which 1 is always legal."""

import sys

ANSWERS = {"ugi": "ugiok", "isready": "readyok", "go": "bestmove 1"}

for line in sys.stdin:
    if answer := ANSWERS.get(line.partition(" ")[0].strip()):
        sys.stdout.write(f"{answer}\n")
        sys.stdout.flush()
