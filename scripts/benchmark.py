"""Times the framework beside its peers in one run, and prints Markdown tables of ratios.

Run it on an idle machine: scripts/setup test && .venv/bin/python scripts/benchmark.py [SECTION...]
"""

import argparse
import os
import platform

from scripts.bench import commands, hosting, ordinary, parts, searches, stock_numba, users
from scripts.bench.timing import print_table

SECTIONS = {
    "ordinary": ordinary.games,
    "rewrites": ordinary.rewrites,
    "headline": searches.headline,
    "games": searches.games,
    "sizes": searches.sizes,
    "policies": searches.policies,
    "matches": searches.matches,
    "options": searches.options,
    "threads": searches.threads,
    "samples": searches.samples,
    "processors": commands.processors,
    "start": commands.start,
    "compiler": stock_numba.compiler,
    "commands": commands.commands,
    "arena": commands.arena,
    "engines": hosting.engines,
    "reports": hosting.reports,
    "memory": commands.memory,
    "users": users.rules,
    "parts": parts.parts,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--chart", metavar="FILE", help="draw the headline ratios")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in arguments.sections or SECTIONS:
        rows = print_table(name, SECTIONS[name]())
        if name == "headline" and arguments.chart:
            searches.draw_headline(rows, arguments.chart)


if __name__ == "__main__":
    main()
