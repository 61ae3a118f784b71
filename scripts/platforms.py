"""Checks that one seed gives the same games under other Pythons as under this one.

Name each by the command that starts it, such as one for Windows under Wine or for ARM under QEMU.
The project must be installed in each.
"""

import argparse
import hashlib
import json
import platform
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mcts

CASES = [
    ("kalah", "uct"),
    ("kalah", "thompson"),
    ("kalah", "maximin-ts:playout=mast"),
    ("kalah", "expert"),
    ("connect-four", "gumbel:transpositions=true"),
    ("hex:size=5", "grave:threads=2"),
    ("pig:target=20", "kl-ucb"),
    ("kuhn-poker", "uct"),
    ("connect_four.py", "uct:solver=true"),
]
_ORDINARY = Path(__file__).parent / "examples" / "ordinary"
_PREFIX = "outcome "


def outcome(name: str, spec: str, folder: Path) -> str:
    """A digest of the moves of a match, and of the values that the searches gave them."""
    if name.endswith(".py"):
        source = (_ORDINARY / name).read_text(encoding="utf-8")
        (folder / name).write_text(f"{source}\nimport mcts\nmcts.compiled(Game)", encoding="utf-8")
        name = f"{folder / name}::Game"
    game, agent = mcts.load_game(name), f"{spec}{',' if ':' in spec else ':'}iterations=200"
    played = mcts.match(game, agent, agent, 16, seed=1, workers=1, progress=False).records
    found = [[each["moves"], each["values"]] for each in sorted(played, key=lambda r: r["number"])]
    return hashlib.sha256(json.dumps(found).encode()).hexdigest()[:12]


def outcomes_under(python: str) -> list[str]:
    done = subprocess.run([python, __file__, "--print"], capture_output=True, text=True)
    lines = [line.strip() for line in done.stdout.splitlines() if line.startswith(_PREFIX)]
    if done.returncode or len(lines) != len(CASES) + 1:
        sys.exit(f"{python} failed:\n{done.stdout}{done.stderr}")
    return [line.removeprefix(_PREFIX) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*")
    parser.add_argument("--print", action="store_true", help="only print this Python's outcomes")
    given = parser.parse_args()
    if missing := [each for each in given.pythons if not shutil.which(each)]:
        parser.error(f"no such command: {', '.join(missing)}")
    if given.print:
        print(f"{_PREFIX}{sys.platform} {platform.machine()}")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, spec in CASES:
                print(_PREFIX + outcome(name, spec, Path(folder)), flush=True)
        return
    with ThreadPoolExecutor() as threads:
        header, *rows = zip(*threads.map(outcomes_under, [sys.executable, *given.pythons]))
    print(f"| Game | Agent | {' | '.join(header)} |\n{'| --- ' * (len(header) + 2)}|")
    for case, row in zip(CASES, rows):
        print(f"| {' | '.join(case + row)} |")
    if any(len(set(row)) > 1 for row in rows):
        sys.exit("The outcomes differ.")


if __name__ == "__main__":
    main()
