"""No false green: each settled verdict, with the audit off, beside a cold run of everything."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from statistics import median
from typing import Any

from benchmarks.commands import progress
from benchmarks.driver import MouseDriver, MouseSample
from benchmarks.edits import Overlay
from benchmarks.options import benchmark_main, common_options
from benchmarks.oracle import Oracle, Verdict
from benchmarks.projects import PROJECTS, Project
from benchmarks.scenarios import BODY, Scenario, made_up, replayed
from benchmarks.stats import table
from benchmarks.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Check:
    kind: str
    description: str
    breaks: bool
    missed: list[str]
    false: list[str]
    counts_agree: bool
    # For a body edit that breaks something: the share of the suite run before the likely run's
    # first failure, or None if it found none.
    share_before_failure: float | None = None

    @property
    def is_right(self) -> bool:
        return not (self.missed or self.false) and self.counts_agree


def main() -> None:
    parser = common_options("differential", __doc__, projects=list(PROJECTS))
    option = parser.add_argument
    option(
        "--edits", type=int, default=100, metavar="N", help="for each small project (default: 100)"
    )
    option("--large-edits", type=int, default=20, metavar="N", help="for networkx (default: 20)")
    option("--large-files", type=int, default=3, metavar="N", help="of its release (default: 3)")
    option("--oracle-only", action="store_true", help="only work out and keep pytest's answers")
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = None if options.oracle_only else workspace.install_mouse("-".join(options.projects))
    results: dict[str, list[Check]] = {}
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project, "differential"):
            oracle = Oracle(workspace.copy(project, "oracle"))
            count = options.large_edits if project.large else options.edits
            most = options.large_files if project.large else None
            scenarios = list(_scenarios(workspace, project, oracle, options.seed, count, most))
            if commands:
                with MouseDriver(commands, workspace.copy(project, "differential")) as mouse:
                    results[project.release] = list(_checks(mouse, oracle, scenarios))
        if options.json:
            as_json = {name: list(map(asdict, checks)) for name, checks in results.items()}
            options.json.write_text(json.dumps(as_json, indent=1) + "\n")
    print(_summary(results))
    sys.exit(not all(check.is_right for checks in results.values() for check in checks))


def _scenarios(
    workspace: Workspace, project: Project, oracle: Oracle, seed: int, count: int, most: int | None
) -> Iterator[Scenario]:
    """Those on which plain pytest gives an answer."""

    def has_answer(scenario: Scenario) -> bool:
        answer = oracle.verdict(scenario.contents)
        progress(f"{project.name}: pytest says {answer and answer.counts}: {scenario.description}")
        return answer is not None

    root = oracle.root
    yield from islice(filter(has_answer, made_up(root, project.source_files(root), seed)), count)
    if most == 0:
        return
    earlier = workspace.sdist(replace(project, version=project.previous_version))
    yield from filter(has_answer, replayed(earlier, workspace.sdist(project), seed, most))


def _checks(mouse: MouseDriver, oracle: Oracle, scenarios: list[Scenario]) -> Iterator[Check]:
    project = mouse.copy.project
    released = oracle.verdict({})
    assert released
    with Overlay(mouse.copy.root) as overlay:
        for number, scenario in enumerate(scenarios, start=1):
            expected = oracle.verdict(scenario.contents)
            assert expected
            sample = _play(mouse, overlay, scenario)
            check = _compare(scenario, expected, mouse.wait())
            if sample and sample.failure_stage == "likely":
                share = sample.tests_before_failure / sum(released.counts)
                check = replace(check, share_before_failure=share)
            checks = [check]
            # On networkx the undo is saved with the next edit, which halves an hour's work.
            if not (project.large or scenario.kind == "release") and scenario.contents:
                overlay.move_to({})
                checks.append(_compare(replace(scenario, kind="undo"), released, mouse.wait()))
            for check in checks:
                outcome = "right" if check.is_right else f"WRONG {asdict(check)}"
                progress(f"{project.name} {number}/{len(scenarios)} {check.kind}: {outcome}")
                yield check


def _play(mouse: MouseDriver, overlay: Overlay, scenario: Scenario) -> MouseSample | None:
    if not mouse.copy.project.large:
        mouse.wait_until_idle()  # or it would not be selected by recorded inputs
    if scenario.kind == BODY and not mouse.copy.project.large:
        return mouse.follow(lambda: overlay.move_to(scenario.contents))
    if scenario.before is not None:
        mouse.until_settling(lambda: overlay.move_to(scenario.before or {}))
    overlay.move_to(scenario.contents)
    return None


def _compare(scenario: Scenario, expected: Verdict, report: Any) -> Check:
    seen = Verdict.of([failure["test_id"] for failure in report["failures"]], report["summary"])
    # A flaky failure that leaves the status green would be a false green all the same.
    reported = seen.failures if report["status"] == "fail" else frozenset()
    return Check(
        kind=scenario.kind,
        description=scenario.description,
        breaks=bool(expected.failures),
        missed=sorted(expected.failures - reported),
        false=sorted(seen.failures - expected.failures),
        counts_agree=seen.counts == expected.counts,
    )


def _summary(results: dict[str, list[Check]]) -> str:
    rows: list[tuple[str, ...]] = [
        ("", "edits", "undos", "release steps", "red", "missed", "false", "other counts",
         "likely run found", "suite run before"),
    ]  # fmt: skip
    for name, checks in results.items():
        kinds = Counter(check.kind for check in checks)
        bodies = [check for check in checks if check.kind == BODY and check.breaks]
        shares = [c.share_before_failure for c in bodies if c.share_before_failure is not None]
        figures = (
            len(checks) - kinds["undo"] - kinds["release"],
            kinds["undo"],
            kinds["release"],
            sum(check.breaks for check in checks),
            sum(len(check.missed) for check in checks),
            sum(len(check.false) for check in checks),
            sum(not check.counts_agree for check in checks),
        )
        likely = (
            (f"{len(shares)} of {len(bodies)}", f"{median(shares):.2%}") if shares else ("-", "-")
        )
        rows.append((name, *map(str, figures), *likely))
    return table(rows)


if __name__ == "__main__":
    benchmark_main(main)
