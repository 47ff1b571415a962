"""Mouse's classes for failures whose class is known, beside two baselines; and triage's cost."""

import json
import re
import shutil
import subprocess
from collections import Counter
from functools import partial
from statistics import median
from typing import Any

from benchmarks.commands import BenchmarkError, progress, run
from benchmarks.corpus import CLASSES, Case, cases
from benchmarks.driver import MouseDriver
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import table, timed
from benchmarks.workspace import Copy, Workspace

_REAL, _FLAKY, _ENVIRONMENT = CLASSES.values()
_WORDINGS = (
    (
        _ENVIRONMENT,
        r"refused|ModuleNotFound|ImportError|already in use|denied|no space|memory"
        r"|not found|no such file",
    ),
    (_FLAKY, r"time.?out|timed out|race|flaky|intermittent|random|broken pipe|reset|changed size"),
)
_BROKEN_TESTS = 500
_REPEATS = 3


def main() -> None:
    options = common_options("triage", __doc__, projects=None).parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse("triage")
    project = Project(name="triage", version="corpus", previous_version="", package_directory=".")
    copy = workspace.empty_copy(project)
    mouse = MouseDriver(commands, copy)
    corpus = cases()
    answers: dict[str, dict[str, str]] = {"Mouse": {}, "retry twice": {}, "message patterns": {}}
    patterns = Counter[bool]()
    for case in corpus:
        report = _ask_mouse(mouse, case)
        failure = report["failures"][0]
        answers["Mouse"][case.name] = failure["classification"]
        answers["retry twice"][case.name] = _by_retrying(copy, case, failure["test_id"])
        answers["message patterns"][case.name] = _by_wording(failure["error_message"])
        found = [flaky["pattern"] for flaky in report["flaky_candidates"]]
        if case.pattern:
            patterns[found == [case.pattern]] += 1
        progress(f"{case.name}: {case.classification} -> {failure['classification']} {found}")
    print(f"{len(corpus)} failures, {sum(case.misleading for case in corpus)} worded to mislead")
    for method, given in answers.items():
        print(f"\n{_confusion(method, corpus, given)}")
    print(f"\nMouse named the pattern of {patterns[True]} of {patterns.total()} flaky tests")
    triage_s, cold_s = _mass_failure(mouse)
    print(
        f"{_BROKEN_TESTS} failures with one cause: triage takes {triage_s:.2f} s,"
        f" {triage_s / cold_s:.2f} cold runs of {cold_s:.2f} s"
    )
    if options.json:
        options.json.write_text(json.dumps(answers, indent=1) + "\n")


def _start_afresh(mouse: MouseDriver) -> None:
    """With no history; only the bytecode of installed packages is kept."""
    shutil.rmtree(mouse.copy.root)
    for store in mouse.state.glob("mouse/*/*.db*"):
        store.unlink()
    for compiled in mouse.state.glob("mouse/*/bytecode"):
        shutil.rmtree(f"{compiled}{mouse.copy.root}", ignore_errors=True)


def _ask_mouse(mouse: MouseDriver, case: Case) -> Any:
    _start_afresh(mouse)
    limit = [f"--timeout={case.timeout}"] if case.timeout else []
    with case.laid_out(mouse.copy.root):
        if case.before:
            mouse.mouse("run", "--all")
        case.break_it(mouse.copy.root)
        report = json.loads(mouse.mouse("run", "--all", "--json", *limit, exit_codes=(0, 1)))
    if len(report["failures"]) != 1:
        raise BenchmarkError(f"{case.name} should have exactly one failure")
    return report


def _by_retrying(copy: Copy, case: Case, test_id: str) -> str:
    """Run the suite, then the failed test twice more; what passes is flaky."""

    def passes(*tests: str) -> bool:
        command = [str(copy.python), "-B", "-m", "pytest", "-p", "no:cacheprovider", *tests]
        try:
            done = subprocess.run(
                command,
                cwd=copy.root,
                env=copy.environment(),
                capture_output=True,
                timeout=case.timeout,
            )
        except subprocess.TimeoutExpired:
            return False
        return done.returncode == 0

    with case.laid_out(copy.root):
        case.break_it(copy.root)
        passes()
        return _FLAKY if passes(test_id) or passes(test_id) else _REAL


def _by_wording(message: str) -> str:
    return next((name for name, words in _WORDINGS if re.search(words, message, re.I)), _REAL)


def _confusion(method: str, corpus: list[Case], given: dict[str, str]) -> str:
    counts = Counter((case.classification, given[case.name]) for case in corpus)
    right = sum(counts[name, name] for name in CLASSES.values())
    rows = [(f"{method}: {right / len(corpus):.0%} right", *(f"called {word}" for word in CLASSES))]
    for word, truth in CLASSES.items():
        rows.append((word, *(str(counts[truth, called]) for called in CLASSES.values())))
    return table(rows)


def _mass_failure(mouse: MouseDriver) -> tuple[float, float]:
    """What triage adds to a run, and a plain run of the same tests with no tracebacks."""
    _start_afresh(mouse)
    copy = mouse.copy
    copy.root.mkdir()
    tests = "".join(f"def test_{n}(): assert lib.double({n}) == {2 * n}\n" for n in range(1, 51))
    for number in range(_BROKEN_TESTS // 50):
        (copy.root / f"test_{number}.py").write_text(f"import lib\n{tests}")
    added_s, plain_s = [], []
    for _ in range(_REPEATS):
        took_s = []
        for retries in (0, 2):
            (copy.root / "lib.py").write_text("def double(n):\n    return n * 2\n")
            mouse.mouse("run", "--all")
            (copy.root / "lib.py").write_text("def double(n):\n    return n * 2 + 1\n")
            arguments = ("run", "--all", f"--retries={retries}")
            took_s.append(timed(partial(mouse.mouse, *arguments, exit_codes=(1,))))
        added_s.append(took_s[1] - took_s[0])
        plain_s.append(timed(partial(_plain_pytest, copy)))
    return median(added_s), median(plain_s)


def _plain_pytest(copy: Copy) -> None:
    arguments = ("-m", "pytest", "-q", "--tb=no")
    run(
        copy.python,
        *arguments,
        directory=copy.root,
        environment=copy.environment(),
        exit_codes=(1,),
    )


if __name__ == "__main__":
    benchmark_main(main)
