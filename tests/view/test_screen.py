"""What the view shows for an update, with no terminal."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.cli.keys import Subcommand, commands_for
from mouse.engine.execution import progress
from mouse.engine.results.status import exit_code
from mouse.model.live import SuiteProgress, ViewUpdate
from mouse.model.outcomes import Outcome
from mouse.model.report import Coverage, Failure, RunError, StatusReport, SuiteReport, Summary
from mouse.present.live.places import Places
from mouse.present.live.screen import screen_lines
from mouse.present.live.state import ViewState
from mouse.present.short import short_status

ROOT = Path("/nowhere/shop")
HOSTILE = [
    "\x1b[2J",
    "\x1b]0;t\x07",
    "\x9b1m",
    "\0",
    "[/bold]",
    "\r\n",
    "\t",
    "語",
    "\udc80",
    "x" * 300,
]


def failure(name, classification="real_failure", **fields):
    texts = ("test_id", "test_name", "suite", "file", "rerun_command", "error_message", "output")
    texts += ("stack_trace", "classification_reason", "suggestion")
    fields = dict.fromkeys(texts, name) | {"line": 2} | fields
    return Failure.model_construct(
        **fields, classification=classification, confidence=1, category="error"
    )


def status(status="fail", verified="settled", name="unit", **fields):
    summary = Summary(total=3, passed=3)
    suite = SuiteReport.model_construct(name=name, status=status, summary=summary)
    return StatusReport.model_construct(
        root=str(ROOT), status=status, verified=verified, summary=summary, suites=[suite], **fields
    )


def shown(state, root=ROOT):
    return [line.plain.strip() for line in screen_lines(state, Places(root, root), 80, 24)]


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from(HOSTILE), max_size=3).map("".join), min_size=1, max_size=4),
    st.integers(1, 140),
    st.integers(1, 40),
    st.text("jk/\r\x1bx", max_size=4),
)
def test_any_text_fits_any_terminal_and_cannot_steer_it(names, columns, height, keys):
    name = names[0]
    errors = [RunError.model_construct(type="crash", message=name, context=name, file=name)]
    texts = {"changed_files": names, "warnings": names, "errors": errors}
    state = ViewState(report=status(name=name, failures=list(map(failure, names)), **texts))
    running = SuiteProgress.model_construct(name=name, state="running", done=len(keys), total=4)
    state.update = ViewUpdate(suites=[running] * (height % 2))
    commands_for(keys, state)
    lines = screen_lines(state, Places(ROOT, ROOT), columns, height)
    assert len(lines) == height
    assert all(line.cell_len <= columns for line in lines)
    assert not set("\x1b\x07\x9b\0\r\n\t") & set("".join(line.plain for line in lines))


@pytest.mark.parametrize("verified", ["none", "likely", "settled", "full"])
def test_green_only_where_status_exits_with_0(verified):
    def is_green():
        lines = screen_lines(state, Places(ROOT, ROOT), 80, 24)
        return any("green" in str(span.style) for line in lines for span in line.spans)

    report = status("pass", verified)
    state = ViewState(report=report)
    assert is_green() == short_status(report).startswith("PASS") == (exit_code(report) == 0)
    state.update = ViewUpdate(
        suites=[SuiteProgress(name="unit", state="ended")], failures=[failure("t")]
    )
    assert not is_green()
    state.lose_daemon("the daemon has stopped")
    assert not is_green()


def test_a_new_real_failure_leads_and_other_classes_stand_apart():
    failures = [
        failure("unsteady", "flaky_candidate"),
        failure("no_database", "environment_issue"),
        failure("old", is_new=False),
        failure("fresh", is_new=True),
    ]
    state = ViewState(report=status(failures=failures))
    assert shown(state)[5].split() == ["✗", "fresh", "new"]
    assert {"Failing  2", "Environment  1", "! no_database"} <= set(shown(state))
    commands_for("k", state)
    assert shown(state)[5].split() == ["~", "unsteady", "flaky"]
    assert "Flaky  1" in shown(state)
    assert commands_for("/quip\x7f\x7f\ra", state) == ["run_all"]
    assert "No failure matches the filter." in shown(state)
    assert shown(state)[0].startswith("FAIL")


def test_the_bell_is_for_turning_red():
    state = ViewState(report=status("unknown", "none"))
    statuses = ["fail", "pass", "unknown", "fail", "unknown", "fail", "pass", "error"]
    rings = [state.take(ViewUpdate(report=status(each))) for each in statuses]
    assert [at for at, rang in enumerate(rings) if rang] == [3, 7]


def test_source_lines_as_people_save_them_and_coverage(tmp_path):
    (tmp_path / "é [1].js").write_bytes(b"\xef\xbb\xbf// one\r\n\texpect(two)\r\n")
    coverage = Coverage(lines=91.0, branches=72.5, meets_threshold=False, delta_from_threshold=-7.5)
    state = ViewState(report=status(failures=[failure("é [1].js")], coverage=coverage))
    expected = {"at é [1].js:2", "│ expect(two)", "coverage 72.5% of branches, below 80%"}
    assert expected <= set(shown(state, tmp_path))


def test_time_left_follows_the_pace_and_leaves_out_the_start(monkeypatch):
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    meter = progress.Meter(
        "unit", dict.fromkeys("abcd", SimpleNamespace(duration_ms=1000)), 4, 4000
    )
    readings = []

    async def run():
        for clock.now, key in ((10.0, "a"), (12.0, "b"), (12.0, "b")):
            meter.count(Outcome(test_id=key, key=key, file="", name=key, passed=1))
            readings.append((meter.read().done, meter.read().left_ms))

    asyncio.run(meter.around(run))
    assert readings == [(1, 3000), (2, 4000), (2, 4000)]


def test_keys_start_commands_for_the_chosen_failure_and_the_focus_is_shown():
    state = ViewState(report=status(failures=[failure("a"), failure("-b", raised_at="c.py:3")]))

    def arguments(keys):
        return [command.arguments for command in commands_for(keys, state)]

    assert arguments("jd") == [["debug", "--suite=-b", "--", "-b"]]
    assert arguments(":-vx\x7fq\r") == [["run", "--runner-args=-vq", "--suite=-b", "--", "-b"]]
    assert arguments(":-v\x1bl") == [["affected", "--", "c.py:3"]]
    assert commands_for("F", state) == [Subcommand(["focus", "--", "-b"], takes_the_terminal=False)]
    state.report = status("pass", focus=["tests/a.py"])
    assert "FOCUS  tests/a.py" in shown(state)
    assert arguments("duoF") == [["run", "--show-output", "--", "tests/a.py"], ["focus", "--clear"]]
