"""Generates small rule sets, slips included, and compares them compiled and plain.

Usage: python -m scripts.random_rules [BATCHES] [FIRST_SEED]

Compiled code must give Python's answer, or stop with an error that names a line of the rules.
"""

import collections
import math
import random
import sys
import traceback
import warnings
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import typer

from mcts.compile.kernels import bind
from mcts.compile.layouts import FLOAT, INT
from mcts.compile.sources import remember_source
from mcts.errors import InputError

PROGRAMS_IN_A_BATCH = 12
_FILE = "generated_rules.py"
_EDGES = (0, 1, -1, 2, 3, 5, 7, 8, 63, 64, 100, 127, -128, 255, 2**31, 2**53 + 1, 2**62, 2**63 - 1)
_REALS = (0.0, 0.5, -1.5, 3.0, 1e19, 1e308)
_HEAD = """
import math
from typing import NamedTuple
import numpy as np
import mcts
from mcts import bits

SMALL = np.array([0, 1, -1, 100, 127, -128], np.int8)
BYTES = np.array([0, 1, 2, 200, 255, 7], np.uint8)
WORDS = np.array([0, 1, 5, 2**63, 2**64 - 1, 2**40], np.uint64)
GRID = np.arange(12).reshape(3, 4)[:, ::2]
STEPS = [1, -2, 3, 2**62]

def tripled(value):
    return value * 3

def cell(index):
    return SMALL[index] + 1

@mcts.compiled
class Rules(NamedTuple):
"""
_WHOLE = """
    (I + I); (I - I); (I * I); (I // I); (I % I); (I & I); (I | I); (I ^ I); (I << S); (I >> S)
    (-I); (~I); abs(I); min(I, I); max(I, I); (I ** (I % 5)); int(F); round(F); math.floor(F)
    SMALL[K]; BYTES[K]; cell(K); int(SMALL[K]); int(WORDS[K]); GRID.flat[K]; GRID[K, K]; STEPS[K]
    (I, I, I)[K]; [I, I][K]; sum([I, I]); divmod(I, I)[1]; tripled(I); (I if B else I); int(B)
    (B + B); (I & 0xFFFFFFFFFFFFFFFF); int((WORDS[K] ^ WORDS[K]) >> 1)
    int(WORDS[K] * WORDS[K] & 255); int(WORDS[K] + np.uint64(I) >> 3)
    int((SMALL * (I % 3))[K]); np.int8(I); bits.popcount(I); bits.wrapping_multiply(I, I)
    bits.shift_left(I, I); bits.shift_right(I, I); len(range(I % 9)); row[K]
"""
_REAL = """
    (F + F); (F - F); (F * F); (F / F); (I / I); (F + I); (F // F); (F % F); (F ** 2); (abs(F) ** F)
    math.sqrt(F); math.log(F); math.exp(F); float(I); (F if B else F); abs(F); min(F, F)
"""
_TRUTH = """
    (I < I); (I == I); (F <= F); (I == F); (I > F); (not B); (B and B); (B or B); (B & B)
    (WORDS[K] > I); (I in (I, I))
"""
_FORMS = {
    kind: [form.strip() for line in text.strip().splitlines() for form in line.split(";")]
    for kind, text in {"I": _WHOLE, "F": _REAL, "B": _TRUTH}.items()
}
_FORMS |= {"K": ["(I % 6)", "(I % 3)", "(I % 9 - 2)"], "S": ["(I % 70)", "(I % 7 - 1)"]}
_STATEMENTS = (
    "t = I",
    "t += I",
    "row[K] = I",
    "if B: t = I",
    "if B: u = I\n        if B: t += u",
    "for _ in range(I % 4): t = I",
)


def _filled(form: str, rng: random.Random, depth: int) -> str:
    def part(kind: str) -> str:
        if kind in "KS" or (depth > 0 and rng.random() < 0.75) or (kind == "B" and depth >= 0):
            return _filled(rng.choice(_FORMS[kind]), rng, depth - 1)
        leaves = {
            "I": ("a", "b", "t", f"N{rng.randrange(len(_EDGES))}"),
            "F": ("x", "x", "0.5", "2.0"),
        }
        return rng.choice(leaves.get(kind, ("(a < b)",)))

    padded = f" {form} "
    is_slot = [
        padded[i] in _FORMS and not (padded[i - 1].isalnum() or padded[i + 1].isalnum())
        for i in range(1, len(padded) - 1)
    ]
    return "".join(part(each) if slot else each for each, slot in zip(form, is_slot))


def source_of(seed: int) -> str:
    rng, lines = random.Random(seed), [*(f"N{i} = {n}" for i, n in enumerate(_EDGES)), _HEAD]
    for number in range(PROGRAMS_IN_A_BATCH):
        body = [_filled(rng.choice(_STATEMENTS), rng, 1) for _ in range(rng.randrange(3))]
        result = _filled("return int(I), float(F)", rng, 2)
        lines += [
            f"    def rule{number}(self, a, b, x):",
            "        t, row = 1, np.zeros(4, np.int16)",
        ]
        lines += [f"        {line}" for line in (*body, result)]
    lines += ["    def answer(self, which, a, b, x):"]
    lines += [
        f"        if which == {number}: return self.rule{number}(a, b, x)"
        for number in range(PROGRAMS_IN_A_BATCH)
    ]
    return "\n".join([*lines, "        return 0, 0.0", ""])


def _ask(rules: Any, which: int, a: int, b: int, x: float) -> tuple[int, float]:
    return rules.answer(which, a, b, x)


def _outcome(function: Any, *arguments: Any) -> tuple[Any, int | None]:
    """The answer; or the error, and the line of the rules that it names."""
    try:
        return function(*arguments), None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        return error, next((each.lineno for each in frames[::-1] if each.filename == _FILE), 0)


def compare(seed: int, inputs: int = 60) -> Iterator[str]:
    """For each program and input: "equal", "both stop", "compiled stops", or what went wrong.

    A batch that does not compile is "refused", once.
    """
    source, space, rng = source_of(seed), {"__name__": "generated_rules"}, random.Random(seed)
    remember_source(_FILE, source)  # so that it is rewritten, as a file is
    exec(compile(source, _FILE, "exec"), space)
    rules: Any = space["Rules"]()  # type: ignore[operator]
    try:
        native = bind(_ask, rules, INT, INT, INT, FLOAT)
    except InputError as error:
        yield "refused" if str(error).startswith(f"{_FILE}, line") else f"seed {seed}: {error}"
        return
    for which in range(PROGRAMS_IN_A_BATCH):
        for _ in range(inputs):
            wholes = [rng.choice(_EDGES[: rng.choice((8, 99))]) * rng.choice((1, -1)) for _ in "ab"]
            arguments = (which, *wholes, rng.choice(_REALS))
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                plain, plain_line = _outcome(rules.answer, *arguments)
            found, line = _outcome(native, *arguments)
            if line:
                yield "compiled stops" if plain_line is None else "both stop"
            elif line is plain_line is None and _are_same(found, plain):
                yield "equal"
            else:
                yield f"seed {seed}, inputs {arguments}: {found!r}, but {plain!r} in Python"


def _are_same(found: tuple[int, float], plain: tuple[int, float]) -> bool:
    is_nan = math.isnan(found[1]) and math.isnan(plain[1])
    return found[0] == plain[0] and (found[1] == plain[1] or is_nan)


def main(
    batches: Annotated[int, typer.Argument(min=1)] = 100,
    first: Annotated[int, typer.Argument()] = 0,
) -> None:
    counts: collections.Counter[str] = collections.Counter()
    for seed in range(first, first + batches):
        for outcome in compare(seed):
            counts["differ" if outcome.startswith("seed") else outcome] += 1
            if outcome.startswith("seed"):
                print(outcome, flush=True)
    print(f"{(batches - counts['refused']) * PROGRAMS_IN_A_BATCH:,} programs ran: {dict(counts)}")
    sys.exit(counts["differ"] > 0)


if __name__ == "__main__":
    typer.run(main)
