"""Reading the small text files that configure a project."""

import os
from collections.abc import Iterable
from pathlib import Path

from blackboard.encoding import locale_problem
from mouse.model.errors import MouseError

MAX_BYTES = 1024 * 1024


def check_encodable(texts: Iterable[str | None], source: str) -> None:
    """For what will become a path, an argument or a variable."""
    try:
        os.fsencode("".join(filter(None, texts)))
    except UnicodeEncodeError as error:
        if (problem := locale_problem(error)) is None:
            raise
        raise MouseError(f"{source}: {problem[0]}", hint=problem[1]) from None


def read_settings_text(file: Path, errors: str = "strict") -> str | None:
    """The file's text, or None if there is no such file."""
    try:
        if not file.is_file():
            return None
        if file.stat().st_size > MAX_BYTES:
            raise MouseError(f"{file.name} is larger than 1 MiB", hint="make it smaller")
        return file.read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError:
        raise MouseError(f"{file.name} is not UTF-8 text", hint="save it as UTF-8") from None
    except OSError as error:
        raise MouseError(
            f"cannot read {file.name}: {error.strerror}", hint="check its permissions"
        ) from None
