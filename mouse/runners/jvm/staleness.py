"""Maven compiles by timestamps, so it misses a file that is put back, or saved while it compiles."""

import json
import re
from contextlib import suppress
from pathlib import Path

from mouse.project.digests import stamp_of
from mouse.runners.jvm.sources import Sources

_USUAL_PLACE = re.compile(r"(?P<module>.*?)src/(?P<set>main|test)/java/(?P<name>.+)\.java")


class Compiled:
    """The sources as they were when the last build that compiled them all began."""

    def __init__(self, record: Path, sources: Sources) -> None:
        self._record = record
        self._root = sources.root
        self._now: dict[str, str] = {}
        for path in sources.files:
            with suppress(OSError):
                self._now[path] = stamp_of((self._root / path).stat())

    def would_miss_an_edit(self) -> bool:
        try:
            before = json.loads(self._record.read_text())
        except (OSError, ValueError):
            self.keep()
            return False
        return any(self._looks_built(p) for p, stamp in self._now.items() if before.get(p) != stamp)

    def keep(self) -> None:
        self._record.write_text(json.dumps(self._now))

    def _looks_built(self, path: str) -> bool:
        if place := _USUAL_PLACE.fullmatch(path):
            output = "classes" if place["set"] == "main" else "test-classes"
            built = self._root / f"{place['module']}target/{output}/{place['name']}.class"
            with suppress(OSError):
                return built.stat().st_mtime >= (self._root / path).stat().st_mtime
        return False
