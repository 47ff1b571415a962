"""What the differential benchmark does to a generated Node project."""

import random
import re
from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

from benchmarks.node_web import Web

Texts = Mapping[str, str | None]


class Step(NamedTuple):
    kind: str
    texts: Texts  # how the project differs from what was generated
    module: str | None = None  # the one module that this step modifies, if that is all it does
    is_interrupted: bool = False  # the next is saved as soon as its settled run begins
    is_hasty: bool = False  # it is saved without waiting for the last one to be recorded


def scenarios(web: Web, seed: int) -> Iterator[list[Step]]:
    """Each starts from the generated project. Every third changes the next module's value."""
    generator = random.Random(seed)
    modules = [path for path in web.modules if _bumped(web.files[path]) != web.files[path]]
    generator.shuffle(modules)
    values = cycle(modules)
    while True:
        others = list(_one_of_each_kind(web, generator))
        generator.shuffle(others)
        for number, other in enumerate(others):
            if number % 2 == 0:
                path = next(values)
                yield [Step("value", {path: _bumped(web.files[path])}, path)]
            yield other


def _one_of_each_kind(web: Web, generator: random.Random) -> Iterator[list[Step]]:
    files, suffix = web.files, web.suffix
    endings = {"throw": "throw new Error('no');\n", "syntax": "function (\n", "comment": "// no\n"}
    for kind, ending in endings.items():
        path = generator.choice(web.modules)
        yield [Step(kind, {path: files[path] + ending}, path)]
    for stem in ("unused", "__mocks__/db", "globbed/a" if web.is_typed else "mocked"):
        yield [Step("delete", {f"src/{stem}{suffix}": None})]
    path = generator.choice(web.modules)
    yield [Step("rename", {path: None, f"src/renamed{suffix}": files[path]})]
    folder = generator.choice([path for path in web.modules if re.match(r"src/m\d+/", path)])
    yield [Step("shadow an index", dict([web.module(folder.rpartition("/")[0], "0")]))]
    yield [Step("add to a listed folder", dict([web.module("src/plugins/b", "0")]))]
    yield [Step("add prose to a listed folder", {"src/plugins/notes.md": "Notes\n"})]
    yield [Step("add a test", dict([web.test("new", "", "1", "toBe(2)")]))]
    yield [Step("delete a test", {f"test/m1.test{suffix}": None})]
    for path in filter(files.__contains__, ("src/rates.json", "test/amount.txt", "test/golden.md")):
        yield [Step("data", {path: files[path].replace("1", "2")})]
    path = f"test/__snapshots__/snapshot.test{suffix}.snap"
    yield [Step("snapshot", {path: files[path].replace("`1`", "`2`")})]
    yield [
        Step("barrel", {f"src/barrel{suffix}": files[f"src/barrel{suffix}"].replace("inner", "m1")})
    ]
    config = next(path for path in files if ".config." in path)
    yield [Step("alias", {config: files[config].replace("~only-here", "~gone")})]
    several = generator.sample(web.modules, 3)
    yield [Step("several at once", {path: _bumped(files[path]) for path in several})]
    path = "packages/lib/package.json"
    yield [Step("exports", {path: files[path].replace("index", "rate")})]
    if web.is_typed:
        own = "if (import.meta.vitest) test('own', () => expect(value).toBe(0));\n"
        yield [Step("tests in a module", {"src/unused.ts": files["src/unused.ts"] + own})]
    yield from _in_two_steps(web)
    yield from in_functions(web)


def in_functions(web: Web) -> Iterator[list[Step]]:
    path = web.toolbox.path
    for saves in web.toolbox.edits():
        yield [Step(each.kind, {path: text}, path, is_hasty=each.is_hasty) for each, text in saves]


def _in_two_steps(web: Web) -> Iterator[list[Step]]:
    """The first makes a test file load what it was never seen to, and the second changes that."""
    files, suffix = web.files, web.suffix
    unused, dormant, loader = (f"src/{stem}{suffix}" for stem in ("unused", "dormant", "loader"))
    path, text = web.module("src/inner", "a", web.importing("a", "~only-here/unused"))
    yield [
        Step("import by an alias", {path: text}, path),
        Step("what that alias names", {path: text, unused: _bumped(files[unused])}, unused),
    ]
    awake = {loader: files[loader].replace("false", "true")}
    for is_interrupted in (False, True):
        yield [
            Step("wake a lazy import", awake, loader, is_interrupted),
            Step(
                "what it now loads",
                awake | {dormant: _bumped(files[dormant])},
                is_hasty=is_interrupted,
            ),
        ]


def _bumped(text: str) -> str:
    return re.sub(r"(?<=\+ )\d+", lambda number: str(int(number[0]) + 1), text, count=1)
