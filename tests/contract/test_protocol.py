"""The probe protocol's rules. In test_contract.py, any probe that breaks one gives an error."""

import asyncio
import json
import re
import socket
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import structlog

from mouse.model.outcomes import RunResult
from mouse.runners.build import Output
from mouse.runners.node.resident import Resident, until_prepared
from mouse.runners.process.child import Child
from mouse.runners.process.decoding import MESSAGES
from mouse.runners.process.jvm_events import JVM_EVENTS
from mouse.runners.process.messages import VERSION
from mouse.runners.process.reaper import PROBES
from mouse.runners.python.loading import Loading
from tests.inputs import parsers
from tests.inputs.test_fuzz import is_a_pass

TEST = {"test_id": "a.py::test", "key": "a.py::test"}
PASSED = {**TEST, "file": "a.py", "name": "test", "passed": 1}
BEFORE = [{"kind": "collected", "count": 1}, {"kind": "started", **TEST}]
AFTER = [{"kind": "finished", "outcome": PASSED}, {"kind": "done", "exit_code": 0}]
CHANNELS = [
    "_mouse_probe/channel.py",
    "node/channel.cjs",
    "ruby/mouse_probe/channel.rb",
    "jvm/MouseProbe.java",
    "jvm/mouse.gradle",
]
SENT_KIND = re.compile(r"""(?:send|tell)\(\s*(?:"kind", )?"(\w+)"|kind: '(\w+)'""")


def lines(messages: list[dict], version: int | None = VERSION) -> bytes:
    stated = {} if version is None else {"protocol": version}
    return b"".join(json.dumps(stated | each).encode() + b"\n" for each in messages)


def run_with(inserted: bytes) -> RunResult:
    return parsers.probe(Path(), lines(BEFORE) + inserted + lines(AFTER))


@pytest.mark.parametrize("file", CHANNELS)
def test_each_probe_states_this_version(file: str) -> None:
    assert re.findall(r"PROTOCOL = (\d+)", (PROBES / file).read_text()) == [str(VERSION)]


def test_every_kind_in_a_probes_source_is_defined() -> None:
    """The contract's runs do not reach every line that sends one."""
    files = [file for file in PROBES.rglob("*.*") if file.suffix != ".pyc"]
    sent = {
        (file.parent.name == "jvm", "".join(groups))
        for file in files
        for groups in SENT_KIND.findall(file.read_text())
    }

    assert {kind for is_jvm, kind in sent if is_jvm} == set(JVM_EVENTS.shapes)
    assert {kind for is_jvm, kind in sent if not is_jvm} == set(MESSAGES.shapes)


@pytest.mark.parametrize(
    "junk", [b"", b"\xff\xfe\n", b"[1]\n", b"{not json\n", b'{"kind": "cat"}\n', b'{"kind": []}\n']
)
def test_what_a_test_writes_to_the_descriptor_is_ignored(junk: bytes) -> None:
    assert is_a_pass(run_with(junk))


@pytest.mark.parametrize(
    "broken",
    [
        lines([{"kind": "exploded"}]),
        lines([{"kind": "unreadable"}]),
        lines([{"kind": "command_failed"}]),
        lines([{"kind": "stopped_early", "why": "it did"}]),
        lines([{"kind": "failed", "outcome": PASSED | {"colour": "red"}}]),
        lines([{"kind": "interrupted", "error_info": {"message": "", "colour": "red"}}]),
        lines([{"kind": "command_failed", "message": "cut short"}])[:-9] + b"\n",
    ],
    ids=["kind", "own kind", "missing", "field", "outcome", "nested", "cut"],
)
def test_a_message_that_is_not_defined_is_an_error(broken: bytes) -> None:
    result = run_with(broken)

    assert [error.type for error in result.errors] == ["parse"]


def test_an_unreadable_message_still_counts_after_a_restart() -> None:
    first = [{"kind": "collected", "count": 2}, BEFORE[1], {"kind": "exploded"}, AFTER[0]]
    second = [{"kind": "collected", "count": 0}, AFTER[1]]

    result = parsers.probes(lines(first), lines(second))

    assert (result.complete, [error.type for error in result.errors]) == (True, ["parse"])


@pytest.mark.parametrize("version", [VERSION + 1, None])
def test_another_version_is_an_error_that_says_what_to_do(version: int | None) -> None:
    result = parsers.probe(Path(), lines(BEFORE + AFTER, version))

    [error] = result.errors
    assert (result.outcomes, "run `mouse stop`" in error.message) == ([], True)


@pytest.fixture
def link() -> Iterator[tuple[Child, socket.socket]]:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        yield Child(ours), theirs


def test_a_resident_process_of_another_version_is_not_kept(link, tmp_path: Path) -> None:
    child, probe = link
    idle = {"kind": "idle", "number": 0, "reusable": True, "held": [], "memory": 1}
    probe.sendall(lines([idle], VERSION + 1))
    resident = Resident(child, TemporaryDirectory(dir=tmp_path), tmp_path)

    reason = asyncio.run(until_prepared(resident, 60))

    resident.close()
    assert "run `mouse stop`" in reason


def test_a_checkpoint_of_another_version_is_not_kept(link, tmp_path: Path) -> None:
    child, probe = link
    ready = [{"kind": "ready", "modules": [], "reads": []}]
    probe.sendall(lines(ready, VERSION + 1) + lines(ready))
    probe.shutdown(socket.SHUT_WR)

    answer = asyncio.run(Loading(child, tmp_path / "stop", runs_project_code=True).follow({}))

    assert (answer["kind"], "run `mouse stop`" in answer["reason"]) == ("refused", True)


def test_a_readers_exception_is_logged_with_its_frames_and_without_its_text() -> None:
    class Fussy(Output):
        def read(self, line: str) -> None:
            raise KeyError(line)

    reader = Fussy(100)
    structlog.configure()
    try:
        with structlog.testing.capture_logs() as logged:
            reader.feed([b"hunter2", b"hunter2"])
    finally:
        structlog.reset_defaults()

    [entry], [error] = logged, reader.errors
    assert (error.type, entry["frames"][-1].endswith(" in read")) == ("parse", True)
    assert "hunter2" not in f"{entry} {error}"
