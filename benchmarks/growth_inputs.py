"""Inputs of any size, plain and awkward, each with the work that Mouse does on it."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from blackboard import Blackboard
from mouse.impact.languages import language_of
from mouse.impact.lines import changed_lines, spans_in, text_of
from mouse.impact.python.syntax import parse
from mouse.model.errors import MouseError
from mouse.model.outcomes import Outcome
from mouse.project.requests import read_request
from mouse.project.secrets import Masker
from mouse.project.settings import load_settings
from mouse.project.tree import Tree
from mouse.project.variables import variables_for_tests
from mouse.runners.formats import junit, lcov
from mouse.runners.formats.places import Places
from mouse.runners.formats.results import Outcomes, Result
from mouse.runners.formats.tap import Tap

Work = Callable[[], object]
Prepare = Callable[[Path, int], Work]  # is given an empty folder and a size, and is not timed
Text = Callable[[int], str]


class Input(NamedTuple):
    name: str
    size: int
    prepare: Prepare


def each(template: str, *, before: str = "", after: str = "") -> Text:
    """`@` stands for a number that counts up."""
    return lambda size: before + "".join(template.replace("@", str(n)) for n in range(size)) + after


def _file(name: str, text: Text, read: Callable[[Path], object]) -> Prepare:
    def prepare(folder: Path, size: int) -> Work:
        (folder / name).write_text(text(size))
        return lambda: read(folder / name)

    return prepare


def _refused(read: Callable[[Path], object]) -> Callable[[Path], None]:
    def refused(file: Path) -> None:
        with suppress(MouseError, ValueError):
            read(file)
            raise AssertionError(f"{file.name} was accepted")

    return refused


def _settings(file: Path) -> object:
    return load_settings(file.parent, {})


def _request(file: Path) -> object:
    return read_request(io.BytesIO(file.read_bytes()))


def _variables(file: Path) -> object:
    return Masker(variables_for_tests(file.parent, {}))


def _event(folder: Path, size: int) -> Work:
    data = {"files": [{"name": f"src/{n}.py"} for n in range(size)]}

    def post_and_read() -> object:
        with Blackboard(folder) as board:
            return json.loads(board.read(after=board.post("NOTE", data).seq - 1)[0].to_json())

    return post_and_read


def _tree(ignored: Text, files: Text) -> Prepare:
    def prepare(folder: Path, size: int) -> Work:
        (folder / ".gitignore").write_text(ignored(size))
        for name in files(size).split():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(name)
        return lambda: Tree(folder, ()).scan({})

    return prepare


def _scanned(file: Path) -> object:
    language, content = language_of(file.name), file.read_bytes()
    assert language
    parse.cache_clear()
    quoted = [text_of(content, span) for span in spans_in(file.name, content)]
    return language.scan(file.name, content), quoted


def _compared(file: Path) -> object:
    """Every function and every constant is edited."""
    language, old = language_of(file.name), file.read_bytes()
    assert language
    new = old.replace(b"+ 1", b"+ 2")
    edit = language.compare(file.name, old, language.outline(old), new)
    return edit, changed_lines(file.name, old, new)


def _outcomes(file: Path, results: list[Result]) -> list[Outcome]:
    return list(map(Outcomes(Places(file.parent, file.parent)).of, results))


def _junit(file: Path) -> object:
    return _outcomes(file, junit.results_in(file))


def _tap(file: Path) -> object:
    results: list[Result] = []
    tap = Tap(results.append)
    for line in file.read_text().splitlines():
        tap.read(line)
    tap.end()
    return _outcomes(file, results)


def _lcov(file: Path) -> object:
    return lcov.measurement_in(file.read_text())


def _masked(file: Path) -> object:
    secrets = {f"TOKEN_{n}": f"hunter{n}-aaaaaaaaaaaa" for n in range(10)}
    return Masker(secrets)(file.read_text())


_SUITES = each("[[suite]]\nname = 's@'\nafter = ['first']\n", after="[[suite]]\nname = 'first'\n")
_COMMENTED = each("# note @\n", before="working_directory: /\n")
_SOURCES = {
    "a.py": each("import m@\nC@ = 0 + 1\ndef f@(x):\n    return x * C@ + 1\n"),
    "a.ts": each("import a@ from './m@';\nexport function f@(x: T): T {\n  return x + 1;\n}\n"),
    "a.rb": each("require 'm@'\nclass C@\n  def f(x)\n    D@.of(x) + 1\n  end\nend\n"),
}
_CASES = each(
    "<testcase name='t'><failure message='no @'>at a.py:@</failure></testcase>",
    before="<testsuite>",
    after="</testsuite>",
)
_POINTS = each("not ok - t\n  ---\n  message: no @\n  ...\nok - u\n", before="TAP version 13\n")
_RECORD = "SF:a@.c\nFN:1,f\nFNDA:1,f\nDA:1,1\nDA:2,0\n"
_FEW_FILES = each("src/m@.py ")(20)

INPUTS = (
    Input("settings: suites", 500, _file("mouse.toml", _SUITES, _settings)),
    Input("settings: unknown keys", 2000, _file("mouse.toml", each("k@=1\n"), _refused(_settings))),
    Input("request", 5000, _file("request", _COMMENTED, _request)),
    Input("request: unknown fields", 200, _file("request", each("k@: 1\n"), _refused(_request))),
    Input("event", 3000, _event),
    Input(".gitignore: lines", 400, _tree(each("/out@/*.log\n"), lambda _: _FEW_FILES)),
    Input(".gitignore: stars", 3, _tree(each("*a", after="b"), lambda _: "a" * 40)),
    Input(".env.test", 500, _file(".env.test", each("KEY_@='secret-@ ${HOME}'\n"), _variables)),
    *(Input(f"scan {name}", 400, _file(name, text, _scanned)) for name, text in _SOURCES.items()),
    *(Input(f"edit {name}", 200, _file(name, text, _compared)) for name, text in _SOURCES.items()),
    Input("scan a.py: half-typed", 1000, _file("a.py", each("from m@ import (a,\n"), _scanned)),
    Input("JUnit", 1000, _file("junit.xml", _CASES, _junit)),
    Input("TAP", 300, _file("tap", _POINTS, _tap)),
    Input("LCOV", 1000, _file("lcov", each(_RECORD + "end_of_record\n"), _lcov)),
    Input("LCOV: cut short", 300, _file("lcov", each(_RECORD), _refused(_lcov))),
    Input("masking", 2000, _file("output", each("line @ hunter1-aaaa... and so on\n"), _masked)),
    Input("masking: all alike", 2000, _file("output", each("aaa"), _masked)),
    Input("files in the tree", 500, _tree(lambda _: "*.log\n", each("d@/a.py d@/b.log "))),
)
