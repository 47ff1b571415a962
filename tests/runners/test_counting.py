"""Mouse's counts are those of pytest's closing line, on every path."""

import subprocess

import pytest

from tests.harness import Project, counts, failed_ids
from tests.runners.environments import MIDDLE, NEWEST, OLDEST
from tests.runners.support import (
    BODY_EDIT,
    CONSTANT_EDIT,
    SHOP,
    configure,
    failures,
    likely_after,
    paths_taken,
    plain_counts,
    run_cold,
    use,
)
from tests.runners.zoo import ZOO

UNLOADABLE = {
    "test_syntax.py": "x = 1\ndef broken(:\n",
    "test_import.py": "print('so far')\nimport nowhere_at_all\n",
    "test_absent.py": "import pytest\npytest.importorskip('nowhere_at_all')\n",
}


@pytest.mark.parametrize(
    "environment", [OLDEST, pytest.param(MIDDLE, marks=pytest.mark.thorough), NEWEST]
)
def test_the_zoo_on_every_path(project: Project, environment: str) -> None:
    use(project, environment)
    project.environ["MOUSE_RETRIES"] = "0"
    project.write(ZOO)
    configure(project, "filterwarnings = error")
    late = likely_after(project, BODY_EDIT)
    early = likely_after(project, CONSTANT_EDIT)
    cold = project.wait()
    assert [paths_taken(r) for r in (late, early, cold)] == [{"late"}, {"early"}, {"cold"}]
    expected = plain_counts(project)
    assert counts(cold) == counts(early) == expected
    # A likely run has no trace of a test that passed only by being skipped.
    assert counts(late)[:2] == expected[:2]
    assert failed_ids(late) == failed_ids(early) == failed_ids(cold)


def test_the_zoo_under_xdist(project: Project) -> None:
    use(project, NEWEST, "xdist.plugin")
    project.write(ZOO | UNLOADABLE)
    project.replace("test_counting.py", "os.urandom(4).hex()", "None")
    project.replace("test_running.py", '"\\udc80" + ', "")
    configure(project, "addopts = -n 2")
    assert counts(run_cold(project)) == plain_counts(project)


def test_failures_say_what_and_where(project: Project) -> None:
    project.write(ZOO | UNLOADABLE)
    report = run_cold(project)
    assert counts(report) == plain_counts(project)
    found = failures(report)
    assert found["test_passes_then_errs"]["error_message"] == "RuntimeError: in teardown"
    assert "in teardown" in found["test_fails_then_errs"]["stack_trace"]
    assert found["test_lacks_a_fixture"]["error_message"] == "fixture 'nowhere' not found"
    assert "XPASS(strict)" in found["test_strictly_xpasses"]["error_message"]
    assert found["test_syntax.py"]["line"] == found["test_import.py"]["line"] == 2
    assert "so far" in found["test_import.py"]["output"]
    for field in ("output", "error_message", "stack_trace"):
        assert 1000 < len(found["test_floods"][field]) <= 64 * 1024
    rerun = found["test_odd_ids[a::b]"]["rerun_command"]
    done = subprocess.run(
        ["sh", "-c", rerun], cwd=project.root, env=project.environ, capture_output=True, text=True
    )
    assert "1 failed in" in done.stdout


def test_parameters_that_change_places_each_run_once(project: Project) -> None:
    """As those of a set do. Here they turn by one at each collection."""
    turns = project.root.parent / "turns"
    project.write(
        {
            "test_set.py": f"""
                import os, pytest

                with open({str(turns)!r}, "a") as turns:
                    turn = turns.tell() % 4
                    turns.write(".")

                @pytest.mark.parametrize("name", "abcdabcd"[turn : turn + 4])
                def test_name(name):
                    if name == "b":
                        os._exit(1)
                    assert name != "c"
            """
        }
    )
    report = project.run("--all")
    assert counts(report) == (2, 2, 0)
    assert failures(report).keys() == {"test_name[b]", "test_name[c]"}
    for failure in report["failures"]:
        assert {retry["result"] for retry in failure["retry_results"]} == {"fail"}


def test_a_failure_with_an_unstable_id_is_found_again(project: Project) -> None:
    project.write(
        {
            "test_ids.py": """
                import os, pytest

                @pytest.mark.parametrize("number", [1, 2], ids=lambda _: os.urandom(4).hex())
                def test_number(number):
                    assert number == 1
            """
        }
    )
    [failure] = project.run("--all")["failures"]
    assert failure["classification"] == "real_failure"
    assert {retry["result"] for retry in failure["retry_results"]} == {"fail"}


def test_a_file_collected_twice_counts_twice(project: Project) -> None:
    project.write(SHOP)
    configure(project, "addopts = --keep-duplicates test_shop.py test_shop.py")
    assert counts(run_cold(project)) == plain_counts(project) == (4, 0, 0)
