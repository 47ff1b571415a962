"""The problems that type checkers and linters print, in their default formats."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mouse.model.outcomes import ErrorInfo, Outcome
from mouse.runners.formats.places import Places

_PLACE = r"(?P<file>\S.*?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"
_TS = r"(?P<severity>error) (?P<rule>TS\d+): (?P<message>.*)"
_RUFF = r"(?P<rule>[A-Z]+\d+|[a-z]+(?:-[a-z\d]+)*(?=:)):? (?:\[\*\] )?(?P<message>.*)"
_LINES = {
    "tsc": (rf"(?P<file>\S.*?)\((?P<line>\d{{1,9}}),(?P<column>\d{{1,9}})\): {_TS}", rf"{_PLACE} - {_TS}"),
    "mypy": (rf"{_PLACE}(?::\d+:\d+)?: (?P<severity>error): ?(?P<message>.*)",),
    "pyright": (rf"  {_PLACE} - (?P<severity>error|warning|information): (?P<message>.*)",),
    "ruff": (rf"{_PLACE}: {_RUFF}", rf"(?P<file>.+\.ipynb):cell \d+:\d+:\d+: {_RUFF}"),
    "eslint": (
        r" +(?P<line>\d{1,9}):(?P<column>\d{1,9}) +(?P<severity>error|warning) +"
        r"(?P<message>.*?)(?:  +(?P<rule>\S+))? *",
    ),
    "go vet": (
        r"(?:vet: )?(?P<file>\S.*?\.(?:go|s)):(?P<line>\d{1,9}):(?P<column>\d{1,9}): (?P<message>.*)",
    ),
}  # fmt: skip
_PATTERNS = {tool: list(map(re.compile, lines)) for tool, lines in _LINES.items()}
_RULE_AT_THE_END = {
    "mypy": re.compile(r" +\[([a-z][a-z-]*)\]$"),
    "pyright": re.compile(r" \((report\w+)\)$"),
}
_MYPY_NOTE = re.compile(rf"{_PLACE}(?::\d+:\d+)?: (note: .*)")
_RUFF_HEADING = re.compile(_RUFF)
_RUFF_ARROW = re.compile(rf" *--> {_PLACE}")
_SUMMARY = re.compile(r"Found \d+ errors?\b")
_MOST_DETAILS = 12


@dataclass(kw_only=True)
class Problem:
    tool: str
    file: str  # as the tool names it
    line: int | None
    column: int | None
    message: str
    rule: str = ""
    severity: str = "error"
    details: list[str] = field(default_factory=list)  # the lines that followed it


class Problems:
    """Reads the output of these tools, a line at a time."""

    def __init__(self, tools: Iterable[str]) -> None:
        self._tools = list(tools)
        self.found: list[Problem] = []
        self._open: Problem | None = None  # more lines of it may follow
        self._heading = ""  # the last line that was not indented

    def read(self, line: str) -> None:
        if problem := self._start(line):
            self.found.append(problem)
            self._open = problem
            self._take_rule(problem, problem.message)
        elif self._open and _is_wrapped(self._open, line):
            self._open.message = f"{self._open.message} {line.strip()}".strip()
            self._take_rule(self._open, self._open.message)
        elif self._open and (detail := self._detail(self._open, line)):
            if len(self._open.details) < _MOST_DETAILS:
                self._open.details.append(detail)
            self._take_rule(self._open, detail)
        else:
            self._open = None
        if line[:1].strip():
            self._heading = line

    def _start(self, line: str) -> Problem | None:
        for tool in self._tools:
            for pattern in _PATTERNS[tool]:
                if found := pattern.fullmatch(line):
                    return self._problem(tool, found.groupdict())
        place = _RUFF_ARROW.fullmatch(line) if "ruff" in self._tools else None
        if place and (heading := _RUFF_HEADING.fullmatch(self._heading)):
            return self._problem("ruff", place.groupdict() | heading.groupdict())
        return None

    def _problem(self, tool: str, parts: dict[str, str | None]) -> Problem | None:
        if parts.get("rule") == "note":  # mypy's, in a command that has Ruff too
            return None
        line, column = (int(parts.get(name) or 0) or None for name in ("line", "column"))
        return Problem(
            tool=tool,
            file=parts.get("file") or self._heading,  # ESLint names it once, above its problems
            line=line,
            column=column,
            message=parts["message"] or "",
            rule=parts.get("rule") or "",
            severity=parts.get("severity") or "error",
        )

    @staticmethod
    def _detail(problem: Problem, line: str) -> str | None:
        if problem.tool == "mypy" and (note := _MYPY_NOTE.fullmatch(line)):
            is_its_own = (note["file"], int(note["line"])) == (problem.file, problem.line)
            return note[4] if is_its_own else None
        return line.rstrip() if line[:1].isspace() else None

    @staticmethod
    def _take_rule(problem: Problem, text: str) -> None:
        pattern = _RULE_AT_THE_END.get(problem.tool)
        if pattern and not problem.rule and (found := pattern.search(text)):
            problem.rule = found[1]
            problem.message = problem.message.removesuffix(found[0])


def outcomes_of(problems: Iterable[Problem], places: Places) -> Iterator[Outcome]:
    """A problem's key leaves its line out, so that it is not new each time that it moves."""
    seen: Counter[str] = Counter()
    for problem in problems:
        file = places.file(problem.file) or ""
        name = f"{problem.tool} {problem.rule}".strip()
        numbers = (problem.line, problem.column) if problem.line else ()
        place = ":".join(map(str, filter(None, (file or problem.file, *numbers))))
        test_id, key = f"{place} {name}", f"::{file or problem.file} {name} {problem.message[:200]}"
        seen.update([test_id, key])
        yield Outcome(
            test_id=test_id if seen[test_id] == 1 else f"{test_id} ({seen[test_id]})",
            key=f"{key}#{seen[key]}",
            file=file,
            name=name,
            line=problem.line if file else None,
            failed=1,
            error_info=ErrorInfo(
                message="\n".join([problem.message, *problem.details]),
                frames=[f"{file}:{problem.line}"] if file and problem.line else [],
                is_static=True,
            ),
        )


def _is_wrapped(problem: Problem, line: str) -> bool:
    """With `pretty`, mypy spreads a message over several lines, and then shows the source."""
    is_unfinished = problem.tool == "mypy" and not (problem.rule or problem.details)
    is_other = _SUMMARY.match(line) or _MYPY_NOTE.fullmatch(line)
    return is_unfinished and bool(line[:2].strip()) and not is_other
