"""Names of files that would not survive the way to a runner and back."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from mouse.model.errors import MouseError

_ESCAPED_BYTE = re.compile(r"\\udc[89a-f][0-9a-f]")


def storable(path: str) -> str:
    """Neither SQLite nor JSON takes a name that is not Unicode."""
    return path if path.isascii() else path.encode(errors="backslashreplace").decode()


def checked_root(root: Path) -> Path:
    if (shown := storable(str(root))) != str(root):
        raise MouseError(
            f"the project's path is not UTF-8: {shown}", hint="rename or move its folder"
        )
    return root


def check_test_files(paths: Iterable[str], is_test: Callable[[str], bool]) -> None:
    """Their tests could be neither chosen nor run again, and old results would stand for them."""
    for path in paths:
        if "::" in path:
            problem = "holds `::`, which in a test's id ends the file's name"
        elif "\\" in path and _ESCAPED_BYTE.search(path):
            problem = "is not UTF-8"
        else:
            continue
        if is_test(path):
            raise MouseError(f"the path of the test file {path} {problem}", hint="rename it")
