"""The questions of `mouse run --confirm`. Nothing else in Mouse ever prompts."""

import sys
from collections.abc import Callable

import click

from mouse.model.report import Affected, Report
from mouse.present.phrases import counted
from mouse.present.text import affected_text, report_text


def approves(plan: Affected) -> bool:
    click.echo(affected_text(plan), err=True)
    if not (plan.test_suites and sys.stdin.isatty()):
        return True
    return click.confirm("Run them?", default=True, err=True)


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
