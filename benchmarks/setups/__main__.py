"""Compare Mouse's exit code with the project's own command's, on small projects of many set-ups."""

import argparse
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.options import benchmark_main
from benchmarks.setups import all_setups
from benchmarks.setups.comparison import Problem, compare
from benchmarks.setups.model import Setup
from benchmarks.workspace import default_work_folder


def check(setup: Setup) -> list[Problem]:
    with tempfile.TemporaryDirectory(prefix="mouse-setup-", ignore_cleanup_errors=True) as folder:
        problems = list(compare(setup, Path(folder), default_work_folder() / "bytecode"))
    lines = [f"  {problem.kind}: {problem.detail}" for problem in problems]
    print(f"{'WRONG' if problems else 'ok'}  {setup.runner}: {setup.name}", *lines, sep="\n")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.setups", description=__doc__)
    parser.add_argument("names", nargs="*", help="a runner, or a part of a set-up's name")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="set-ups at a time")
    options = parser.parse_args()
    setups = [
        setup
        for setup in all_setups()
        if any(name == setup.runner or name in setup.name for name in options.names or [""])
    ]
    with ThreadPoolExecutor(options.jobs) as pool:
        problems = Counter(problem.kind for found in pool.map(check, setups) for problem in found)
    runners = Counter(setup.runner for setup in setups)
    steps = [step.passes for setup in setups for step in setup.steps]
    print(", ".join(f"{runner} {count}" for runner, count in runners.most_common()))
    print(f"{len(setups)} set-ups, {len(steps)} states, {steps.count(False)} of them failing")
    print(", ".join(f"{kind}: {count}" for kind, count in problems.items()) or "no disagreement")
    sys.exit(bool(problems))


benchmark_main(main)
