"""What Mouse adds to trivial tests: a whole run's CPU, and a save that needs one test of many."""

import json
import resource
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from benchmarks.commands import BenchmarkError, progress, run
from benchmarks.driver import MouseDriver
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import Pairing, table, timed
from benchmarks.workspace import Copy, Workspace

_TESTS_A_FILE = 100
_APP = "def common(number):\n    return number\n\n\ndef rare():\n    return {} > 0\n"
_RARE_TEST = "tests/test_rare.py"


def main() -> None:
    parser = common_options("fixed_costs", __doc__, projects=None)
    option = parser.add_argument
    option("--repeats", type=int, default=5, metavar="N", help="default: 5")
    option("--tests", type=int, default=10_000, metavar="N", help="in the whole run; 0 skips it")
    option("--reused", type=int, default=3000, metavar="N", help="for the save; 0 skips it")
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse()
    pairings = {}
    for name, size, measure in (
        ("CPU of a run of {:,} tests", options.tests, _whole_runs),
        ("save to a pass, {:,} results reused", options.reused, _saves),
    ):
        if size:
            mouse = MouseDriver(commands, _generated(workspace, size))
            pairings[name.format(size)] = Pairing.of(list(measure(mouse, options.repeats)))
    header = ("", "Mouse", "p95", "pytest", "p95", "ratio")
    print(table([header, *((name, *pairing.cells()) for name, pairing in pairings.items())]))
    if options.json:
        results = {name: asdict(pairing) for name, pairing in pairings.items()}
        options.json.write_text(json.dumps(results, indent=1) + "\n")


def _generated(workspace: Workspace, tests: int) -> Copy:
    project = Project(
        name="trivial", version="1", previous_version="", package_directory=".", large=True
    )
    copy = workspace.empty_copy(project)
    files = {
        ".gitignore": "__pycache__/\n.pytest_cache/\n",
        "pytest.ini": "[pytest]\ntestpaths = tests\npythonpath = .\n",
        "app.py": _APP.format(1),
        _RARE_TEST: "import app\n\n\ndef test_rare():\n    assert app.rare()\n",
    }
    for first in range(0, tests, _TESTS_A_FILE):
        files[f"tests/test_{first}.py"] = "import app\n" + "".join(
            f"\n\ndef test_{n}():\n    assert app.common({n}) == {n}\n"
            for n in range(first, min(tests, first + _TESTS_A_FILE))
        )
    (copy.root / "tests").mkdir()
    for path, text in files.items():
        (copy.root / path).write_text(text)
    copy.git("init", "-q")
    return copy


def _pytest(copy: Copy, *files: str | Path) -> Callable[[], object]:
    command = (copy.python, "-m", "pytest", *files)
    return partial(run, *command, directory=copy.root, environment=copy.environment())


def _processor_s(action: Callable[[], object]) -> float:
    """Of the processes that it starts, and of theirs."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _whole_runs(mouse: MouseDriver, repeats: int) -> Iterator[tuple[float, float]]:
    progress("whole runs")
    shutil.rmtree(mouse.state, ignore_errors=True)
    ours, theirs = partial(mouse.mouse, "run", "--all"), _pytest(mouse.copy)
    for compile_bytecode in (ours, theirs):
        compile_bytecode()
    for _ in range(repeats):
        yield _processor_s(ours), _processor_s(theirs)


def _saves(mouse: MouseDriver, repeats: int) -> Iterator[tuple[float, float]]:
    """Beside pytest on the one test file, which is little but its start-up."""
    theirs = _pytest(mouse.copy, _RARE_TEST)
    theirs()
    with mouse:
        for number in range(repeats):
            (mouse.copy.root / "app.py").write_text(_APP.format(number + 2))
            waited_s = timed(partial(mouse.mouse, "wait"))
            if mouse.last_result()["files_tested"] != [_RARE_TEST]:
                raise BenchmarkError("Mouse ran more than the one test that the edit affects")
            mouse.wait_until_idle()
            yield waited_s, timed(theirs)


if __name__ == "__main__":
    benchmark_main(main)
