"""Runs that crash, hang, are cancelled or never begin."""

import subprocess
import sys

import pytest

from tests.harness import Project, counts, eventually, failed_ids
from tests.runners.environments import NEWEST, OLDEST, TOO_OLD
from tests.runners.support import (
    BODY_EDIT,
    CONSTANT_EDIT,
    SHOP,
    configure,
    failures,
    likely_after,
    run_cold,
    use,
)

KILLERS = """
    import ctypes, os, pytest
    from shop import price

    BROKEN = lambda: price(1) != 2

    @pytest.fixture
    def dies_in_teardown():
        broken = BROKEN()
        yield
        if broken: os._exit(0)

    def test_exits():
        if BROKEN(): os._exit(0)

    def test_segfaults():
        if BROKEN(): ctypes.string_at(0)

    def test_interrupts():
        if BROKEN(): raise KeyboardInterrupt

    def test_ends_the_session():
        if BROKEN(): pytest.exit("enough")

    def test_dies_late(dies_in_teardown): pass

    def test_breakpoint():
        if BROKEN(): breakpoint()
"""
KILLED = {"test_exits", "test_segfaults", "test_interrupts", "test_ends_the_session"}


def test_tests_that_end_their_process_fail_and_the_rest_run(project: Project) -> None:
    project.environ["MOUSE_RETRIES"] = "0"
    project.write(SHOP | {"test_killers.py": KILLERS})
    reports = [likely_after(project, edit) for edit in (BODY_EDIT, CONSTANT_EDIT)]
    for report in [*reports, cold := project.wait()]:
        assert failures(report).keys() == KILLED | {
            "test_dies_late",
            "test_price",
            "test_breakpoint",
        }
        assert counts(report) == (1, 7, 0)
    assert "Segmentation fault" in failures(cold)["test_segfaults"]["error_message"]


@pytest.mark.parametrize("environment", [OLDEST, NEWEST])
@pytest.mark.parametrize("named", ["", "test_a.py test_b.py test_c.py test_shop.py"])
def test_files_that_end_their_process_fail_and_the_rest_run(
    project: Project, environment: str, named: str
) -> None:
    use(project, environment)
    project.write(SHOP)
    project.write(
        {
            "test_a.py": "import nowhere_at_all",
            "test_b.py": "import os; os._exit(0)",
            "test_c.py": "import sys; sys.exit(0)",
        }
    )
    configure(project, f"addopts = {named}")
    report = run_cold(project)
    assert failed_ids(report) == {"test_a.py", "test_b.py", "test_c.py"}
    assert (counts(report), report["errors"]) == ((2, 3, 0), [])


@pytest.mark.parametrize("other", ["", "import nowhere_at_all"])
def test_a_crash_after_loading_is_not_blamed_on_a_file(project: Project, other: str) -> None:
    hook = "import os\ndef pytest_collection_modifyitems(): os._exit(0)"
    project.write(SHOP | {"conftest.py": hook, "test_other.py": other})
    report = run_cold(project)
    assert failed_ids(report) == ({"test_other.py"} if other else set())
    assert [error["type"] for error in report["errors"]] == ["crash"]


@pytest.mark.parametrize("source", ["def test_dies(): os._exit(1)", "os._exit(1)"])
def test_a_crash_in_a_worker(project: Project, source: str) -> None:
    use(project, NEWEST, "xdist.plugin")
    project.write(SHOP | {"test_a.py": f"import os\n{source}"})
    configure(project, "addopts = -n 1")
    report = run_cold(project)
    assert counts(report) == (2, 1, 0)
    assert report["failures"][0]["file"] == "test_a.py"


@pytest.mark.parametrize("environment", [OLDEST, NEWEST])
@pytest.mark.parametrize("conftest", ["conftest.py", "deep/er/conftest.py"])
def test_a_conftest_that_cannot_load_fails_until_fixed(
    project: Project, environment: str, conftest: str
) -> None:
    use(project, environment)
    project.write(
        SHOP | {"deep/er/test_deep.py": "def test_deep(): pass", conftest: "x = 1\n1 / 0"}
    )
    report = run_cold(project)
    [failure] = report["failures"]
    assert (report["status"], failure["file"], failure["line"]) == ("fail", conftest, 2)
    assert failure["error_message"].startswith("ZeroDivisionError")
    project.replace(conftest, "1 / 0", "")
    assert counts(project.wait()) == (3, 0, 0)


def test_a_timeout_keeps_what_was_done(project: Project) -> None:
    project.write(SHOP)
    run_cold(project)  # so that the timeout is not spent compiling pytest
    project.write({"test_spin.py": "import time\ndef test_spins():\n    time.sleep(600)\n"})
    report = run_cold(project, "--timeout=6")
    assert (report["status"], counts(report)) == ("fail", (2, 1, 0))
    assert [error["type"] for error in report["errors"]] == ["timeout"]
    [failure] = report["failures"]
    assert (failure["category"], failure["line"]) == ("timeout", 3)


def test_a_hang_in_a_fork_is_reported_and_a_cancelled_run_is_not_red(project: Project) -> None:
    log = project.root.parent / "log"
    project.write(SHOP)
    project.write(
        {
            "test_shop.py": f"""
                import pytest, time
                from shop import price

                @pytest.fixture(scope="session")
                def server():
                    with open({str(log)!r}, "a", buffering=1) as log:
                        log.write("(")
                        log.flush()
                        yield
                        log.write(")")

                def test_waits(server):
                    time.sleep(0 if price(1) == 2 else 600)
            """
        }
    )
    [failure] = likely_after(project, BODY_EDIT)["failures"]
    assert failure["error_message"].startswith("hung: still running after")
    eventually(lambda: log.read_text().endswith("("))
    seq = project.last_seq()
    project.write({"shop.py": SHOP["shop.py"]})
    assert project.result("settled", after=seq)["status"] == "pass"
    assert not project.events("TEST_FAILED", after=seq)
    eventually(lambda: not log.read_text().replace("()", ""))


def assert_refused(project: Project, words: str) -> None:
    answer = project.mouse("run", "--all", "--json")
    [error] = answer.report["errors"]
    assert (answer.exit_code, answer.report["status"]) == (2, "error")
    assert words in error["message"]
    assert "\n" not in error["message"]


def test_no_pytest(project: Project) -> None:
    bare = project.root.parent / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    project.environ["MOUSE_PYTHON"] = str(bare)
    project.write(SHOP)
    assert_refused(project, "/bare/bin/python pytest`")


def test_a_pytest_that_is_too_old(project: Project) -> None:
    use(project, TOO_OLD)
    project.write(SHOP)
    assert_refused(project, "needs pytest 7")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"test_shop.py": ""}, "has no tests"),
        ({"pytest.ini": "[pytest]\naddopts = --no-such"}, "unrecognized arguments: --no-such"),
        ({"pytest.ini": "[pytest]\naddopts = -p no_such"}, "no_such"),
        ({"pytest.ini": "[pytest]\naddopts = --collect-only"}, "before it ran the tests"),
        ({"pytest.ini": "[pytest\n"}, "pytest.ini:1"),
    ],
)
def test_a_run_that_proves_nothing_is_an_error(
    project: Project, files: dict[str, str], words: str
) -> None:
    project.write(SHOP | files)
    assert_refused(project, words)


def test_an_exit_code_that_no_test_explains_fails_the_command(project: Project) -> None:
    project.write(
        SHOP | {"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 1"}
    )
    report = run_cold(project)
    assert (report["status"], failed_ids(report)) == ("fail", {"python -m pytest"})
