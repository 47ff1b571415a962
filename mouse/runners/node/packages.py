"""Makes each package's `test` script decide its suites."""

import posixpath
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from mouse.model.suite import Suite
from mouse.project.paths import is_under
from mouse.runners.node import manifest
from mouse.runners.node.kinds import Kind, only_checks
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.monorepo import Monorepo
from mouse.runners.node.plan import Plan
from mouse.runners.node.scripts import runner_behind, runner_in_members
from mouse.runners.node.shell import commands
from mouse.runners.node.tasks import Division, divided
from mouse.runners.node.tool import scripts_with
from mouse.runners.protocol import Found

_COMMAND, _E2E = "command", "playwright"
_PLACEHOLDER = re.compile(r"(echo\b[^;&|]*(&&|;)?\s*)?(exit \d)?")
_CALLS = ("cd", "npm", "pnpm", "yarn", "bun", "lerna")


def has_test_script(folder: Path) -> bool:
    return not _PLACEHOLDER.fullmatch(Manifest(folder).table("scripts").get("test", "").strip())


def decided_by_scripts(root: Path, packages: Collection[str], found: list[Found]) -> list[Found]:
    """`found` is what configs, dependencies and other scripts suggest."""
    found = list(found)
    left_out: set[str] = set()  # packages that one above runs, or chooses not to
    for folder in sorted(packages, key=lambda folder: (folder != ".", len(folder), folder)):
        here = [each for each in found if each.folder == folder]
        is_covered = any(
            is_under(folder, each.folder) and each.folder != folder and not each.is_manual
            for each in found
        )
        if folder in left_out:
            for each in here:
                each.is_manual = not each.command
        elif has_test_script(root / folder) and (here or not is_covered):
            plan = Plan("npm test", root / folder)
            if division := divided(Monorepo(root / folder)):
                found += _task_suites(root, folder, division, found)
                left_out |= {_joined(folder, m) for m in manifest.workspace_members(root / folder)}
                continue
            reached = {step.folder for step in plan.steps if step.folder} - {"."}
            members = set(manifest.workspace_members(root / folder))
            are_known = all(_joined(folder, each) in packages for each in reached)
            if members and _only_checks(plan):
                others = set[str]()
                found += _own_suites(root / folder, folder, plan, here)
            elif are_known and _only_calls_others(root / folder, plan):
                others = members - reached
                for each in here:
                    each.is_manual = True
            else:
                others = members | reached
                found += _own_suites(root / folder, folder, plan, here)
            left_out |= {_joined(folder, other) for other in others}
    return found


def _task_suites(root: Path, folder: str, division: Division, found: list[Found]) -> list[Found]:
    """Those that `found` lacks. All else in the workspace becomes manual."""
    added = []
    for each in found:
        each.is_manual |= each.folder == folder
    for task in division.tests:
        directory = _joined(folder, task.member)
        command = manifest.test_command(root / directory, task.name)
        runner = runner_behind(root / directory, command) or _COMMAND
        free = (f for f in found if f.folder == directory and not f.command)
        suite = next(
            (f for f in free if f.runner == runner or runner == _COMMAND != f.runner), None
        )
        if suite is None or (suite.runner == _E2E != runner):
            added.append(suite := Found(runner, directory))
        is_alone = sum(other.member == task.member for other in division.tests) == 1
        suite.runner, suite.command = runner, command
        suite.name = directory if is_alone else f"{directory}:{task.name}"
    if command := division.other_command:
        name = "tasks" if folder == "." else f"{folder}:tasks"
        added.append(Found(_COMMAND, folder, name=name, command=command))
    return added


def _joined(folder: str, other: str) -> str:
    return posixpath.normpath(f"{folder}/{other}")


def _only_checks(plan: Plan) -> bool:
    """Whether a script that is called `test` has no tests, as one that only lints."""
    return all(
        step.folder == "." and (only_checks(step.program, step.arguments) or step.program == "tsc")
        for step in plan.other_steps
    ) and not any(step.invocation for step in plan.steps)


def _own_suites(home: Path, folder: str, plan: Plan, here: list[Found]) -> list[Found]:
    """Those that the script needs and `here` lacks. The rest of `here` become manual."""
    started = [s.invocation.runner for s in plan.steps if s.invocation and s.folder == "."]
    runner = runner_behind(home, plan.command)
    if runner == _E2E and not plan.runs_e2e:
        runner = None  # it has other tests too, which Mouse cannot follow
    wanted = list(dict.fromkeys(started)) if runner else [_COMMAND]
    if not started and (followed := runner_in_members(plan.steps)):
        added = [] if any(e.runner == followed for e in here) else [Found(followed, folder)]
        for each in (*here, *added):
            each.is_manual = each.runner != followed
            each.command = None if each.is_manual else manifest.test_command(home)
        return added
    for each in here:
        if each.runner in (*wanted, _E2E) or wanted == [_E2E]:
            continue
        is_behind = each.runner in started or not any(scripts_with(home, each.runner))
        if _COMMAND in wanted and is_behind:  # the script starts it, in a way of its own
            each.name, each.runner = each.runner if folder == "." else None, _COMMAND
            wanted = []
        else:
            each.is_manual = True
    known = {each.runner for each in here}
    return [Found(runner, folder) for runner in wanted if runner not in known]


def _only_calls_others(home: Path, plan: Plan) -> bool:
    """Whether the suites of the packages that it calls add up to the same verdict."""
    scripts = Manifest(home).table("scripts")
    is_plain = all(
        words[0].text in _CALLS and then in ("&&", "") and all(w.text != "--" for w in words)
        for words, _, then in commands(scripts["test"])
    )
    calls_tests = all(
        step.folder not in (".", None)
        and not (step.folder or "").startswith("..")
        and step.scripts[0] == "test"
        and step.scripts[1:2] in (("pretest",), ("test",), ("posttest",))
        for step in plan.steps
    )
    # One package's build may be for another's tests.
    builds = any(not step.invocation for step in plan.other_steps)
    is_alone = len({step.folder for step in plan.steps}) == 1
    return is_plain and calls_tests and (is_alone or not builds)


def with_every_runner(root: Path, suite: Suite, suites: Iterable[Suite]) -> Suite:
    """A suite runs its script's other runners too, unless each has a suite and needs no other."""
    home = root / suite.directory
    script = next(scripts_with(home, suite.runner), None)
    if suite.command or not script or suite.runner == _E2E:
        return suite
    plan = Plan(manifest.test_command(home, script[0]), home, runner=suite.runner)
    others = [s.invocation for s in plan.other_steps if s.invocation and s.folder == "."]
    siblings = {each.runner for each in suites if each.directory == suite.directory}
    wrappers = {each.wrapper for each in plan.invocations if each.wrapper}
    sums_up = any(omission.why == Kind.COVERAGE.value for omission in plan.omissions)
    if any(sums_up or each.runner not in siblings or each.wrapper in wrappers for each in others):
        return replace(suite, command=plan.command)
    return suite
