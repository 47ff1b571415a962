"""What is selected in a JavaScript suite, given what its test files were seen to use."""

from dataclasses import dataclass, replace

import pytest

from mouse.impact.javascript import JavaScript
from mouse.impact.prioritize import Prioritizer
from mouse.impact.reach import reach
from mouse.impact.source_cache import unseen_edit
from mouse.impact.traces import Traces
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, Usage
from mouse.model.suite_index import SuiteIndex
from tests.impact.test_javascript import Contents, graph_of

PROJECT = {
    "package.json": {"devDependencies": {"vitest": "4"}},
    "vitest.config.ts": "import './plugin'",
    "plugin.ts": "",
    "setup.ts": "",
    "cart.ts": "import './tax'; import type { T } from './types'; export const f = () => import('./lazy')",
    "tax.ts": "import './rates.json'",
    "types.ts": "",
    "lazy.ts": "",
    "rates.json": "{}",
    "unknown.yaml": "",
    "aliased.ts": "require('./native')",
    "native.js": "import('./deep')",
    "deep.js": "",
    "cart.test.ts": "import './cart'",
    "mocking.test.ts": "import './cart'; vi.mock('./tax', () => ({}))",
    "alias.test.ts": "import '$lib/aliased'",
    "reading.test.ts": "",
    "__snapshots__/cart.test.ts.snap": "",
}
USAGE = {
    SESSION: Usage(modules={"vitest.config.ts", "setup.ts"}),
    "cart.test.ts": Usage(modules={"cart.ts", "tax.ts", "rates.json"}),
    "mocking.test.ts": Usage(modules={"cart.ts"}),
    "alias.test.ts": Usage(modules={"aliased.ts"}),
    "reading.test.ts": Usage(reads={"rates.json"}),
}
WHOLE = "*"


@dataclass
class Layout:
    isolates_files: bool = True

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        return path.endswith(".test.ts")

    def is_config(self, path: str) -> bool:
        return path in ("package.json", "vitest.config.ts", "demo/vite.config.ts")

    def setup_scope(self, path: str) -> None:
        return None


def index_of(*, outdated: tuple[str, ...] = (), isolates: bool = True) -> SuiteIndex:
    return SuiteIndex(
        layout=Layout(isolates),
        directory=".",
        patterns=["*.test.ts"],
        test_files=USAGE.keys() - {SESSION},
        unobserved=set(),
        usage=USAGE if isolates else {},
        spawning_modules=set(),
        links=set(),
        belongs_elsewhere=lambda path: False,
        outdated=outdated,
    )


def selected(change: str, index: SuiteIndex, project: Contents = PROJECT) -> Selection:
    """`+path` is added, `-path` deleted, and a bare path modified."""
    path = change.lstrip("+-")
    with graph_of(project) as (graph, tree):
        before = dict(tree.digests)
        tree.put(path, None if change[0] == "-" else f"{project.get(path, '')}\n")
        graph.update(tree.digests)
        return reach([unseen_edit(path, before, tree.digests)], lambda: graph, index)


def names(selection: Selection) -> str:
    return WHOLE if selection.whole else " ".join(f.split(".")[0] for f in sorted(selection.files))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("cart.ts", "cart mocking"),
        ("cart.test.ts", "cart"),
        ("tax.ts", "cart"),
        ("types.ts", ""),
        ("lazy.ts", ""),
        ("aliased.ts", "alias"),
        ("deep.js", "alias"),
        ("rates.json", "cart reading"),
        ("__snapshots__/cart.test.ts.snap", "cart"),
        ("-__snapshots__/cart.test.ts.snap", "cart"),
        ("-tax.ts", "alias cart mocking"),
        ("-lazy.ts", "alias cart mocking"),
        ("+tax.js", "alias cart mocking"),
        ("+post.md", "alias"),
        ("+new.test.ts", "new"),
        ("+__mocks__/fs.js", WHOLE),
        ("+new.json", WHOLE),
        ("unknown.yaml", WHOLE),
        ("setup.ts", WHOLE),
        ("plugin.ts", WHOLE),
    ],
)
def test_a_change_selects_what_it_affects(change: str, expected: str) -> None:
    assert names(selected(change, index_of())) == expected


@pytest.mark.parametrize("index", [index_of(outdated=(*USAGE,)), index_of(isolates=False)])
def test_without_current_observations_every_possible_import_counts(index: SuiteIndex) -> None:
    selection = selected("lazy.ts", index)
    assert names(selection) == "alias cart mocking"
    assert "cannot resolve '$lib/aliased'" in selection.files["alias.test.ts"]


def test_data_selects_the_files_whose_reads_are_out_of_date() -> None:
    assert "mocking" in names(selected("rates.json", index_of(outdated=("mocking.test.ts",))))


def test_the_config_of_a_demo_counts_only_if_the_runner_loads_it() -> None:
    project = {**PROJECT, "demo/vite.config.ts": "import '../cart'"}
    assert names(selected("cart.ts", index_of(), project)) == "cart mocking"
    loading = replace(index_of(), usage=USAGE | {SESSION: Usage(modules={"demo/vite.config.ts"})})
    assert names(selected("cart.ts", loading, project)) == WHOLE


def test_a_manifest_in_another_suites_package_reason_to_run_all() -> None:
    index = replace(index_of(), belongs_elsewhere=lambda path: True)
    project = {**PROJECT, "lib/package.json": "{}", "lib/tsconfig.json": "{}", "lib/a.json": "{}"}
    found = [names(selected(path, index, project)) for path in project if path.startswith("lib/")]
    assert found == [WHOLE, WHOLE, ""]


def test_a_new_file_may_hold_tests_where_the_runner_has_no_globs() -> None:
    assert names(selected("+check.ts", index_of())) == "alias"
    assert names(selected("+check.ts", replace(index_of(), patterns=[]))) == "alias check"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("1", "2", ""), ("3", "'3'", "cart"), ("number", "string", "cart"), ("1 }", "1", "cart")],
)
def test_a_body_with_a_written_type_is_hidden_from_type_checks(
    old: str, new: str, expected: str
) -> None:
    text = "export function f(): number { return 1 }\nexport const g = () => 3"
    project = {**PROJECT, "package.json": {"devDependencies": {"ts-jest": "29"}}, "types.ts": text}
    project |= {"mocking.test.ts": "", "alias.test.ts": ""}
    index = replace(index_of(), usage={**USAGE, "mocking.test.ts": Usage()})
    edit = JavaScript().compare("types.ts", text.encode(), "", text.replace(old, new).encode())
    with graph_of(project) as (graph, _):
        assert names(reach([edit], lambda: graph, index)) == expected


def test_a_module_that_gains_tests_of_its_own_is_selected() -> None:
    project = {**PROJECT, "own.ts": "if (import.meta.vitest) {}"}
    assert names(selected("own.ts", index_of(), project)) == "own"


def test_a_module_behind_its_manual_mock_is_not_loaded() -> None:
    mocking = {"mocking.test.ts": "import './cart'; vi.mock('./tax')", "__mocks__/tax.ts": ""}
    assert names(selected("tax.ts", index_of(), {**PROJECT, **mocking})) == "cart"
    assert names(selected("__mocks__/tax.ts", index_of(), {**PROJECT, **mocking})) == "mocking"


def test_types_count_where_they_are_checked() -> None:
    project = {**PROJECT, "package.json": {"devDependencies": {"ts-jest": "29"}}, "env.d.ts": ""}
    assert names(selected("types.ts", index_of(), project)) == "cart mocking"
    assert names(selected("types.ts", index_of(isolates=False), project)) == "alias cart mocking"
    assert names(selected("env.d.ts", index_of(), project)) == WHOLE


def test_a_likely_run_prioritizes_loaders_with_no_traces() -> None:
    with graph_of(PROJECT) as (graph, tree):
        prioritize = Prioritizer(Traces(), {}, lambda: graph, index_of())
        for path, file in {"tax.ts": "cart.test.ts", "aliased.ts": "alias.test.ts"}.items():
            prioritized = prioritize.at([unseen_edit(path, tree.digests, tree.digests)])
            assert [target.file for target in prioritized] == [file]


def test_names_tell_apart_files_that_are_equally_near() -> None:
    tests = [f"{name}.test.ts" for name in ("base", "cart", "slashes", "utilities")]
    project = {"utils.ts": "", "index.ts": "import './utils'"} | dict.fromkeys(
        tests, "import './index'"
    )
    index = replace(index_of(), test_files=set(tests), usage={})
    with graph_of(project) as (graph, tree):
        edit = replace(unseen_edit("utils.ts", tree.digests, tree.digests), functions=("hasSlash",))
        prioritized = Prioritizer(Traces(), {}, lambda: graph, index).at([edit])
    assert [target.file.partition(".")[0] for target in prioritized][:2] == ["utilities", "slashes"]
