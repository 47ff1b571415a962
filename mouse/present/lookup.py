"""Finds the one failure that a person or an agent has named."""

from mouse.model.errors import MouseError
from mouse.model.report import Failure
from mouse.present.phrases import listed


def failure_named(test: str, suite: str | None, failures: list[Failure]) -> Failure | None:
    """By its id, or by a part that only it has."""
    like = [f for f in failures if test in f.test_id and suite in (None, f.suite)]
    found = [failure for failure in like if failure.test_id == test] or like
    if len({(failure.suite, failure.test_id) for failure in found}) > 1:
        names = listed([f"{failure.test_id} (suite {failure.suite})" for failure in found], 5)
        raise MouseError(f"several failures match {test!r}", hint=f"name one of {names}")
    return found[0] if found else None
