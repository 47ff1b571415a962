"""What an orchestrator is told of each result."""

import json
from datetime import UTC, datetime
from typing import Any

import pytest

from blackboard import Event
from mouse.daemon.integrations.orchestrator import Lines


def failure(name: str, *, is_new: bool = True) -> dict[str, Any]:
    texts = ("test_name", "rerun_command", "error_message", "stack_trace", "output", "suggestion")
    return dict.fromkeys(texts, "x" * 5000) | {
        "test_id": name,
        "suite": "unit",
        "file": "test_a.py",
        "line": 3,
        "classification": "real_failure",
        "classification_reason": "",
        "confidence": 1,
        "category": "assertion",
        "is_new": is_new,
    }


def result(stage: str, status: str, project: str, *failures: dict[str, Any]) -> Event:
    counts = {"total": 9, "passed": 7, "failed": 2 * (project == "fail"), "skipped": 0}
    data = {
        "run_id": "r",
        "stage": stage,
        "status": status,
        "passed": 4,
        "failed": len(failures),
        "files_tested": [f"tests/test_{n}.py" for n in range(500)],
        "trigger": "continuous",
        "caused_by": [],
        "message": "4 passed",
        "project": {"status": project, **counts},
        "report": {"run_id": "r", "root": "/", "status": status, "failures": failures},
    }
    now = datetime.now(UTC)
    return Event(seq=1, id="a", timestamp=now, agent="mouse", event_type="TEST_RESULT", data=data)


@pytest.mark.parametrize(
    ("status", "project", "expected"),
    [
        ("pass", "pass", ("pass", 4, 0, "PASS")),
        ("pass", "fail", ("fail", 4, 2, "FAIL")),
        ("pass", "unknown", ("unknown", 0, 0, "NOT SETTLED")),
        ("pass", "error", ("error", 4, 1, "ERROR")),
        ("error", "unknown", ("error", 4, 1, "ERROR")),
    ],
)
def test_a_line_is_green_only_if_the_project_is(status: str, project: str, expected: Any) -> None:
    data = (Lines()(result("settled", status, project)) or {})["data"]
    word = data["message"].partition(":")[0]
    assert (data["status"], data["passed"], data["failed"], word) == expected


def test_a_likely_result_is_told_only_for_a_new_failure() -> None:
    lines = Lines()
    assert not lines(result("likely", "pass", "unknown"))
    assert not lines(result("likely", "fail", "fail", failure("old", is_new=False)))
    assert lines(result("likely", "fail", "fail", failure("new")))
    assert not lines(result("likely", "fail", "fail", failure("new")))
    assert lines(result("settled", "pass", "pass"))
    assert lines(result("likely", "fail", "fail", failure("new")))
    assert not lines(result("settled", "pass", "pass").model_copy(update={"data": {}}))


def test_a_line_stays_short_and_puts_new_failures_first() -> None:
    old = [failure(f"old {n}", is_new=False) for n in range(300)]
    line = Lines()(result("settled", "fail", "fail", *old, failure("new")))
    assert line
    assert len(json.dumps(line)) < 1500
    data = line["data"]
    assert (data["failed"], data["more_files"], data["failures"][0]["test"]) == (301, 490, "new")
