"""Each ordinary game against its plain form under every option, with `solve`, and on Dask.

Run it as: .venv/bin/python -m scripts.ordinary_games [GAME...]
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from distributed import LocalCluster

import mcts
from scripts.bench.ordinary import FOLDER, FRESH, KNOWN, write_compiled

SEARCHES = ("uct:iterations=100", "uct:iterations=100,threads=2")
OPTIONS = "uct:iterations=30,solver=true,reuse=true,transpositions=true,playout=mast"
SOLVABLE = {
    "kalah": "pits=3,seeds=2",
    "connect_four": "rows=3,cols=4,connect=3",
    "clobber": "height=3,width=3",
    "dots_and_boxes": "n_rows=1,n_cols=3",
    "breakthrough": "size=3",
    "oware": "houses=2,seeds=1",
    "hex": "size=3",
}


def _games(spec: str, folder: str, **keys: Any) -> list[list[str]]:
    out = tempfile.mkdtemp(dir=folder)
    mcts.match(spec, OPTIONS, "random", games=2, seed=1, out=out, progress=False, **keys)
    lines = Path(out, "games.jsonl").read_text().splitlines()
    return [json.loads(line)["moves"] for line in lines]


def comparisons(name: str, folder: str, scheduler: str) -> Iterator[tuple[str, bool]]:
    native, plain = write_compiled(folder, name), f"{FOLDER / name}.py::Game"
    for agent in SEARCHES:
        one, other = (repr(mcts.analyse(spec, agent, seed=1).moves) for spec in (native, plain))
        yield agent, one == other
    games = _games(plain, folder, workers=1)
    yield f"{OPTIONS} on Dask", games == _games(native, folder, scheduler=scheduler)
    if name in SOLVABLE:
        one, other = (
            repr(mcts.solve(f"{spec}:{SOLVABLE[name]}").moves) for spec in (native, plain)
        )
        yield "solve", one == other


def main() -> None:
    faults = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
    ):
        for name in sys.argv[1:] or KNOWN | FRESH:
            for title, agrees in comparisons(name, folder, cluster.scheduler_address):
                print(f"{name}, {title}: {'the same' if agrees else 'DIFFERENT'}", flush=True)
                faults += not agrees
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
