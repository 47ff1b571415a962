"""Choosing tests by a build tool's units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.impact.units import prioritize_units, reach_units
from mouse.model.edits import ChangeKind, Depth, Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, Usage
from mouse.model.suite_index import SuiteIndex
from mouse.model.units import Unit


class GoLike:
    isolates_files = False

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        return path.endswith("_test.go")

    def is_config(self, path: str) -> bool:
        return path == "go.mod"

    def setup_scope(self, path: str) -> None:
        return None


def unit(folder: str, **fields: Any) -> Unit:
    tests = [f"{folder}/a_test.go".removeprefix("./")]
    return replace(Unit(name=folder, folder=folder, test_files=tests, private=tests), **fields)


UNITS = [
    unit("."),
    unit("money", inputs=["money/rates.csv", "money/both.txt"]),
    unit("money/tax"),
    unit("moneybox"),
    unit("cart", uses=["money"]),
    unit("shop", uses=["cart"]),
    unit("report", tests_use=["cart"]),
    unit("mail", uses=["report"]),
    unit("tool", test_files=()),
]
USERS_OF_MONEY = {"money", "cart", "shop", "report"}


def index(units: Sequence[Unit], **fields: Any) -> SuiteIndex:
    known = SuiteIndex(
        layout=GoLike(),
        directory=".",
        patterns=[],
        test_files={file for each in units for file in each.test_files},
        unobserved=set(),
        usage={},
        spawning_modules=set(),
        links=set(),
        belongs_elsewhere=lambda path: False,
    )
    return replace(known, **fields)


def edit(path: str, kind: ChangeKind = "modified") -> Edit:
    return Edit(path=path, kind=kind, depth=Depth.DATA)


def reach(*edits: Edit, units: Sequence[Unit] = UNITS, **known: Any) -> Selection:
    return reach_units([*edits], units, index(units, **known), lambda p: p.endswith(".go"))


def folders(selection: Selection) -> set[str]:
    assert not selection.whole
    return {file.rpartition("/")[0] or "." for file in selection.files}


@pytest.mark.parametrize(
    ("path", "reached"),
    [
        ("money/a.go", USERS_OF_MONEY),
        ("money/rates.csv", USERS_OF_MONEY),
        ("money/a_test.go", {"money"}),
        ("money/tax/a.go", {"money/tax"}),
        ("moneybox/a.go", {"moneybox"}),
        ("main.go", {"."}),
    ],
)
def test_a_change_reaches_its_unit_and_those_that_use_it(path: str, reached: set[str]) -> None:
    assert folders(reach(edit(path))) == reached


def test_the_reason_is_the_route() -> None:
    files = reach(edit("money/a.go")).files

    assert files["shop/a_test.go"] == "shop -> cart -> money -> money/a.go"
    assert files["report/a_test.go"] == "the tests of report -> cart -> money -> money/a.go"


def test_a_file_that_both_a_unit_and_its_tests_embed_is_not_private() -> None:
    units = [replace(u, private=["money/both.txt"]) if u.name == "money" else u for u in UNITS]

    assert folders(reach(edit("money/both.txt"), units=units)) == USERS_OF_MONEY


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (edit("go.mod"), "configures"),
        (edit("shop/a.go", "deleted"), "deleted"),
        (edit("shop/testdata/order.json"), "data"),
        (edit("tool/main.go"), "must still compile"),
    ],
)
def test_what_cannot_be_followed_runs_everything(change: Edit, reason: str) -> None:
    assert reason in reach(edit("moneybox/a.go"), change).whole


def test_with_no_units_everything_runs() -> None:
    assert reach(edit("a.go"), units=[]).whole


@pytest.mark.parametrize(
    "known",
    [
        {"usage": {"mail/a_test.go": Usage(reads={"shop/a.go"})}},
        {"usage": {"mail/a_test.go": Usage(listed={"."})}},
        {"usage": {"mail/a_test.go": Usage(spawns=True)}},
        {"unobserved": {"mail/a_test.go"}},
        {"links": {("shop/a.go", "mail/a_test.go")}},
    ],
)
def test_what_runs_have_shown_adds_to_the_graph(known: dict[str, Any]) -> None:
    assert folders(reach(edit("shop/a.go", "added"), **known)) == {"shop", "mail"}


def test_a_file_whose_reader_is_not_known_runs_everything() -> None:
    assert reach(edit("shop/a.go"), usage={SESSION: Usage(reads={"shop/a.go"})}).whole


def test_a_file_that_the_build_reads_follows_the_graph() -> None:
    usage = {SESSION: Usage(reads={"money/rates.csv"})}

    assert folders(reach(edit("money/rates.csv"), usage=usage)) == USERS_OF_MONEY


_NAMES = st.sampled_from(["a", "ab", "a/b", "a/b/c", ".a", "."])
_EDGES = st.sets(st.tuples(_NAMES, _NAMES), max_size=10)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(uses=_EDGES, tests_use=_EDGES, changed=st.sets(_NAMES, min_size=1, max_size=2))
def test_exactly_the_tests_that_link_a_changed_unit_are_reached(
    uses: set[tuple[str, str]], tests_use: set[tuple[str, str]], changed: set[str]
) -> None:
    names = {name for edge in uses | tests_use for name in edge} | changed
    units = [
        unit(
            name,
            uses=[used for user, used in uses if user == name],
            tests_use=[used for user, used in tests_use if user == name],
        )
        for name in sorted(names)
    ]
    graph = nx.DiGraph(list(uses))
    graph.add_edges_from((("tests", user), used) for user, used in tests_use)
    graph.add_edges_from((("tests", name), name) for name in names)

    selection = reach(*(edit(f"{name}/x.go".removeprefix("./")) for name in changed), units=units)

    assert folders(selection) == {n for n in names if changed & nx.descendants(graph, ("tests", n))}


@pytest.mark.parametrize(
    ("path", "prioritized"),
    [
        ("cart/line_test.go", ["cart/line_test.go"]),
        ("cart/total.go", ["cart/total_test.go"]),
        ("cart/other.go", ["cart/line_test.go", "cart/total_test.go"]),
        ("tool/line.go", ["cart/line_test.go"]),
        ("tool/main.go", []),
    ],
)
def test_a_likely_run_prioritizes_by_name_and_then_by_folder(
    path: str, prioritized: list[str]
) -> None:
    known = index([], test_files={"cart/line_test.go", "cart/total_test.go", "x/total_test.go"})

    assert [test.key for test in prioritize_units([edit(path)], known)] == prioritized
