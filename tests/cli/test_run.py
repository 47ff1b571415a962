"""`mouse run` and `mouse affected`, with no daemon."""

import sqlite3
from contextlib import closing

import pytest

from blackboard.location import state_dir
from tests.daemon.support import SHOP, TOTAL, Gate, break_total, fix_total
from tests.harness import counts, failed_ids


def test_run_chooses_by_git_path_failure_and_filter(project):
    project.write(SHOP)
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Begin")
    before = project.tree()
    assert counts(project.run("--all")) == (2, 0, 0)
    assert project.tree() == before
    nothing = project.mouse("run")
    assert nothing.exit_code == 0 and "no test is affected" in nothing.out

    break_total(project)
    affected = project.mouse("affected", "--json").report
    [suite] = affected["test_suites"]
    assert (suite["type"], suite["framework"]) == ("unit", "pytest")
    assert (suite["files"], affected["total_tests"]) == (["tests/test_prices.py"], 1)
    assert "tests/test_prices.py -> prices.py" in suite["reasoning"]
    assert affected["estimated_total_time_ms"] == suite["estimated_time_ms"]
    assert suite["estimated_time_ms"] >= suite["start_up_ms"] > 50, "pytest's start takes time"
    assert project.mouse("status").exit_code == 3

    failing = project.mouse("run")
    assert failing.exit_code == 1
    assert "tests/test_prices.py:4" in failing.out and f"failed {TOTAL}" in failing.err
    assert project.mouse("status").exit_code == 1
    assert counts(project.run("--filter", "title")) == (1, 0, 0)
    assert failed_ids(project.status()) == {TOTAL}
    project.git("commit", "-am", "Break")
    assert counts(project.run("--since", "HEAD~1", "--retries=0")) == (0, 1, 0)

    fix_total(project)
    assert counts(project.run("--only-failed")) == (1, 0, 0)
    assert project.run("names.py")["changed_files"] == ["names.py"]
    assert not project.status()["daemon"]["running"]


def test_a_suite_past_its_timeout_fails(project):
    project.write(SHOP)
    gate = Gate(project)
    gate.shut()
    answer = project.mouse("run", "--all", "--json", "--timeout=1", "--retries=0")
    assert answer.exit_code in (1, 2)
    assert answer.report["errors"][0]["type"] == "timeout"


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({}, "run --all", "no tests"),
        (SHOP, "run missing.py", "does not exist"),
        (SHOP, "run ../outside.py", "outside"),
        (SHOP, "run", "git"),
        (SHOP, "run --suite nightly", "no suite 'nightly'"),
        (SHOP, "affected missing.py", "does not exist"),
        *(
            ({"mouse.toml": "retrys = 1"}, command, "'retries'")
            for command in ("run --all", "start", "watch", "status", "wait")
        ),
    ],
)
def test_bad_input_gets_one_line(project, files, arguments, cause):
    project.write(files)
    answer = project.mouse(*arguments.split())
    assert (answer.exit_code, answer.out, answer.err.count("\n")) == (2, "", 1)
    assert cause in answer.err and "; " in answer.err


def test_a_store_from_a_newer_release_is_refused_unharmed(project):
    project.write(SHOP)
    project.status()
    store = state_dir(project.root) / "state.db"
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version = 999")
    before = store.read_bytes()
    answer = project.mouse("run", "--all")
    assert (answer.exit_code, answer.err.count("\n")) == (2, 1)
    assert "newer" in answer.err
    assert store.read_bytes() == before


@pytest.mark.parametrize("command", ["run", "status", "wait"])
def test_an_error_is_json_when_json_was_asked_for(project, command):
    project.write({"mouse.toml": "retries = ["})
    answer = project.mouse(command, "--json")
    assert (answer.exit_code, answer.report["status"]) == (2, "error")
    assert answer.report["errors"][0]["type"] == "validation"


@pytest.mark.parametrize(
    "arguments",
    [
        "run --all --only-failed",
        "run --timeout=inf",
        "wait --likely --full",
        "start --full-interval=nan",
    ],
)
def test_bad_usage_is_refused(project, arguments):
    answer = project.mouse(*arguments.split())
    assert (answer.exit_code, answer.out) == (2, "")
    assert "Error: " in answer.err
