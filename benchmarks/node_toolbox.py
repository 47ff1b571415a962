"""Functions behind a barrel file, and edits inside them that attack selection by function."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOOLS = """\
globalThis.note?.('src/toolbox/tools$suffix');
import { rate } from './rates';
function start() { return 10; }
export const FIRST = start();
export function plain() { return 11; }
export const curried = (a) => (b) => a + b + 12;
export class Drawer {
  size = () => 13;
  static make() { return new Drawer(); }
  get depth() { return 14; }
  async *items() { yield 15; }
}
export function printed() { return 16; }
export function spare() { return 17; }
export function late() { return 18; }
export function located() { return new Error().stack; }
"""
_IMPORTS = "import * as box from '../src/toolbox/index';\n"
_LOADED = "(await $load('../src/toolbox/index'))"
# By name: what comes before the test, what it works out, and what that is.
_TESTS = {
    "first": (_IMPORTS, "box.FIRST", 10),
    "plain": (_IMPORTS, "box.plain() + box.curried(1).length", 12),
    "curried": (_IMPORTS, "box.curried(1)(2)", 15),
    "field": (_IMPORTS, "box.Drawer.make().size()", 13),
    "members": (
        _IMPORTS,
        "new box.Drawer().depth + (await new box.Drawer().items().next()).value",
        29,
    ),
    "printed": (_IMPORTS, "Number(/\\d+/.exec(String(box.printed))[0])", 16),
    "located": (_IMPORTS, "Number(/tools\\.\\w+:(\\d+)/.exec(box.located())[1])", 16),
    "late": (f"{_IMPORTS}afterAll(() => expect(box.late()).toBe(18));\n", "1", 1),
    "reloaded": ("", f"{_LOADED}.plain() + ($runner.resetModules(), {_LOADED}.FIRST)", 21),
    "automock": (f"$runner.mock('../src/toolbox/tools');\n{_IMPORTS}", "box.plain() ?? 1", 1),
    "rates": (_IMPORTS, "box.FIRST * (globalThis.rate ?? 2)", 20),
}
_RAW = ("import text from '../src/toolbox/tools.ts?raw';\n", "text.split('return 17').length", 2)


class Change(NamedTuple):
    kind: str
    old: str
    new: str
    is_hasty: bool = False  # it is saved before the last one can be recorded


_ONE_STEP = [
    Change("function", "return 11", "return 12"),
    Change("function, harmlessly", "return 11", "return 10 + 1"),
    Change("function that runs at import", "return 10", "return 9"),
    Change("inner function", "b + 12", "b + 13"),
    Change("outer function", "(b) =>", "(b, c) =>"),
    Change("field's function", "=> 13", "=> 14"),
    Change("getter", "return 14", "return 15"),
    Change("generator", "yield 15", "yield 16"),
    Change("function that is printed", "return 16", "return 17"),
    Change("function that a hook calls", "return 18", "return 19"),
    Change("function that none calls", "return 17", "return 18"),
    Change("lines of a function", "return 16", "\nreturn 16"),
    Change("error that only a compiler sees", "return 16", "let a; let a; return 16"),
    Change("import that a function keeps", "return 16", "return 16 + rate"),
    Change("mock in a function", "return 16", "$runner.mock('./tools'); return 16"),
]
# The first has a test file call a function that it was never seen to, and the second changes that.
_TWO_STEPS = [
    [
        Change("call another function", "return 11", "return late() - 7"),
        Change("the function now called", "return 18", "return 19"),
    ],
    [
        Change("call another function", "return 11", "return spare() - 6"),
        Change("the function now called, at once", "return 17", "return 17 + 1", is_hasty=True),
    ],
]


class Toolbox:
    def __init__(self, *, is_typed: bool) -> None:
        self._is_typed = is_typed
        self._suffix = ".ts" if is_typed else ".js"
        self.path = f"src/toolbox/tools{self._suffix}"
        rates = f"export const rate = {'(globalThis.rate = 3)' if is_typed else 3};\n"
        sources = {"tools": _TOOLS, "index": "export * from './tools';\n", "rates": rates}
        self.files = {
            f"src/toolbox/{stem}{self._suffix}": self._written(text)
            for stem, text in sources.items()
        }

    def tests(self) -> Iterator[tuple[str, str, str, int]]:
        tests = _TESTS | ({"raw": _RAW} if self._is_typed else {})
        for name, (head, expression, expected) in tests.items():
            yield f"box-{name}", self._written(head), self._written(expression), expected

    def edits(self) -> Iterator[list[tuple[Change, str]]]:
        """Series of saves, each with the module's new text."""
        for series in (*([change] for change in _ONE_STEP), *_TWO_STEPS):
            text, saves = self.files[self.path], []
            for change in series:
                text = text.replace(change.old, self._written(change.new), 1)
                saves.append((change, text))
            yield saves

    def _written(self, text: str) -> str:
        runner, load = ("vi", "import") if self._is_typed else ("jest", "require")
        text = text.replace("$suffix", self._suffix).replace("$runner", runner)
        text = text.replace("$load", load)
        return text if self._is_typed else _commonjs(text)


def _commonjs(text: str) -> str:
    names = re.findall(r"^export (?:function|class|const) (\w+)", text, re.M)
    text = re.sub(r"export \* from ('.*');", r"module.exports = require(\1);", text)
    text = re.sub(r"import (?:\* as )?(.+) from ('.*');", r"const \1 = require(\2);", text)
    exports = f"module.exports = {{ {', '.join(names)} }};\n" if names else ""
    return re.sub(r"^export ", "", text, flags=re.M) + exports
