"""`mouse run --all` on a Dask cluster: eight workers beside one, or two beside `workers = 2`."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import BenchmarkError, clean_environment, progress, run
from benchmarks.dask_cluster import dask_cluster
from benchmarks.options import benchmark_main
from benchmarks.stats import table

_FILES, _TESTS, _WAIT_S = 48, 5, 0.5
_WAITING = f"""import time, pytest

@pytest.mark.parametrize("number", range({_TESTS}))
def test_it(number):
    time.sleep({_WAIT_S})
"""


class Runs:
    """Of one project with one set of variables, and with a state folder of their own."""

    def __init__(self, project: Path, state: Path, **variables: str) -> None:
        self._mouse = sys.executable, "-P", "-m", "mouse", "-C", str(project)
        self._environment = clean_environment() | {"XDG_STATE_HOME": str(state), **variables}
        self._is_remote = "MOUSE_CLUSTER" in variables

    def timed(self) -> float:
        began = time.monotonic()
        report = json.loads(self._ask("run", "--all", "--json", "--retries=0"))
        took_s = time.monotonic() - began
        progress(
            f"{took_s:.1f} s, {report['status']}, {report['summary']['total']} tests {report['warnings']}"
        )
        is_remote = any("of the cluster" in each["why"] for each in report["not_checked"])
        if is_remote != self._is_remote:
            raise BenchmarkError("the tests did not run on the cluster")
        return took_s

    def results(self) -> dict[str, str]:
        return {
            each["test_id"]: each["result"]
            for each in json.loads(self._ask("feed", "--once"))["tests"]
        }

    def _ask(self, *arguments: str) -> str:
        return run(*self._mouse, *arguments, environment=self._environment, exit_codes=(0, 1))


def main() -> None:
    options = _parse_options()
    with tempfile.TemporaryDirectory() as folder:
        if options.project:
            _beside_local_workers(Path(folder), options)
        else:
            _waiting_suite(Path(folder), options)


def _waiting_suite(folder: Path, options: argparse.Namespace) -> None:
    project = folder / "project"
    project.mkdir()
    # The suite has no use for the plug-ins of Mouse's own tests, which share its interpreter.
    (project / "pytest.ini").write_text("[pytest]\naddopts = --disable-plugin-autoload\n")
    for number in range(_FILES):
        (project / f"test_{number}.py").write_text(_WAITING)
    times_s: dict[int, float] = {}
    for workers in (8, 1):
        with dask_cluster(
            folder / "cluster", workers, hidden=project if options.namespaces else None
        ) as address:
            runs = Runs(
                project, folder / "state", MOUSE_CLUSTER=address, MOUSE_PYTHON=sys.executable
            )
            if not times_s:
                runs.timed()  # which sends the files, and compiles pytest on each worker
            times_s[workers] = statistics.median(runs.timed() for _ in range(options.repeats))
    rows = [("workers", "time", "sooner")]
    rows += ((str(n), f"{times_s[n]:.1f} s", f"{times_s[1] / times_s[n]:.1f}") for n in (1, 8))
    print(f"{_FILES * _TESTS} tests that each wait {_WAIT_S} s\n{table(rows)}")


def _beside_local_workers(folder: Path, options: argparse.Namespace) -> None:
    project, setup = Path(options.project[0]).resolve(), options.project[1]
    with dask_cluster(
        folder / "cluster", 2, hidden=project if options.namespaces else None
    ) as address:
        local = Runs(project, folder / "local", MOUSE_WORKERS="2")
        remote = Runs(project, folder / "remote", MOUSE_CLUSTER=address, MOUSE_CLUSTER_SETUP=setup)
        _, *pairs = ((local.timed(), remote.timed()) for _ in range(options.repeats + 1))
    here_s, there_s = map(statistics.median, zip(*pairs, strict=True))
    here, there = local.results(), remote.results()
    differing = sorted({test for test, _ in here.items() ^ there.items()})
    rows = [("tests", "results that differ", "workers = 2", "two on a cluster", "added")]
    rows.append(
        (
            str(len(here)),
            str(len(differing)),
            f"{here_s:.1f} s",
            f"{there_s:.1f} s",
            f"{there_s / here_s - 1:.0%}",
        )
    )
    print(table(rows), *differing[:10], sep="\n")


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument(
        "--project",
        nargs=2,
        metavar=("DIR", "SETUP"),
        help="a project that you have installed, and its `cluster_setup`; default: a suite that waits",
    )
    parser.add_argument(
        "--namespaces",
        action="store_true",
        help="give each worker a network of its own, and hide the project from it; needs root",
    )
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=1, metavar="N")
    return parser.parse_args()


if __name__ == "__main__":
    benchmark_main(main)
