"""A fork gives what a cold start gives, or is not used."""

import re
from typing import Any

import pytest

from tests.harness import Project, counts
from tests.runners.environments import MIDDLE, NEWEST, OLDEST
from tests.runners.support import (
    BODY_EDIT,
    REPORTS_ITS_PATH,
    SHOP,
    failures,
    likely_after,
    paths_taken,
    use,
)

SHAPES = """
    import functools

    def doubled(function):
        @functools.wraps(function)
        def wrapper(*args):
            return 2 * function(*args) + ZERO
        return wrapper

    class Base:
        def size(self):
            return 1

    class Box(Base):
        __hidden = 1

        def size(self):
            return super().size() + ZERO

        def private(self):
            return self.__hidden + ZERO

        @property
        def area(self):
            return 1 + ZERO

        @classmethod
        def made(cls):
            return 1 + ZERO

    @doubled
    def decorated():
        return 1 + ZERO

    def closure(number):
        return lambda: [number + ZERO for _ in "x"][0]

    def generator():
        yield 1 + ZERO

    async def coroutine():
        return 1 + ZERO

    def unedited(divisor):
        return 1 / divisor

    def at_import():
        return 10

    TEN = at_import()
""".replace("ZERO", "int(0)")
TESTS = """
    import pytest
    from shapes import *

    def test_super(): assert Box().size() == 1
    def test_private(): assert Box().private() == 1
    def test_property(): assert Box().area == 1
    def test_classmethod(): assert Box.made() == 1
    def test_decorated(): assert decorated() == 2
    def test_closure(): assert closure(1)() == 1
    def test_generator(): assert list(generator()) == [1]
    def test_moved(): unedited(Box.made() == 1)
    def test_at_import(): assert (TEN, at_import()) == (10, 10)

    def test_coroutine():
        with pytest.raises(StopIteration, match="1"):
            coroutine().send(None)

    def test_edited():
        found = [1, 2]
        assert found == [1, 2]

    def test_below():
        assert Box.made() == 1
"""


def details(report: dict[str, Any]) -> dict[str, str]:
    return {
        name: re.sub(r"0x\w+", "", "{line}\n{error_message}\n{stack_trace}".format(**failure))
        for name, failure in failures(report).items()
    }


@pytest.mark.parametrize(
    "environment", [OLDEST, pytest.param(MIDDLE, marks=pytest.mark.thorough), NEWEST]
)
def test_swapped_bodies_fail_as_a_cold_start_does(project: Project, environment: str) -> None:
    use(project, environment)
    project.environ["MOUSE_RETRIES"] = "0"
    project.write({"shapes.py": SHAPES, "test_shapes.py": TESTS, "conftest.py": REPORTS_ITS_PATH})
    source = (project.root / "shapes.py").read_text()
    longer = source.replace("int(0)", "int(\n5)")

    swapped = likely_after(project, ("shapes.py", source, longer))
    assert paths_taken(swapped) == {"late"}
    assert counts(swapped)[1] == 10
    assert details(swapped) == details(project.wait())

    swapped = likely_after(project, ("test_shapes.py", "found = [1, 2]", "\n\n    found = [1, 3]"))
    assert paths_taken(swapped) == {"late"}
    assert "At index 1 diff: 3 != 2" in failures(swapped)["test_edited"]["error_message"]
    assert details(swapped) == details(project.wait())

    collected = likely_after(project, ("shapes.py", "return 10", "return 11"))
    assert paths_taken(collected) == {"early"}
    assert "(11, 11)" in failures(collected)["test_at_import"]["error_message"]


POOL = """
    from concurrent.futures import ThreadPoolExecutor
    POOL = ThreadPoolExecutor(1)
    POOL.submit(int).result()

    @pytest.fixture(autouse=True)
    def use_it():
        POOL.submit(int).result()
"""
DATABASE = """
    import sqlite3
    DATABASE = sqlite3.connect("../data.db", timeout=0, isolation_level=None)
    DATABASE.execute("create table if not exists t (x)")
    DATABASE.execute("begin exclusive")
"""
SESSION = """
    def pytest_sessionstart(): os.mkdir("../lock")
    def pytest_sessionfinish(): os.rmdir("../lock")
"""
UNFORKABLE = {
    "thread": (POOL, "starts a thread"),
    "socket": ("\n    import socket\n    LINK = socket.socketpair()\n", "opens a connection"),
    "database": (DATABASE, "opens a connection"),
    "session": (SESSION, "tears it down in hooks"),
}


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(name, marks=pytest.mark.thorough if name in ("database", "session") else ())
        for name in UNFORKABLE
    ],
)
def test_a_project_that_cannot_be_forked_falls_back_and_says_why(
    project: Project, case: str
) -> None:
    source, words = UNFORKABLE[case]
    project.write(SHOP | {"conftest.py": REPORTS_ITS_PATH + source})
    project.warm_up()
    assert words in " ".join(project.status()["daemon"]["notes"])
    report = likely_after(project, BODY_EDIT)
    assert paths_taken(report) == {"early"}
    assert counts(report) == counts(project.wait()) == (1, 1, 0)


def test_a_plugin_with_a_thread_makes_likely_runs_cold(project: Project) -> None:
    plugin = "import threading as t\nt.Thread(target=t.Event().wait, daemon=True).start()"
    project.environ["PYTEST_PLUGINS"] = "threaded"
    project.write(SHOP | {"conftest.py": REPORTS_ITS_PATH, "threaded.py": plugin})
    assert paths_taken(likely_after(project, BODY_EDIT)) == {"cold"}
    assert "start cold" in " ".join(project.status()["daemon"]["notes"])
