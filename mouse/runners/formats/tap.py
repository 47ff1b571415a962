"""TAP 12 to 14, a line at a time, with nested tests."""

import math
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mouse.runners.formats.results import Result
from mouse.runners.process.transcript import MAX_TEST_OUTPUT

_POINT = re.compile(r"(?P<not>not )?ok(?: (?P<number>\d{1,9}))?(?: +(?:- )?(?P<text>.*))?")
_DIRECTIVE = re.compile(r"(?:^|\s)#\s*(?:(?P<excuse>skip|todo)|time=)", re.IGNORECASE)
_PLAN = re.compile(r"1\.\.(\d{1,9})\s*(#.*)?")
_SUBTEST = re.compile(r"# Subtest:? ?(.*)")
_TOTALS = re.compile(r"# (tests|pass|fail|ok|suites|cancelled|skipped|todo|duration_ms)\b[\d .]*")
_INDENT = 4
_DEEPEST = 50


@dataclass
class _Level:
    name: str = ""  # of the test that is open at this depth
    points: int = 0
    has_failure: bool = False


class Tap:
    def __init__(self, emit: Callable[[Result], None]) -> None:
        self._emit = emit
        self._levels = [_Level()]
        self._pending: Result | None = None  # its diagnostics may follow
        self._is_parent = False
        self._comments = self._heading = ""
        self._yaml: str | None = None
        self._margin = ""  # of the YAML block
        self._points = self._planned = 0
        self._bail_out: str | None = None
        self._has_plan = self._has_version = False

    @property
    def is_tap(self) -> bool:
        """A lone "ok" could be anybody's."""
        return self._has_plan or self._has_version

    def read(self, line: str) -> None:
        text = line.strip()
        depth = min((len(line) - len(line.lstrip(" "))) // _INDENT, _DEEPEST)
        if self._yaml is not None and (not text or line.startswith(self._margin)):
            if line.rstrip() == f"{self._margin}...":
                self._release()
            elif len(self._yaml) < MAX_TEST_OUTPUT:
                self._yaml += f"{line}\n"
        elif text == "---" and self._pending and line.startswith(" "):
            self._yaml, self._margin = "", line[: line.index("-")]
        elif (point := _POINT.fullmatch(text)) and (self.is_tap or point["number"]):
            self._point(point, depth)
        elif subtest := _SUBTEST.fullmatch(text):
            self._release()
            self._level(depth).name = subtest[1]
        elif text.startswith("#"):
            self._comment(text)
        elif (plan := _PLAN.fullmatch(text)) and not depth:
            self._has_plan, self._planned = True, self._planned + int(plan[1])
        elif text.lower().startswith("bail out!"):
            self._bail_out = text
        elif re.fullmatch(r"TAP version \d+", text, re.IGNORECASE):
            self._has_version = True

    def end(self) -> str | None:
        """What is missing, if the stream was cut short."""
        self._release()
        if self._bail_out or not self.is_tap:
            return self._bail_out
        if not self._has_plan:
            return "its TAP output ended with no plan"
        if self._points != self._planned:
            return f"it planned {self._planned} tests, and reported {self._points}"
        return None

    def _level(self, depth: int) -> _Level:
        self._levels += [_Level() for _ in range(depth + 1 - len(self._levels))]
        return self._levels[depth]

    def _comment(self, text: str) -> None:
        if self._pending and len(self._comments) < MAX_TEST_OUTPUT:
            self._comments += "" if _TOTALS.fullmatch(text) else f"{text[1:]}\n"
        # tape names a test in a comment, and then numbers its assertions.
        self._heading = text[1:].strip() if self._has_version and not self._has_plan else ""

    def _point(self, point: re.Match[str], depth: int) -> None:
        self._release()
        level, children = self._level(depth), self._levels[depth + 1 : depth + 2]
        del self._levels[depth + 1 :]
        text = point["text"] or ""
        directive = _DIRECTIVE.search(text)
        name = re.sub(r"\\([#\\])", r"\1", text[: directive.start()] if directive else text).strip()
        is_excused = bool(directive and directive["excuse"])
        has_failed = bool(point["not"]) and not is_excused
        self._points += not depth
        level.points += 1
        level.has_failure |= has_failed
        # A parent is no test of its own, unless it is all that failed.
        self._is_parent = any(c.points and (c.has_failure or not has_failed) for c in children)
        outer = [each.name for each in self._levels[:depth] if each.name]
        self._pending = Result(
            name=name or f"test {point['number'] or level.points}",
            group=" > ".join(outer) or ("" if level.name else self._heading),
            verdict="skipped" if is_excused else "failed" if has_failed else "passed",
        )

    def _release(self) -> None:
        result, comments, block = self._pending, self._comments, self._yaml
        self._pending, self._comments, self._yaml = None, "", None
        if result and not self._is_parent:
            if result.verdict == "failed":
                result.trace = textwrap.dedent(comments if block is None else block)
                _describe(result, _fields(result.trace) if block else {})
            elif took := re.search(r"duration_ms: (\d{1,12}(\.\d+)?)", block or ""):
                result.duration_ms = float(took[1])
            self._emit(result)


def _fields(block: str) -> dict[str, Any]:
    import yaml

    # tape's blocks only look like YAML.
    with suppress(yaml.YAMLError, ValueError, OverflowError, RecursionError):
        if isinstance(fields := yaml.load(block, yaml.BaseLoader), dict):
            return fields
    return {}


def _text(scalar: str) -> str:
    """YAML can spell half of a character, which no report could hold."""
    return scalar.encode(errors="replace").decode()


def _describe(result: Result, fields: dict[str, Any]) -> None:
    said = {name: _text(value) for name, value in fields.items() if isinstance(value, str)}
    compared = (f"{name}: {said[name]}" for name in ("expected", "actual") if name in said)
    result.message = said.get("message") or said.get("error") or ", ".join(compared)
    result.error_type = said.get("name", "")
    if stack := said.get("stack"):
        result.trace = f"{stack}\n{said.get('location', '')}".strip()
    if isinstance(at := fields.get("at"), dict):
        place = [at.get(name) for name in ("fileName", "file", "lineNumber", "line")]
        result.trace += "\n" + ":".join(_text(part) for part in place if isinstance(part, str))
    with suppress(ValueError):
        took_ms = float(said.get("duration_ms", ""))
        result.duration_ms = took_ms if math.isfinite(took_ms) else 0
