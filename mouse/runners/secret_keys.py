"""Tests with a secret in their key: stored without it, and so asked for by their file."""

from collections.abc import Callable
from dataclasses import replace

from mouse.model.jobs import Job
from mouse.model.outcomes import Target
from mouse.project.digests import digest_of
from mouse.project.secrets import MASK

_MARK = f"{MASK}~"


def masked_key(key: str, mask: Callable[[str], str]) -> str:
    """Keys that differ only in their secrets stay apart, or a pass could hide a failure."""
    file, _, name = key.partition("::")
    if "[" not in name and (not name or file.endswith(".py")):  # it holds no parameter
        return key
    if (masked := mask(name)) == name:
        return key
    digest = digest_of(name.encode(errors="backslashreplace"))[:8]
    return f"{file}::{masked.replace(MASK, _MARK + digest, 1)}"


def is_masked(key: str) -> bool:
    return _MARK in key


def askable(test: Target) -> Target:
    return Target.named(test.file) if is_masked(test.key) and test.file else test


def askable_job(job: Job) -> Job:
    if job.tests and any(is_masked(test.key) for test in job.tests):
        return replace(job, tests=tuple(dict.fromkeys(map(askable, job.tests))))
    return job
