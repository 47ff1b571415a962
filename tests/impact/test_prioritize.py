"""How wide a likely run is, for each kind of edit to Python."""

from dataclasses import replace

import pytest

from mouse.impact.prioritize import Prioritizer
from mouse.impact.traces import Traces
from mouse.model.records import Record
from mouse.runners.pytest.layout import PytestLayout
from tests.impact.test_compare import compared
from tests.impact.test_isolated import index_of
from tests.impact.test_javascript import graph_of

SOURCE = """
RATE = 1
@cache
def tax(n=1):
    return n * RATE
def total():
    return 0
def unused(m=1):
    return m
"""
CALLERS = {"test_shop.py::test_tax"}
USERS = {"test_shop.py::test_tax", "test_shop.py::test_total", "test_shop.py"}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("shop.py", "n * RATE", "n + RATE", CALLERS),
        ("shop.py", "n=1", "n=2", CALLERS),
        ("shop.py", "tax(n=1)", "tax(n=1, *, year)", CALLERS),
        ("shop.py", "@cache", "@lru_cache", CALLERS),
        ("shop.py", "RATE = 1", "RATE = 2", USERS),
        ("shop.py", "m=1", "m=2", USERS),
        ("conftest.py", "@cache", "@fixture(autouse=True)", USERS),
    ],
)
def test_only_callers_run_if_only_they_can_tell(
    path: str, old: str, new: str, expected: set[str]
) -> None:
    calls = {f"test_shop.py::test_{name}": [f"{path}::{name}"] for name in ("tax", "total")}
    counts = {"passed": 1, "failed": 0, "skipped": 0, "duration_ms": 1}
    records = {key: Record(test_id=key, key=key, file="test_shop.py", **counts) for key in calls}
    index = replace(
        index_of(isolates=False), layout=PytestLayout("."), patterns=[], test_files={"test_shop.py"}
    )
    edit = replace(compared(SOURCE.encode(), SOURCE.replace(old, new).encode()), path=path)
    with graph_of({path: SOURCE, "test_shop.py": "import shop"}) as (graph, _):
        prioritized = Prioritizer(Traces(calls.items()), records, lambda: graph, index).at([edit])
    assert {target.key for target in prioritized} == expected
