"""The questions of `mouse run --confirm`. Nothing else in Mouse ever prompts."""

import posixpath
import sys
from collections.abc import Callable
from dataclasses import replace

import click

from mouse.engine.planning.plan import RunOptions
from mouse.model.report import Affected, Report
from mouse.present.phrases import counted, printable
from mouse.present.text import affected_text, report_text
from mouse.project.paths import is_under

_RUN, _NARROW, _CANCEL = ("run", "r", "yes", "y"), ("narrow",), ("cancel", "c", "no", "n")


def approved(options: RunOptions, plan_of: Callable[[RunOptions], Affected]) -> RunOptions | None:
    """The options, as the person has narrowed them. None if they cancel."""
    while True:
        plan = plan_of(options)
        click.echo(affected_text(plan), err=True)
        if not (plan.test_suites and sys.stdin.isatty()):
            return options
        choice = click.prompt(
            "Run, narrow or cancel?",
            type=click.Choice([*_RUN, *_NARROW, *_CANCEL], case_sensitive=False),
            default="run",
            prompt_suffix=" ",
            show_choices=False,
            err=True,
        )
        if choice not in _NARROW:
            return options if choice in _RUN else None
        wanted = click.prompt("To which suite, folder, test file or test name", err=True)
        options = _narrowed(options, plan, wanted.strip())


def _narrowed(options: RunOptions, plan: Affected, wanted: str) -> RunOptions:
    path = posixpath.normpath(wanted)
    if any(wanted in (suite.name, suite.type) for suite in plan.test_suites):
        return replace(options, suites=(wanted,))
    if any(is_under(file, path) for suite in plan.test_suites for file in suite.files):
        return replace(options, within=(path,))
    click.echo(printable(f"Of these, only tests named like {wanted!r} will run."), err=True)
    return replace(options, filter=wanted)


def with_last_word(report: Report, retry: Callable[[], Report]) -> Report | None:
    """Once retries are spent, the person decides. None if they abort."""
    while report.status == "fail" and not report.errors and sys.stdin.isatty():
        click.echo(report_text(report), err=True)
        failing = counted(len(report.failures), "test")
        choice = click.prompt(
            f"{failing} still failing",
            type=click.Choice(["retry", "skip", "abort", "r", "s", "a"], case_sensitive=False),
            prompt_suffix=": [r]etry, [s]kip or [a]bort? ",
            show_choices=False,
            err=True,
        )
        if choice.startswith("a"):
            return None
        if choice.startswith("s"):
            for failure in report.failures:
                failure.overridden = True
            report.warnings.append(f"{failing} overridden by hand, and still counted as failed.")
            break
        retried = retry()
        still = counted(len(retried.failures), "test")
        retried.warnings.append(f"After a retry by hand, {still} failed.")
        first_attempt = {"summary": report.summary, "changed_files": report.changed_files}
        report = retried.model_copy(update=first_attempt)
    return report
