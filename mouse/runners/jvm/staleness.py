"""Makes Maven's `target` folder hold what it would in a fresh clone.

Maven compiles by timestamps, so it misses a file that is put back, or saved while it compiles. And
it keeps the copy of a resource that has been deleted.
"""

import glob
import json
import re
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.runners.jvm.sources import Sources

_USUAL_PLACE = re.compile(r"(?P<module>.*?)src/(?P<set>main|test)/java/(?P<name>.+)\.java")
_COPIED = re.compile(r"(?P<module>.*?)src/(?P<set>main|test)/(resources|java)/(?P<name>.+)")
_OUTPUTS = {"main": "target/classes", "test": "target/test-classes"}
_LONGEST_LAG_S = 2_000_000  # in milliseconds, it must fit Java's `int`


class Compiled:
    """The sources as they were when the last build that compiled them all began."""

    def __init__(self, record: Path, sources: Sources) -> None:
        self._record = record
        self._root = sources.root
        self._now = {path: digest for path in sources.files if (digest := sources.digest(path))}

    def options(self) -> list[str]:
        """Those that make Maven compile what it would take to be up to date."""
        try:
            before = json.loads(self._record.read_text())
        except (OSError, ValueError):
            self.keep()
            return []
        missed = [
            p for p, now in self._now.items() if before.get(p) != now and self._looks_built(p)
        ]
        return [f"-DlastModGranularityMs=-{_LONGEST_LAG_S}000"] if missed else []

    def keep(self) -> None:
        self._record.write_text(json.dumps(self._now))

    def _looks_built(self, path: str) -> bool:
        if not (place := _USUAL_PLACE.fullmatch(path)):
            return False
        try:
            source = (self._root / path).stat()
            built = (
                self._root / f"{place['module']}{_OUTPUTS[place['set']]}/{place['name']}.class"
            ).stat()
        except OSError:
            return False
        if source.st_mtime + _LONGEST_LAG_S <= built.st_mtime < source.st_ctime:
            raise MouseError(
                f"{path} has changed, but is dated so long ago that Maven would not compile it",
                hint="`touch` it, or run `mvn clean`",
            )
        return built.st_mtime >= source.st_mtime


def remove_leftovers(record: Path, sources: Sources) -> None:
    """Delete what was built from the sources and resources that have gone since the last call."""
    now = [path for path in sources.everything if _COPIED.fullmatch(path)]
    with suppress(OSError, ValueError):
        for path in set(json.loads(record.read_text())).difference(now):
            if place := _COPIED.fullmatch(path):
                output = sources.root / f"{place['module']}{_OUTPUTS[place['set']]}"
                _remove_built(output, place["name"])
    record.write_text(json.dumps(now))


def _remove_built(output: Path, name: str) -> None:
    built = [output / name]
    if name.endswith(".java"):
        stem = name.removesuffix(".java")
        built += [output / f"{stem}.class", *output.glob(f"{glob.escape(stem)}$*.class")]
    # A link in `target` may lead back to the user's own files.
    if not built[0].parent.resolve().is_relative_to(output.parent.resolve()):
        return
    with suppress(OSError):
        for file in built:
            file.unlink(missing_ok=True)
        for folder in Path(name).parents[:-1]:
            (output / folder).rmdir()
