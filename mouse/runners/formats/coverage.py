"""Reads a coverage report in whichever format it is."""

from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.runners.formats import cobertura, istanbul, lcov
from mouse.runners.formats.junit import MAX_BYTES
from mouse.runners.process import garbled

# The richest first. Each has `recognises` and `measurement_in`.
FORMATS = (istanbul, lcov, cobertura)


def best_of(texts: dict[str, str]) -> list[Measurement]:
    """Of reports by name, those in the richest format: a tool may write one run in several."""
    for form in FORMATS:
        found = []
        for name in (name for name, text in texts.items() if form.recognises(text)):
            try:
                found.append(form.measurement_in(texts[name]))
            except garbled.SYMPTOMS as error:
                raise _unreadable(name, error) from None
        if found:
            return found
    return []


def text_of(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise OSError("it is larger than 256 MiB")
        return file.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise _unreadable(file.name, error) from None


def _unreadable(name: str, error: Exception) -> MouseError:
    return MouseError(
        f"{name} is not a coverage report that Mouse can read ({error})",
        hint="check the tool that wrote it",
        code="parse",
    )
