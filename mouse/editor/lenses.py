"""Code lenses, code actions and hovers for one file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types as lsp

from mouse.editor import texts
from mouse.editor.documents import Documents, Place
from mouse.editor.problems import Problems
from mouse.editor.results import Results
from mouse.impact.locations import Locator
from mouse.model.feed import FeedTest, FunctionTests

RUN, DEBUG = "mouse.run", "mouse.debug"

_MOST_IN_A_HOVER = 3
_MOST_IN_A_COMMAND = 200


class FileView:
    """Of one moment. Lines are found in the saved file, which parses, and moved to the shown one."""

    def __init__(self, results: Results, documents: Documents, file: str) -> None:
        self._results = results
        self._documents = documents
        self._file = file
        self._saved, self._shown = documents.saved(file), documents.shown(file)
        self._tests: dict[int, list[FeedTest]] = defaultdict(list)
        if tests := list(results.by_file.get(file, {}).values()):
            locator = Locator.on_disk(Path(results.latest.root), file)
            for test in tests:
                if definition := locator.find(test.test_id):
                    self._tests[definition.line].append(test)

    def lenses(self, functions: list[FunctionTests]) -> Iterator[lsp.CodeLens]:
        for line, tests in sorted(self._tests.items()):
            run, debug = self._commands(tests, "Run", "Debug")
            result = lsp.Command(
                texts.of_tests(tests, self._results.latest), RUN, arguments=run.arguments
            )
            yield from (lsp.CodeLens(self._range(line), each) for each in (result, run, debug))
        for function in functions:
            command = self._command(
                texts.of_function(function), RUN, f"{self._file}:{function.line}"
            )
            yield lsp.CodeLens(self._range(function.line), command)

    def actions(self, index: int, problems: Problems) -> list[lsp.Command]:
        """For editors that have no lenses: the tests of this line, or else the test above it."""
        tests = self._failing_at(index, problems)
        above = [line for line in self._tests if self._range(line).start.line <= index]
        tests = tests or (self._tests[max(above)] if above else [])
        return (
            self._commands(tests, "Mouse: run the test", "Mouse: debug the test") if tests else []
        )

    def hover(self, index: int, problems: Problems) -> lsp.Hover | None:
        defined = (ts for line, ts in self._tests.items() if self._range(line).start.line == index)
        tests = self._failing_at(index, problems) or next(defined, [])
        parts = [
            texts.hover(test.failure, is_outdated=self._results.latest.is_outdated(test))
            for test in tests
            if test.failure
        ]
        if (hidden := len(parts) - _MOST_IN_A_HOVER) > 0:
            parts[_MOST_IN_A_HOVER:] = [f"and {hidden:,} more"]
        # As plain text, so that nothing that a test prints is Markdown, a link or a command.
        return (
            lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.PlainText, "\n\n".join(parts)))
            if parts
            else None
        )

    def _failing_at(self, index: int, problems: Problems) -> list[FeedTest]:
        return [
            problem.test
            for problem, place in problems.in_file(self._file)
            if self._documents.range_of(place, self._shown).start.line == index
        ]

    def _commands(self, tests: list[FeedTest], run: str, debug: str) -> list[lsp.Command]:
        ids = list(dict.fromkeys(test.test_id for test in tests))
        first = next((test for test in tests if test.failure), tests[0])
        return [
            self._command(run, RUN, *(ids if len(ids) <= _MOST_IN_A_COMMAND else [first.file])),
            self._command(debug, DEBUG, first.test_id, suite=first.suite),
        ]

    def _command(self, title: str, name: str, *tests: str, suite: str | None = None) -> lsp.Command:
        argument = {"root": self._results.latest.root, "tests": list(tests)}
        return lsp.Command(title, name, arguments=[argument | ({"suite": suite} if suite else {})])

    def _range(self, line: int) -> lsp.Range:
        return self._documents.range_of(Place(self._file, line, self._saved), self._shown)
