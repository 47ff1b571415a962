"""Reads one test program: libtest's JSON, or the text that doctests and other harnesses print."""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from mouse.model.outcomes import ErrorInfo, Outcome, Target
from mouse.runners.cargo.crates import Crate
from mouse.runners.cargo.errors import error_in
from mouse.runners.cargo.plan import DOCTEST, DOCTESTS, Memory, key_of
from mouse.runners.formats.places import Places
from mouse.runners.process.output import LastLines
from mouse.runners.process.transcript import Reader

_RESULT = re.compile(
    r"test (.+?)(?: - (?:compile|compile fail|should panic))? +\.\.\. (ok|FAILED|ignored)\b"
)
_DETAILS = re.compile(r"^---- (.+?)(?: stdout)? ----\n", re.M)
_ENDING = re.compile(r"\((exit status: \d+|signal: \d+)[^()]*\)$", re.M)
_FAILED = re.compile(r"error: (doc)?test failed, to rerun")
_FUNCTION = re.compile(rb"\bfn\s+([\w#\x80-\xff]+)")
_CHARACTERS_KEPT = 4 << 20


class Harness:
    def __init__(
        self,
        reader: Reader,
        crate: Crate,
        *,
        is_doc: bool,
        root: str,
        places: Places,
        known: Collection[str],
    ) -> None:
        """The tests that are `known` have an outcome already."""
        self._reader, self._crate, self._is_doc = reader, crate, is_doc
        self._root, self._places, self._known = root, places, known
        self._top = os.path.relpath(crate.root, root)
        self._whole = Target.named(f"{self._top}::{DOCTESTS}" if is_doc else self._top)
        self._running: dict[str, Target] = {}
        self._failed_in_text: dict[str, float] = {}  # how long each took
        self._last_result_at = time.monotonic()
        self._lines = LastLines(_CHARACTERS_KEPT)
        self._prints_json = self._has_summary = self._has_failure = self._exited_badly = False
        self._functions = cache(self._functions_in)
        reader.start(self._whole)  # to take the blame, until it names its tests

    def take(self, event: dict[str, Any]) -> None:
        name, what = event.get("name", ""), event.get("event")
        if event.get("type") == "suite":
            self._prints_json, self._has_summary = True, what != "started"
            self._reader.withdraw(self._whole)
        elif what == "started":
            self._running[name] = self._target(name)
            self._reader.start(self._running[name])
        elif what in ("ok", "failed", "ignored") and name in self._running:
            del self._running[name]
            output, said = event.get("stdout", ""), event.get("message", "")
            error_info = self._error_info(name, output, said) if what == "failed" else None
            self._report(name, what, error_info, event.get("exec_time", 0) * 1000)

    def read(self, line: str) -> None:
        self._lines.append(line)
        self._exited_badly |= bool(_FAILED.search(line))
        if self._prints_json:
            return
        self._has_summary |= line.startswith("test result: ")
        if result := _RESULT.match(line):
            # The text gives no times. The longest silence is what the limits on hangs need.
            since, self._last_result_at = self._last_result_at, time.monotonic()
            took_ms = (self._last_result_at - since) * 1000
            if result[2] == "FAILED":
                self._failed_in_text[result[1]] = took_ms
                self._reader.progress()
            else:
                self._report(result[1], result[2], None, took_ms)

    def end(self, memory: Memory, *, is_partial: bool) -> bool:
        """False if it crashed, and must be started again for its other tests."""
        output = "\n".join(self._lines)
        parts = _DETAILS.split(output)
        details = dict(zip(parts[1::2], parts[2::2], strict=True))
        for name, took_ms in self._failed_in_text.items():
            said = details.get(name, "").partition("\nfailures:\n")[0]
            self._report(name, "failed", self._error_info(name, said), took_ms)
        self._reader.withdraw(self._whole)
        root, suspects = self._crate.root, memory.suspects
        if len(self._running) > 1 and root not in suspects:
            suspects[root] = list(self._running)
            for test in self._running.values():
                self._reader.withdraw(test)
            return False
        for name in self._running:
            suspects[root] = []
            self._report(name, "failed", self._crash(name, "the test ended its process", output))
        if self._running:
            return False
        if not self._is_doc and (names := suspects.get(root)):
            reason = f"the process died while {', '.join(names)} ran side by side, but not in turn"
            self._report("", "failed", ErrorInfo(message=reason, ending="crashed"))
        elif self._exited_badly and not (self._has_failure and self._has_summary):
            self._report("", "failed", self._crash("", "the test program failed", output))
        elif not (self._has_summary or self._is_doc or is_partial):
            self._report("", "ok", None)  # its own harness says nothing of tests, so it is one
        return True

    def _crash(self, name: str, what: str, output: str) -> ErrorInfo:
        own = _FAILED.split(output)[0]
        error_info = self._error_info(name, own)
        ending = (
            found[1].replace(":", "") if (found := _ENDING.search(output)) else "no reason given"
        )
        said = f"\n{error_info.message}" if own.strip() else ""
        error_info.message, error_info.ending = f"{what} with {ending} {said}".rstrip(), "crashed"
        return error_info

    def _target(self, name: str) -> Target:
        if not name:
            return self._whole
        if not (self._is_doc and (doctest := DOCTEST.match(name))):
            return Target.named(key_of(self._crate, name, self._root))
        file = self._places.file(doctest["file"])
        is_module = f"{self._root}/{file}" in self._crate.test_files
        return Target.named(f"{file if is_module else self._top}::{name}")

    def _error_info(self, name: str, output: str, said: str = "") -> ErrorInfo:
        return error_in(output, self._target(name).file, self._places, self._root, said=said)

    def _report(
        self, name: str, verdict: str, error_info: ErrorInfo | None, took_ms: float = 0
    ) -> None:
        test = self._target(name)
        self._has_failure |= verdict == "failed"
        if test.key in self._known:
            return self._reader.withdraw(test)
        if doctest := DOCTEST.match(name):
            line = int(doctest["line"]) if self._places.file(doctest["file"]) == test.file else None
        else:
            line = self._functions(test.file).get(name.rpartition("::")[2])
        if error_info:
            error_info.line = error_info.line or line
        return self._reader.report(
            Outcome(
                **test._asdict(),
                file=test.file,
                name=name or self._crate.name,
                line=line,
                passed=verdict == "ok",
                failed=verdict == "failed",
                skipped=verdict == "ignored",
                duration_ms=took_ms,
                error_info=error_info,
            )
        )

    def _functions_in(self, file: str) -> dict[str, int]:
        with suppress(OSError):
            lines = Path(self._root, file).read_bytes().split(b"\n")
            found = ((_FUNCTION.search(line), number) for number, line in enumerate(lines, 1))
            return {name[1].decode(errors="replace"): number for name, number in found if name}
        return {}
