"""What a program that only knows the blackboard sees."""

import json
import os
import signal
import subprocess
import sys

import pytest

from blackboard.events import MAX_EVENT_BYTES
from tests.daemon.support import (
    TOTAL,
    Gate,
    answer_to,
    assert_all_answered_once,
    break_total,
    fix_total,
    post,
    settled_results,
)
from tests.harness import counts, eventually, failed_ids

REPORT_FIELDS = """schema run_id root changed_files status summary suites failures flaky_candidates
    environment_issues coverage errors warnings raw_output_excerpt mouse_commentary"""
SUITE_FIELDS = """name type language runner test_command build_command build_status status exit_code
    retry_count summary artifacts"""
FAILURE_FIELDS = """test_id test_name suite file line rerun_command error_message stack_trace output
    classification classification_reason confidence category retry_results related_changes
    suggestion route diagnosis"""
RESULT_FIELDS = """run_id stage status passed failed files_tested trigger caused_by message coverage
    project report"""


def has_fields(found, fields):
    return found.keys() >= set(fields.split())


def read_until_settled(subscriber):
    heard = {}
    for line in subscriber.stdout:
        event = json.loads(line)
        heard[event["event_type"], event["data"].get("stage")] = event
        if ("TEST_RESULT", "settled") in heard:
            return heard
    raise AssertionError("the subscriber ended")


def test_a_subscriber_hears_every_step_of_a_save(shop):
    before = shop.tree()
    shop.warm_up()
    [first] = settled_results(shop)
    assert (first["trigger"], first["files_tested"], first["passed"]) == ("full-suite", ["*"], 2)

    follow = ["read", "--follow", "--after", str(shop.last_seq())]
    script = "from blackboard.cli import main; main()"
    command = [sys.executable, "-c", script, "-C", str(shop.root), *follow]
    with subprocess.Popen(command, env=shop.environ, stdout=subprocess.PIPE) as subscriber:
        try:
            break_total(shop)
            heard = read_until_settled(subscriber)
        finally:
            subscriber.terminate()

    change = heard["FILE_CHANGED", None]
    assert change.keys() == {"seq", "id", "timestamp", "agent", "event_type", "data"}
    assert change["data"]["file"] == "prices.py"
    for stage in ("likely", "settled"):
        events = [heard[kind, stage] for kind in ("TEST_STARTED", "TEST_FAILED", "TEST_RESULT")]
        assert sorted(events, key=lambda event: event["seq"]) == events
        started, failed, result = (event["data"] for event in events)
        assert started["run_id"] == failed["run_id"] == result["run_id"]
        assert (started["changed_files"], started["test_count"]) == (["prices.py"], 1)
        assert started["estimated_time_ms"] >= 0
        assert failed["failure"]["test_id"] == TOTAL
        assert has_fields(failed["failure"], FAILURE_FIELDS)
        assert has_fields(result, RESULT_FIELDS)
        assert (result["status"], result["passed"], result["failed"]) == ("fail", 0, 1)
        assert result["files_tested"] == ["tests/test_prices.py"]
        assert result["trigger"] == "continuous"
        assert change["seq"] in result["caused_by"]
        assert TOTAL in result["message"] and "\n" not in result["message"]
        assert [result["project"][key] for key in ("status", "passed", "failed")] == ["fail", 1, 1]
    report = result["report"]
    assert has_fields(report, REPORT_FIELDS) and has_fields(report["suites"][0], SUITE_FIELDS)
    assert report["root"] == str(shop.root)
    [failure] = report["failures"]
    assert (failure["classification"], failure["category"]) == ("real_failure", "assertion")
    assert (failure["file"], failure["line"]) == ("tests/test_prices.py", 4)
    assert failure["retry_results"][0]["result"] == "fail"

    seq = shop.last_seq()
    fix_total(shop)
    assert shop.result("likely", after=seq)["project"]["status"] == "unknown"
    assert shop.result("settled", after=seq)["project"]["status"] == "pass"
    shop.mouse("stop")
    states = [event.data for event in shop.events("AGENT_STATUS")]
    assert {state["agent"] for state in states} == {"mouse"}
    assert [states[n]["status"] for n in (0, 1, -1)] == ["started", "idle", "stopped"]
    assert shop.tree() == before


def test_bus_only_answers_each_post_however_odd(shop):
    shop.mouse("start", "--bus-only")
    shop.warm_up()
    break_total(shop)
    assert shop.mouse("status").exit_code == 3
    assert shop.events("FILE_CHANGED") == []

    seq = post(shop, {"path": str(shop.root / "prices.py")})
    assert answer_to(shop, seq)["report"]["failures"][0]["classification"] == "real_failure"
    assert shop.events("TEST_FAILED", after=seq)[0].data["failure"]["test_id"] == TOTAL

    harmless = [{"filename": "names.py"}, {"files": ["./names.py", "no such é.py"]}, {"file": "."}]
    faulty = [{}, {"file": 7}, {"files": [{}]}, {"file": "../outside.py"}, {"file": "a\0b"}]
    unruly = [{"file": ""}, {"file": "x" * 5000}, {"file": "a/" * 5000}, {"file": "prices.py/x"}]
    for data in harmless + faulty + unruly:
        seq = post(shop, data)
        result = answer_to(shop, seq)
        assert (result["status"], result["files_tested"]) == ("fail", []), data
        complaints = [line for line in result["report"]["warnings"] if f" {seq} " in line]
        assert data in unruly or len(complaints) == (data in faulty), data

    fix_total(shop)
    assert shop.wait()["status"] == "pass"
    assert_all_answered_once(shop)


def test_no_post_is_lost_to_downtime_a_cancelled_run_or_a_kill(shop):
    gate = Gate(shop)
    while_down = post(shop, {"file": "prices.py"})
    shop.warm_up()
    assert answer_to(shop, while_down)["status"] == "pass"

    gate.shut()
    shop.replace("prices.py", "a + b", "b + a")
    gate.await_entry()
    during_a_run = post(shop, {"file": "names.py"})
    shop.replace("prices.py", "b + a", "a - b")
    gate.await_stop()
    gate.let_through()
    gate.await_entry(2)
    assert gate.log[:3] == ["up", "down", "up"]

    os.kill(shop.status()["daemon"]["pid"], signal.SIGKILL)
    eventually(lambda: not shop.status()["daemon"]["running"])
    assert shop.mouse("status").exit_code == 3
    gate.open()
    shop.replace("names.py", "title()", "upper()")
    assert counts(shop.wait()) == (1, 2, 0)
    assert answer_to(shop, during_a_run)["failed"] == 2
    assert_all_answered_once(shop)


def test_an_oversized_report_is_trimmed_in_its_event_only(project):
    source = """
        import pytest

        @pytest.mark.parametrize("n", range(40))
        def test_loud(n):
            pytest.fail("é😀\\x01" * 9000, pytrace=False)
        """
    project.write({"test_loud.py": source, "mouse.toml": "retries = 0"})
    whole = project.wait()
    assert len(json.dumps(whole, ensure_ascii=False).encode()) > MAX_EVENT_BYTES
    assert len(failed_ids(whole)) == 40
    [result] = settled_results(project)
    assert result["failed"] == 40
    assert "trimmed" in result["report"]["warnings"][-1]
    assert not whole["warnings"]


@pytest.mark.parametrize("moment", ["before", "during"])
def test_a_save_that_a_run_comes_across_first_is_still_posted(shop, moment):
    """With no watcher, the run always wins the race to the file."""
    gate = Gate(shop)
    shop.mouse("start", "--bus-only")
    shop.wait()
    gate.shut()
    shop.replace("prices.py", "def total", "TAX = 0\n\ndef total")
    if moment == "before":
        shop.write({"pytest.ini": "[pytest]\npythonpath = . \n"})  # which has no likely run
        shop.replace("names.py", "title()", "upper()")
    seq = post(shop, {"files": ["prices.py", "pytest.ini"]})
    gate.await_entry()
    if moment == "during":
        shop.replace("names.py", "title()", "upper()")
    gate.open()
    answer_to(shop, seq)

    assert failed_ids(shop.wait()) == {"tests/test_names.py::test_title"}
    assert [e.data["files"] for e in shop.events("FILE_CHANGED", after=seq)] == [["names.py"]]
    assert_all_answered_once(shop)
