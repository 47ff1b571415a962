"""What a Makefile or a CI file adds to a package's `test` script."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from mouse.runners.comparing import AS_A_SUITE, Comparison, Declared, split_variables, take
from mouse.runners.node import kinds, manifest
from mouse.runners.node.scripts import steps_of
from mouse.runners.node.step import Step
from mouse.runners.node.wrappers import has_threshold
from mouse.runners.reading import text_of

_CALLS_TESTS = re.compile(
    r"(p?npm|yarn|bun)( run| exec)? (test|cov|unit|jest|vitest|mocha)|npx (jest|vitest|mocha|c8|nyc)"
)
_CALLS_A_SCRIPT = re.compile(r"(?:p?npm|yarn|bun)(?: run)? ([\w:.-]+)")
_HARMLESS = (
    r"run|-i|--(run|ci|silent|verbose|colors?|no-color|runInBand|bail|forceExit|if-present|exit"
    r"|passWithNoTests|watch(All)?=false|no-watch)|--(collectC|c)overage(=\w+|\.\w+(=\S+)?)?"
    r"|(-R|--(reporters?|coverageReporters|maxWorkers|outputFile\S*|shard|retry))[ =](?!-)\S+"
)
_COVERAGE = re.compile(r"--(collectC|c)overage\b(?!=false)")
_SETTINGS = ("package.json", "vite*.config.*", "jest.config.*")


def compare(declared: Declared) -> Comparison | None:
    variables, command = split_variables(declared.command)
    if not _CALLS_TESTS.match(command):
        return None
    folder = declared.folder
    own_steps = cache(lambda member: steps_of("npm test", folder / member))
    steps = [step for step in steps_of(command, folder) if _may_fail(step)]
    starts_the_runner = any(step.invocation or "test" in step.scripts for step in steps)
    if variables or not all(_is_run_anyway(step, own_steps) for step in steps):
        return Comparison(has_more=True, starts_the_runner=starts_the_runner, advice=AS_A_SUITE)
    own = [step for step in own_steps(".") if _may_fail(step)]
    if any(_has_threshold(s, folder) for s in own) or not any(
        _has_threshold(s, folder) for s in steps
    ):
        return Comparison(starts_the_runner=starts_the_runner)
    script = _CALLS_A_SCRIPT.fullmatch(command)
    runs_it_all = all(any(_is_alike(each, step) for step in steps) for each in own)
    if script and own and runs_it_all and declared.usual in (None, manifest.test_command(folder)):
        return Comparison(manifest.test_command(folder, script[1]))
    return Comparison(has_more=True)


def _may_fail(step: Step) -> bool:
    """A step that Mouse would leave out of any command does not count."""
    kind = kinds.kind_of(step.program, step.arguments)
    is_report = kind is kinds.Kind.COVERAGE and "check-coverage" not in step.text
    is_left_out = kind in (kinds.Kind.INSTALLS, kinds.Kind.UPLOADS) or is_report
    return not (is_left_out or kinds.does_nothing(step.program, step.arguments))


def _is_run_anyway(step: Step, own_steps: Callable[[str], list[Step]]) -> bool:
    if step.folder is None:
        return "test" in step.text.split()
    return any(_is_alike(step, each) for each in own_steps(step.folder))


def _is_alike(step: Step, other: Step) -> bool:
    words, others = (take(_HARMLESS, " ".join(each.arguments))[1] for each in (step, other))
    return (step.program, words) == (other.program, others)


def _has_threshold(step: Step, folder: Path) -> bool:
    home = folder / (step.folder or ".")
    if step.invocation and has_threshold(step.invocation, home):
        return True
    settings = (text_of(file) for pattern in _SETTINGS for file in home.glob(pattern))
    is_measured = any(map(_COVERAGE.match, step.arguments))
    return is_measured and any(re.search(r"coverageThreshold|\bthresholds\b", s) for s in settings)
