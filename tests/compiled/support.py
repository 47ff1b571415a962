"""Drives a runner in this process, so that a test takes only the tool's time."""

import subprocess

from mouse.model.jobs import Job
from mouse.model.outcomes import Outcome, RunResult
from mouse.model.suite import Suite
from mouse.runners.protocol import Listener, Runner, RunnerContext
from mouse.runners.registry import KINDS
from tests.harness import Project
from tests.runners.strict import run_strictly


def runner_of(project: Project, name: str, command: str | None = None) -> Runner:
    kind, scratch = KINDS[name], project.root.parent / "scratch"
    scratch.mkdir(exist_ok=True)
    return kind.make(
        RunnerContext(
            root=project.root,
            suite=Suite(name=name, runner=name, language=kind.language, command=command),
            state=scratch,
            scratch=scratch,
            variables=project.environ,
            python=None,
            mask=str,
        )
    )


def run(runner: Runner, job: Job | None = None) -> RunResult:
    return run_strictly(runner.run(job or Job(), Listener()))


def verdicts(result: RunResult) -> dict[str, str]:
    assert (result.errors, result.complete) == ([], True), result.raw_output
    return {
        each.name: "failed" if each.failed else "passed" if each.passed else "skipped"
        for each in result.outcomes
    }


def named(result: RunResult, name: str) -> Outcome:
    [outcome] = (each for each in result.outcomes if each.name == name)
    return outcome


def paste(project: Project, command: str) -> str:
    done = subprocess.run(
        command, shell=True, cwd=project.root, env=project.environ, capture_output=True, text=True
    )
    return done.stdout + done.stderr


def affected(project: Project, path: str) -> str:
    """What `mouse affected` says that a file's settled run would run."""
    answer = project.mouse("affected", path)
    assert answer.exit_code == 0, answer.err
    return answer.out.partition("first, on a save")[0]
