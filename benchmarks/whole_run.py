"""`mouse run --all` beside the same command run by hand, on a project that you have installed."""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.commands import clean_environment, run
from benchmarks.options import benchmark_main
from benchmarks.stats import Pairing, table, timed
from benchmarks.workspace import Workspace, default_work_folder


def main() -> None:
    options = _parse_options()
    mouse = Workspace(default_work_folder()).install_mouse() / "mouse"
    rows: list[tuple[str, ...]] = [
        ("", "tests", "Mouse", "p95", "by hand", "p95", "ratio", "added")
    ]
    for folder, command in options.project:
        with tempfile.TemporaryDirectory() as state:
            environment = clean_environment() | {"XDG_STATE_HOME": state}
            there = partial(run, directory=Path(folder), environment=environment)
            ours = partial(there, mouse, "-C", ".", "run", "--all", "--json")
            theirs = partial(there, "/bin/sh", "-c", command)
            theirs()  # both start with warm caches
            total = json.loads(ours())["summary"]["total"]
            pairing = Pairing.of([(timed(ours), timed(theirs)) for _ in range(options.repeats)])
        added_ms = (pairing.mouse.median_s - pairing.peer.median_s) * 1000
        rows.append((command, str(total), *pairing.cells(), f"{added_ms:.0f} ms"))
    print(table(rows))


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.whole_run", description=__doc__)
    parser.add_argument(
        "--project",
        nargs=2,
        action="append",
        required=True,
        metavar=("DIR", "COMMAND"),
        help="a project whose tests pass, and the shell command that runs them; may be repeated",
    )
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=5, metavar="N")
    return parser.parse_args()


if __name__ == "__main__":
    benchmark_main(main)
