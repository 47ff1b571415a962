"""`-json` turns `testing.Verbose()` on, which the project's own command would leave off."""

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mouse.runners.go.packages import Package

_CALL = b"testing.Verbose()"
_TOKEN = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    rb"|(?<![\w.])(testing\.Verbose\(\))",
    re.S,
)


def quiet_overlay(packages: Iterable[Package], folder: Path) -> dict[str, str]:
    """The flag that makes go compile copies of the test files that ask, with the answer no."""
    copies: dict[str, str] = {}
    for package in packages:
        for name in package.names("TestGoFiles", "XTestGoFiles"):
            file, copy = Path(package.listed["Dir"], name), folder / f"quiet-{len(copies)}.go"
            with suppress(OSError):
                if _CALL in (source := file.read_bytes()):
                    # The compiler would otherwise name the copy in its errors.
                    origin = b"//line %s:1:1\n" % os.fsencode(file)
                    copy.write_bytes(origin + _TOKEN.sub(_answered, source.removeprefix(BOM_UTF8)))
                    copies[str(file)] = str(copy)
    if not copies:
        return {}
    (folder / "overlay.json").write_text(json.dumps({"Replace": copies}))
    return {"overlay": str(folder / "overlay.json")}


def _answered(token: re.Match[bytes]) -> bytes:
    return b"(%s && false)" % token[1] if token[1] else token[0]
