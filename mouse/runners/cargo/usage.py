"""What a crate's tests may use as they run, as far as its sources show."""

import os
import re
from contextlib import suppress
from pathlib import Path

from mouse.model.outcomes import Usage
from mouse.runners.cargo.crates import Crate, inside

# Any other data file runs the whole suite, but one of these would be taken for prose.
_LIKE_PROSE = r"\.(?:md|markdown|rst|adoc|txt|png|jpe?g|gif|svg|ico|webp|pdf)"
_NAMED = re.compile(rf'"/?([^"\n\0]{{1,200}}{_LIKE_PROSE})"')
_STARTS_PROGRAMS = re.compile(r"\bCommand::new\b|\b(trybuild|escargot|cargo_bin|duct|xshell)\b")
_DATA_FOLDERS = ("tests", "testdata", "test_data", "fixtures")


def usage_of(crate: Crate, root: str) -> Usage:
    reads = _prose_among_tests(crate.folder)
    spawns = False
    for source in crate.test_files:
        with suppress(OSError):
            text = Path(source).read_text(errors="replace")
            spawns |= bool(_STARTS_PROGRAMS.search(text))
            named = (os.path.normpath(f"{crate.folder}/{name}") for name in _NAMED.findall(text))
            reads.update(path for path in named if os.path.isfile(path))
    listed = {path for name in _DATA_FOLDERS if os.path.isdir(path := f"{crate.folder}/{name}")}
    return Usage(reads=inside(root, reads), listed=inside(root, listed), spawns=spawns)


def _prose_among_tests(folder: str) -> set[str]:
    return {
        os.path.join(place, name)
        for data in _DATA_FOLDERS
        for place, _, names in os.walk(os.path.join(folder, data))
        for name in names
        if re.fullmatch(r".*\.(md|markdown|rst|adoc)", name)
    }
