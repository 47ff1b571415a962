"""Scanning and resolving JavaScript and TypeScript, with no runner."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.impact.graph import ImportGraph
from mouse.impact.javascript import JavaScript
from mouse.impact.language import Tie
from mouse.impact.source_cache import SourceCache
from mouse.model.edits import Depth
from mouse.store.cache import Cache
from tests.impact.test_graph import Tree

Contents = Mapping[str, object]


@contextmanager
def graph_of(contents: Contents) -> Iterator[tuple[ImportGraph, Tree]]:
    """What is not text is written as JSON."""
    with tempfile.TemporaryDirectory() as root, closing(Cache(Path(root))) as cache, cache.batch():
        tree = Tree(Path(root))
        for path, content in contents.items():
            tree.put(path, content if isinstance(content, str) else json.dumps(content))
        graph = ImportGraph(SourceCache(tree.root, cache))
        graph.update(tree.digests)
        yield graph, tree


CERTAIN = [
    "import './a'",
    "import x, { y } from './a.js'; x()",
    "import * as x from '../src/a'; export default { x }",
    "import type from './a'; type()",
    '\ufeffimport {\r\n  x,\r\n} from "./a.ts"\r\nx()\r\n',
    "export * from './a'",
    "export { x as y } from './a' with { type: 'js' }",
    "import x = require('./a')",
    "function f() { return require(/* why */ `./a`) }",
    "const load = createRequire(import.meta.url); load('./a')",
    "require.resolve('./a')",
    "vi.mock('./a')",
    "jest.mock('./b').mock('./a')",
    "await vi.importActual<typeof import('./a')>('./a')",
    "jest.requireActual('./a')",
    "import x from './a?raw'; x",
    "import { x } from './a'\nfunction half( { x",
    "/** @jest-environment ./a.ts */",
]
POSSIBLE = [
    "await import('./a')",
    "import { T } from './a'; let x: T",
    "import { type T } from './a'",
    "vi.mock('./a', () => ({}))",
    "new Worker(new URL('./a.ts', import.meta.url))",
]
TYPES = [
    "import type { T } from './a'",
    "export type { T } from './a'",
    "export type * from './a'",
    "let x: typeof import('./a')",
    '/// <reference path="a.ts" />',
]
NONE = ["// import './a'", "const s = \"require('./a')\"", "new URL('./a', import.meta.url)"]


def test_each_way_to_import_has_its_tie() -> None:
    ways = {Tie.CERTAIN: CERTAIN, Tie.POSSIBLE: POSSIBLE, Tie.TYPES: TYPES, None: NONE}
    texts = {text: tie for tie, texts in ways.items() for text in texts}
    paths = {text: f"src/user{number}.ts" for number, text in enumerate(texts)}
    with graph_of({"src/a.ts": "", **{path: text for text, path in paths.items()}}) as (graph, _):
        reached = {tie: graph.dependents(["src/a.ts"], weakest=tie) for tie in Tie}
    found = {
        text: max((tie for tie in Tie if path in reached[tie]), default=None)
        for text, path in paths.items()
    }
    assert found == texts


PROJECT = {
    "package.json": {"dependencies": {"react": "1"}},
    "tsconfig.base.json": """\ufeff{ // shared\r
        "compilerOptions": { /* "paths": {} */ "paths": {"~shared/*": ["shared/*",],},},}""",
    "shared/é [x].ts": "",
    "app/package.json": {
        "name": "app",
        "imports": {"#db/*": {"node": "./src/db/*.js"}, "#lib": "@x/lib", "#ui": "react"},
        "dependencies": {
            "renamed": "file:../old",
            "by-path": "workspace:../old",
            "by-name": "workspace:@x/lib@*",
        },
    },
    "app/tsconfig.json": {"extends": ["../tsconfig.base"], "references": [{"path": "./settings"}]},
    "app/settings/tsconfig.json": {"extends": "@x/config/strict"},
    "config/more/strict.json": {"compilerOptions": {"paths": {"~old": ["../../old/start"]}}},
    "app/tsconfig.app.json": {"extends": "@x/config/web.json"},
    "config/package.json": {"name": "@x/config", "exports": {"./strict": "./more/strict.json"}},
    "config/web.json": {
        "compilerOptions": {"baseUrl": "${configDir}/src", "paths": {"@/*": ["./*"]}}
    },
    "app/src/db/pool.ts": "",
    "app/src/ui/index.tsx": "",
    "app/src/ui/__mocks__/index.ts": "",
    "app/src/Card.vue": "",
    "app/src/rates.json": "{}",
    "app/src/look.css": "",
    "app/src/esm.mts": "",
    "__mocks__/react.js": "",
    "lib/package.json": {
        "name": "@x/lib",
        "exports": {".": {"import": "./dist/index.mjs"}, "./parts/*": "./src/parts/*.ts"},
    },
    "lib/src/index.ts": "",
    "lib/src/parts/one.ts": "",
    "bundle/package.json": {"name": "bundle", "main": "dist/bundle.umd.js"},
    "bundle/src/main.ts": "",
    "old/package.json": {"main": "start"},
    "old/start.js": "",
}
MEANINGS = {
    "~shared/é [x]": {"shared/é [x].ts"},
    "#db/pool": {"app/src/db/pool.ts"},
    "@/ui": {"app/src/ui/index.tsx", "app/src/ui/__mocks__/index.ts"},
    "db/pool.js": {"app/src/db/pool.ts"},
    "./Card.vue": {"app/src/Card.vue"},
    "./rates": {"app/src/rates.json"},
    "./look.css?inline": {"app/src/look.css"},
    "/src/esm.mjs": {"app/src/esm.mts"},
    "react": {"__mocks__/react.js"},
    "@x/lib": {"lib/src/index.ts"},
    "@x/lib/parts/one": {"lib/src/parts/one.ts"},
    "bundle": {"bundle/src/main.ts"},
    "renamed": {"old/start.js"},
    "by-path": {"old/start.js"},
    "by-name": {"lib/src/index.ts"},
    "#lib": {"lib/src/index.ts"},
    "#ui": set(),
    "~old": {"old/start.js"},
    "../../old/": {"old/start.js"},
    "node:fs": set(),
    "fs/promises": set(),
    "$lib/unknown": None,
    "./generated": None,
}


def test_each_specifier_leads_to_its_files_alone() -> None:
    users = {name: f"app/src/user{number}.js" for number, name in enumerate(MEANINGS)}
    with graph_of(PROJECT | {path: f"import '{name}'" for name, path in users.items()}) as (g, _):
        found = {
            name: None
            if g.links[user].imports_anything
            else {path for path in PROJECT if user in g.dependents([path])}
            for name, user in users.items()
        }
    assert found == MEANINGS


@pytest.mark.parametrize(
    "call", ["import(name)", "require(`./${name}`)", "import.meta.glob('./*.ts')"]
)
def test_a_computed_import_widens_and_is_named(call: str) -> None:
    with graph_of({"a.js": "", "b.js": call, "c.py": ""}) as (graph, _):
        assert call in graph.describe(graph.dependents(["a.js"], widen=True), "b.js")
        assert list(graph.dependents(["c.py"], widen=True)) == ["c.py"]


@pytest.mark.parametrize("text", ["", "[]", "{", '{"extends": "./tsconfig", "exports": 1}', "\0"])
def test_settings_that_make_no_sense_resolve_nothing(text: str) -> None:
    with graph_of({"package.json": text, "tsconfig.json": text, "a.ts": "import 'b'"}) as (g, _):
        assert g.links["a.ts"].unresolved == "'b'"


def test_a_component_has_the_imports_and_lines_of_its_scripts() -> None:
    text = """<template>it's <b/></template>\n<script setup lang="ts" generic="T extends A<B>">
import type { P } from './a'\nfunction f(p: P) {\n}\n</script>\n<style src="./a.css"></style>"""
    with graph_of({"a.ts": "", "a.css": "", "C.vue": text}) as (graph, _):
        assert "C.vue" in graph.dependents(["a.ts"]).keys() & graph.dependents(["a.css"])
    assert JavaScript().spans("C.vue", text.encode()) == [("f", 4, 5)]


def test_functions_are_named_and_compared() -> None:
    old = b"""export function a() {\n  const inner = () => 1\n}
class K {\n  m() { return <b/> }\n  n = () => 2\n}\nexports.c = function () {}
it('x', () => {}); test.each([1])('y', () => {}); /x/.test('x')"""
    language = JavaScript()
    spans = [("a", 1, 3), ("K.m", 5, 5), ("K.n", 6, 6), ("exports.c", 8, 8)]
    assert language.spans("a.tsx", old) == language.spans("a.js", old) == spans
    assert language.compare("a.js", old, "", old.replace(b"2", b"3")).functions == ("K.n",)
    assert language.compare("a.js", old, "", b"// new\n" + old).depth is Depth.CODE
    assert language.scan("a.js", old).test_count == 2


def test_importing_the_graph_does_not_load_tree_sitter() -> None:
    code = "import sys, mouse.impact.graph; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


SOURCES = ["a.ts", "a/index.js", "b.js", "p/src/index.ts", "p/src/c.ts", "p/a.ts", "a.json"]
SETTINGS = {
    "tsconfig.json": ['{"extends": "./base"}', '{"compilerOptions": {"baseUrl": "p"}}'],
    "base.json": ['{"compilerOptions": {"paths": {"@/*": ["*"]}}}', "{}"],
    "p/package.json": ['{"name": "p", "main": "dist/index.js"}', '{"name": "a"}'],
}
specifiers = st.sampled_from(["./a", "../a", "./b.js", "@/a", "a", "p", "./p", "./c"])
texts = st.lists(specifiers.map("import '{}'".format), max_size=3).map("\n".join)
changes = st.tuples(st.sampled_from(SOURCES), st.none() | texts) | st.sampled_from(
    [(path, text) for path, texts in SETTINGS.items() for text in (None, *texts)]
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.tuples(changes, st.sampled_from([0, 1, 2, 99, 99])), min_size=6, max_size=20))
def test_updates_equal_a_fresh_build(history: list[tuple[tuple[str, str | None], int]]) -> None:
    def edges(graph: ImportGraph) -> object:
        graph.update(tree.digests)
        return graph.links, [set(graph.dependents([path])) for path in SOURCES]

    with (
        graph_of({}) as (graph, tree),
        closing(Cache(Path(tempfile.mkdtemp(dir=tree.root)))) as new,
    ):
        for (path, text), progress in history:
            tree.put(path, text)
            list(islice(graph.updating(tree.digests), progress))
        assert edges(graph) == edges(ImportGraph(SourceCache(tree.root, new)))
