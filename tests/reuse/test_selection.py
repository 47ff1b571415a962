"""What a harmless edit executes once inputs are recorded, and when Mouse falls back."""

import pytest

from tests.harness import Project, counts, eventually
from tests.impact.support import Changes, Watched
from tests.reuse.support import Recorded

SHOP = {
    "shop/__init__.py": "from shop.prices import *\nfrom shop.stock import *\n"
    "if False:\n    import shop.windows\n",
    "shop/prices.py": """
        RATE = 2

        def net(price):
            return price

        def gross(price, by=1):
            return price * RATE * by
    """,
    "shop/stock.py": """
        import pathlib

        class Shelf:
            size = 3

        def count():
            return int(pathlib.Path("stock.txt").read_text())
    """,
    "shop/windows.py": "def beep(): return 1",
    "stock.txt": "3",
    "test_prices.py": """
        import pytest, shop

        @pytest.mark.parametrize("price", [1, 2])
        def test_net(price):
            assert shop.net(price) == price

        def test_gross():
            assert shop.gross(1) >= 2
    """,
    "test_stock.py": """
        import multiprocessing, pytest, shop

        def test_count():
            with multiprocessing.get_context("fork").Pool(1) as pool:
                assert pool.apply(shop.count) >= 3

        def test_shelf():
            assert shop.Shelf().size >= 3

        @pytest.mark.skip
        def test_later():
            pass
    """,
}
NET = {"test_prices.py::test_net[1]", "test_prices.py::test_net[2]"}
GROSS, COUNT = "test_prices.py::test_gross", "test_stock.py::test_count"
EDIT_NET: Changes = {"shop/prices.py": ("return price\n", "return price + 0\n")}

HARMLESS: list[tuple[Changes, set[str]]] = [
    (EDIT_NET, NET),
    ({"shop/prices.py": ("RATE = 2", "RATE = 3")}, {GROSS}),
    ({"shop/prices.py": ("by=1", "by=2")}, {GROSS}),
    ({"shop/prices.py": ("RATE = 2", "import math\nRATE = 2\ndef unused(): pass")}, set()),
    ({"shop/stock.py": ("size = 3", "size = 4")}, {"test_stock.py::test_shelf"}),
    ({"stock.txt": "4"}, {COUNT}),
    ({"shop/windows.py": ("return 1", "return 2")}, set()),
    ({"shop/extra.py": "def later(): pass"}, set()),
    ({"test_stock.py": ("count) >= 3", "count) > 2")}, {COUNT}),
]


def test_an_edit_executes_only_the_tests_that_use_what_it_changed(project: Project) -> None:
    log = str(project.root.parent / "tests.log")  # which no test reads
    logging = (
        f"def pytest_runtest_call(item):\n    with open({log!r}, 'a') as f: f.write(item.name)"
    )
    recorded = Recorded(project, SHOP | {"conftest.py": logging})
    for changes, expected in HARMLESS:
        run = recorded.run(changes)
        summary = run.report["summary"]
        assert (run.report["status"], run.executed) == ("pass", expected), changes
        assert summary["total"] - summary["reused"] == len(expected)
        assert counts(project.status()) == (5, 0, 1)
        project.git("stash", "-uq")


def test_what_is_asked_for_by_name_always_executes(project: Project) -> None:
    recorded = Recorded(project, SHOP)
    assert recorded.run(EDIT_NET).executed == NET
    assert recorded.run({}).executed == set()
    assert recorded.affected()["files"] == ["test_prices.py", "test_stock.py"]
    assert len(recorded.run({}, "shop/prices.py").executed) == 6
    assert recorded.run({}, "--filter=gross").executed == {GROSS}
    project.environ["MOUSE_SELECTION"] = "Imports"
    assert len(recorded.run({}).executed) == 6


def test_the_idle_daemon_records_and_keeps_up_with_edits(project: Project) -> None:
    def executed(changes: Changes) -> int:
        eventually(lambda: project.activity() == "idle")
        seq = project.last_seq()
        assert watched.save(changes).failed == set()
        summary, event = project.status()["summary"], project.result("settled", after=seq)
        assert summary["total"] - summary["reused"] == event["passed"] + event["failed"]
        return event["passed"]

    watched = Watched(project, SHOP)
    assert executed({"shop/prices.py": ("return price\n", "return gross(price) // RATE\n")}) == 2
    # Only a recording that has kept up knows that `net` now calls it.
    assert executed({"shop/prices.py": ("price * RATE * by", "by * RATE * price")}) == 3
    assert executed({"test_new.py": "import shop\ndef test_it(): assert shop.count()"}) == 1
    assert executed({"stock.txt": "4"}) == 2


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"pytest.ini": "[pytest]\naddopts = -p xdist.plugin -n 2"}, "pytest-xdist"),
        (
            {"conftest.py": "import threading as t\nt.Thread(target=t.Event().wait, daemon=True).start()"},
            "starts a thread",
        ),
    ],
)  # fmt: skip
def test_a_suite_that_cannot_be_recorded_says_why(
    project: Project, files: dict[str, str], words: str
) -> None:
    recorded = Recorded(project, SHOP | files)
    [warning] = recorded.first["warnings"]
    recorded.save(EDIT_NET)
    assert words in warning and words in recorded.affected()["fall_back"]
    assert len(recorded.run({}).executed) == 6


def test_a_leak_is_found_in_another_environment_than_the_recordings(project: Project) -> None:
    victim = "import os\ndef test_it(): assert 'SALE' not in os.environ\n"
    recorded = Recorded(project, SHOP | {"test_victim.py": victim})
    project.environ["TZ"] = "Asia/Tokyo"
    leak = "import os; os.environ['SALE'] = '1'; return price\n"
    run = recorded.run({"shop/prices.py": ("return price\n", leak)})
    assert run.failed == {"test_victim.py::test_it"}
    assert "not those of its recording" in run.report["warnings"][0]


def test_affected_gives_its_reasons(project: Project) -> None:
    recorded = Recorded(project, SHOP)
    recorded.save(EDIT_NET)
    suite = recorded.affected()
    assert suite["reasons"] == {"test_prices.py": "it calls net in shop/prices.py"}
    assert (suite["test_count"], suite["fall_back"]) == (2, None)
    recorded.save({"shop/stock.py": ("class Shelf", "print()\nclass Shelf")})
    assert "line 3 of shop/stock.py runs code" in recorded.affected()["reasons"]["test_stock.py"]


def test_record_needs_all(project: Project) -> None:
    answer = project.mouse("run", "--record")
    assert answer.exit_code == 2 and "--all" in answer.err


TRAIL = {
    "lib.py": """
        TRAIL = {"all": ""}

        def visit(name):
            TRAIL["all"] += name

        def rare():
            return "x"
    """,
    "test_trail.py": "import lib\n"
    + "".join(
        f"def test_{name}(): lib.visit({'lib.rare()' if name in 'cg' else repr(name)})\n"
        for name in "abcdefghijkl"
    )
    + "def test_last(): assert 'y' not in lib.TRAIL['all']\n",
}
RARE = {"test_trail.py::test_c", "test_trail.py::test_g"}


def test_state_that_the_old_code_leaves_too_widens_nothing(project: Project) -> None:
    recorded = Recorded(project, TRAIL)
    assert recorded.run({"lib.py": ('"x"', '"x".lower()')}).executed == RARE
    assert recorded.run({"lib.py": ('"x"', '"y"')}).failed == {"test_trail.py::test_last"}


def test_a_module_that_pytest_rewrites_is_not_taken_for_the_old_code(project: Project) -> None:
    rewriting = {"conftest.py": "import pytest\npytest.register_assert_rewrite('lib')"}
    recorded = Recorded(project, TRAIL | rewriting)
    assert recorded.run({"lib.py": ('"x"', '"y"')}).failed == {"test_trail.py::test_last"}


def test_files_of_one_name_still_collide_in_a_later_run(project: Project) -> None:
    recorded = Recorded(project, SHOP | {"a/test_it.py": "def test_a(): pass"})
    assert recorded.run({"b/test_it.py": "def test_b(): pass"}).failed == {"b/test_it.py"}
    recorded.commit()
    assert recorded.run(EDIT_NET).failed == {"b/test_it.py"}


def test_a_new_test_file_runs_beside_an_edit_that_reaches_the_whole_suite(project: Project) -> None:
    files = {"conftest.py": "import rates\n", "test_old.py": "def test_old(): pass\n"}
    recorded = Recorded(project, files | {"rates.py": "def rate():\n    return 1\n"})

    run = recorded.run({"rates.py": ("1", "2"), "test_new.py": "def test_new():\n    assert 0\n"})

    assert run.failed == run.executed == {"test_new.py::test_new"}


def test_a_narrowed_run_that_times_out_leaves_the_wider_one_its_retries(project: Project) -> None:
    waits = "import time, delay\ndef test_it():\n    time.sleep(delay.seconds())\n"
    recorded = Recorded(
        project,
        {
            "delay.py": "def seconds():\n    return 0\n",
            "test_a.py": waits,
            "test_z.py": "import delay\ndef test_it():\n    assert delay.seconds() >= 0\n",
            "mouse.toml": "retries = 1\n[[suite]]\nrunner = 'pytest'\n",
        },
    )

    run = recorded.run({"delay.py": "def seconds():\n    return 600\n"}, "--timeout=5")

    assert run.failed == {"test_a.py::test_it"}
    assert run.report["summary"]["passed"] == 1
