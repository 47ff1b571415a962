"""Divides a `test` script that calls a task runner into the packages' tests, and the other tasks."""

import re
from dataclasses import dataclass, field

from mouse.model.outcomes import Omission
from mouse.runners.node.kinds import Kind, does_nothing, kind_of
from mouse.runners.node.monorepo import Monorepo
from mouse.runners.node.plan import omission
from mouse.runners.node.step import Step
from mouse.runners.node.task_runners import (
    Call,
    Nx,
    Task,
    TaskRunner,
    UnknownTasksError,
    task_runner_of,
)

# Tasks that tests are taken not to need, even if the script runs them first.
_ONLY_CHECKS = re.compile(r"lint|format|prettier|check|types?\b", re.I)


@dataclass
class Division:
    tests: dict[Task, list[Task]] = field(default_factory=dict)  # with what runs before each
    other_commands: list[str] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)

    def leave_out(self, name: str, kind: Kind) -> None:
        self.omissions = list(dict.fromkeys([*self.omissions, omission(f"the task {name}", kind)]))

    @property
    def other_command(self) -> str:
        """Runs all that is not a test. Empty if nothing is."""
        return " && ".join(self.other_commands)


def divided(repo: Monorepo) -> Division | None:
    """None unless the parts add up to the same verdict as the script."""
    if not (repo.members and (runner := task_runner_of(repo))):
        return None
    steps = [step for step in repo.steps_of(".", "test") if not _is_idle(step)]
    if not all(step.program == runner.program and _is_plain(step) for step in steps):
        return None
    division, earlier = Division(), list[Task]()
    try:
        for call in (runner.call(step.arguments) for step in steps):
            earlier += _add(division, runner, call, earlier)
    except UnknownTasksError:
        return None
    return division if division.tests else None


def _add(division: Division, runner: TaskRunner, call: Call, earlier: list[Task]) -> list[Task]:
    """Returns the tasks that the tests of a later call may need."""
    repo, others, needed, prepared = runner.repo, [], [], set[Task]()
    for name in call.tasks:
        tasks = [task for task in (Task(m, name) for m in call.members) if runner.has_script(task)]
        of_root = [Task(".", name)] * (isinstance(runner, Nx) and name in runner.root_tasks())
        if name == "test" or any(map(_runs_unit_tests, _steps(repo, [*tasks, *of_root]))):
            if of_root or not all(map(runner.knows, tasks)):
                raise UnknownTasksError
            for task in tasks:
                if not all(step.program in ("echo", "true") for step in _steps(repo, [task])):
                    division.tests[task] = _before(division, runner, task, earlier)
            started = (
                [Task(m, name) for m in call.members] if runner.prepares_every_member else tasks
            )
            prepared.update(t for task in started for t in _before(division, runner, task, []))
            continue
        everything = {*tasks, *of_root, *(each for task in tasks for each in runner.before(task))}
        if kind := _reason_to_leave_out(_steps(repo, sorted(everything))):
            division.leave_out(name, kind)
        else:
            others.append(name)
            needed += [] if _ONLY_CHECKS.search(name) else tasks
    if others:
        division.other_commands.append(runner.command(others, call.options))
    # What a package with no tests needs for them can still fail the script.
    prepared -= {task for tasks in division.tests.values() for task in tasks}
    prepared -= {Task(member, name) for member in call.members for name in others}
    for name in sorted({task.name for task in prepared}):
        members = sorted(task.member for task in prepared if task.name == name)
        division.other_commands.append(runner.command([name], runner.choosing(members)))
    return needed


def _before(division: Division, runner: TaskRunner, test: Task, earlier: list[Task]) -> list[Task]:
    near = (*runner.repo.needs(test.member), test.member)
    first = [t for task in earlier if task.member in near for t in (*runner.before(task), task)]
    # Another package's tests only come first, and have a suite of their own.
    tasks = [t for t in dict.fromkeys([*first, *runner.before(test)]) if t.name != test.name]
    if not all(map(runner.knows, tasks)):
        raise UnknownTasksError
    kept = []
    for task in tasks:
        # What a build writes is the project's own business.
        if task.name != "build" and (kind := _reason_to_leave_out(_steps(runner.repo, [task]))):
            division.leave_out(task.name, kind)
        else:
            kept.append(task)
    return kept


def _steps(repo: Monorepo, tasks: list[Task]) -> list[Step]:
    return [step for task in tasks for step in repo.steps_of(task.member, task.name)]


def _runs_unit_tests(step: Step) -> bool:
    return bool(step.invocation and step.invocation.runner != "playwright")


def _reason_to_leave_out(steps: list[Step]) -> Kind | None:
    kinds = (Kind.END_TO_END if s.invocation else kind_of(s.program, s.arguments) for s in steps)
    return next((kind for kind in kinds if kind and not kind.only_below_full), None)


def _is_idle(step: Step) -> bool:
    return (
        not step.outputs and step.program != "exit" and does_nothing(step.program, step.arguments)
    )


def _is_plain(step: Step) -> bool:
    is_wrapped = step.assignments or step.loaders or step.wrapper or step.piped_to or step.outputs
    return step.folder == "." and not (is_wrapped or step.may_be_ignored or step.is_concurrent)
