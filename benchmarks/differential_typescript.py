"""No false green for Vitest and Jest: each settled verdict beside the runner's own full run."""

import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from benchmarks.commands import clean_environment, progress, run
from benchmarks.driver import MouseDriver
from benchmarks.edits import Contents, Overlay
from benchmarks.node_projects import PACKAGES
from benchmarks.node_scenarios import Step, in_functions, scenarios
from benchmarks.node_web import LOADS, Web
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import Project
from benchmarks.stats import table
from benchmarks.workspace import Copy, Workspace

_WHOLE_RUN = {
    "vitest": ("run", "--no-cache", "--update=none", "--reporter=json"),
    "jest": ("--ci", "--json"),
}


class Answer(NamedTuple):
    failures: Counter[str]  # by file; one that does not load counts once
    passed: int
    test_files: set[str]
    loads: set[tuple[str, ...]]  # a test file, and a module that said it was loaded for it


@dataclass(frozen=True, kw_only=True)
class Check:
    kind: str
    files: list[str]
    breaks: bool
    missed: list[str]
    false: list[str]
    counts_agree: bool
    # Where one module was modified: the test files that ran, and those of them that load it.
    selected: int
    loading: int
    loaders: int  # all those that load it

    @property
    def spared(self) -> int:
        return self.loaders - self.loading if self.selected else 0

    @property
    def is_right(self) -> bool:
        return not (self.missed or self.false) and self.counts_agree


def main() -> None:
    parser = common_options("differential_typescript", __doc__, projects=None)
    option = parser.add_argument
    option("--runners", nargs="+", choices=PACKAGES, default=list(PACKAGES), help="default: both")
    option("--edits", type=int, default=65, metavar="N", help="for each runner (default: 65)")
    option("--in-functions", action="store_true", help="only the edits inside functions")
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse(f"web-{'-'.join(options.runners)}")
    results: dict[str, list[Check]] = {}
    for runner in options.runners:
        project = Project(name=runner, version="web", previous_version="", package_directory="src")
        web = Web(runner, options.seed)
        with workspace.reserve(project, "differential"):
            folder = workspace.folder / project.release
            ours, theirs = (_written(web, Copy(project, folder / n)) for n in ("mouse", "oracle"))
            mouse = MouseDriver(commands, ours)
            del mouse.environment["MOUSE_PYTHON"]
            mouse.environment["MOUSE_RETRIES"] = "0"  # triage has a benchmark of its own
            with mouse:
                played = in_functions(web) if options.in_functions else scenarios(web, options.seed)
                results[runner] = list(_checks(mouse, theirs, islice(played, options.edits)))
    if options.json:
        as_json = {name: list(map(asdict, checks)) for name, checks in results.items()}
        options.json.write_text(json.dumps(as_json, indent=1) + "\n")
    print(_summary(results))
    sys.exit(not all(check.is_right for checks in results.values() for check in checks))


def _written(web: Web, copy: Copy) -> Copy:
    for folder in ("src", "test", "packages"):
        shutil.rmtree(copy.root / folder, ignore_errors=True)
    for path, text in web.files.items():
        (copy.root / path).parent.mkdir(parents=True, exist_ok=True)
        (copy.root / path).write_text(text)
    progress(f"{copy.project.name}: installing packages")
    run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", directory=copy.root)
    return copy


def _answer(copy: Copy, contents: Contents) -> Answer:
    root, runner = copy.root, copy.project.name
    output, loads = copy.folder / "answer.json", copy.folder / "loads"
    output.unlink(missing_ok=True)
    loads.write_text("")
    with Overlay(root) as overlay:
        overlay.move_to(contents)
        command = (f"node_modules/.bin/{runner}", *_WHOLE_RUN[runner], f"--outputFile={output}")
        environment = clean_environment() | {LOADS: str(loads)}
        run(*command, directory=root, environment=environment, exit_codes=(0, 1))
    report = json.loads(output.read_text())
    failures: Counter[str] = Counter()
    for file in report["testResults"]:
        failed = sum(test["status"] == "failed" for test in file["assertionResults"])
        failures[os.path.relpath(file["name"], root)] = failed or int(file["status"] == "failed")
    lines = loads.read_text().replace(f"{root}/", "").splitlines()
    loaded = {tuple(line.split("\t")) for line in lines}
    return Answer(+failures, report["numPassedTests"], set(failures), loaded)


def _checks(mouse: MouseDriver, oracle: Copy, played: Iterator[list[Step]]) -> Iterator[Check]:
    before = generated = _answer(oracle, {})
    with Overlay(mouse.copy.root) as overlay:
        for number, steps in enumerate(played, start=1):
            # First, or the daemon would have time to record between any two steps.
            answers = [None if s.is_interrupted else _answer(oracle, _contents(s)) for s in steps]
            for step, expected in zip(
                (*steps, Step("undo", {})), (*answers, generated), strict=True
            ):
                contents = _contents(step)
                if not step.is_hasty:
                    mouse.wait_until_idle()  # by when the functions are recorded
                if expected is None:
                    mouse.until_settling(partial(overlay.move_to, contents))
                    continue
                seq = mouse.events()[-1]["seq"] if step.module else 0
                overlay.move_to(contents)
                report = mouse.wait()
                ran = _settled_files(mouse.events(seq), expected) if step.module else set()
                check = _compare(step, expected, report, ran, before.loads | expected.loads)
                before = expected
                share = f", {check.loading} of {check.selected} load it" if check.selected else ""
                share += f", and {check.spared} that do were reused" if check.spared else ""
                outcome = f"right{share}" if check.is_right else f"WRONG {asdict(check)}"
                progress(f"{oracle.project.name} {number} {step.kind} {check.files}: {outcome}")
                yield check


def _contents(step: Step) -> Contents:
    return {path: text.encode() if text else None for path, text in step.texts.items()}


def _settled_files(events: list[Any], expected: Answer) -> set[str]:
    results = (event["data"] for event in events if event["event_type"] == "TEST_RESULT")
    files = {
        file for data in results if data["stage"] == "settled" for file in data["files_tested"]
    }
    return expected.test_files if "*" in files else files


def _compare(
    step: Step, expected: Answer, report: Any, ran: set[str], loads: set[tuple[str, ...]]
) -> Check:
    seen = Counter(failure["file"] for failure in report["failures"])
    reported = seen if report["status"] == "fail" else Counter()
    counts = report["summary"]["passed"], report["summary"]["failed"]
    return Check(
        kind=step.kind,
        files=sorted(step.texts),
        breaks=bool(expected.failures),
        missed=sorted((expected.failures - reported).elements()),
        false=sorted((seen - expected.failures).elements()),
        counts_agree=counts == (expected.passed, expected.failures.total()),
        selected=len(ran),
        loading=sum((file, step.module) in loads for file in ran),
        loaders=sum(module == step.module for _, module in loads),
    )


def _summary(results: dict[str, list[Check]]) -> str:
    counted = "edits", "undos", "red", "narrowed by function", "missed", "false", "other counts"
    rows: list[tuple[str, ...]] = [("", *counted, "selected that load it")]
    for name, checks in results.items():
        undos = sum(check.kind == "undo" for check in checks)
        figures = (
            len(checks) - undos,
            undos,
            sum(check.breaks for check in checks),
            sum(check.spared > 0 for check in checks),
            sum(len(check.missed) for check in checks),
            sum(len(check.false) for check in checks),
            sum(not check.counts_agree for check in checks),
        )
        loading, selected = sum(c.loading for c in checks), sum(c.selected for c in checks)
        share = f"{loading} of {selected} ({loading / selected:.0%})" if selected else "-"
        rows.append((name, *map(str, figures), share))
    return table(rows)


if __name__ == "__main__":
    benchmark_main(main)
