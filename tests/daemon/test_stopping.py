"""Mouse waits for the running test when it stops, unless it is told not to."""

import signal

import pytest

from tests.daemon.support import Gate, processes_of, spawn
from tests.harness import eventually

WAITING = "waiting for tests/test_gate.py::test_gate to finish and clean up"
KILLED = "Mouse killed tests/test_gate.py::test_gate; its clean-up may not have run"


@pytest.fixture
def gate(shop):
    gate = Gate(shop)
    gate.shut()
    yield gate
    gate.open()


def test_stop_waits_for_the_test_however_often_it_is_given(shop, gate):
    shop.mouse("start")
    gate.await_entry()
    first = spawn(shop, "stop")
    assert WAITING in first.stderr.readline()
    second = spawn(shop, "stop")
    eventually(lambda: WAITING in shop.status()["daemon"]["notes"])
    assert WAITING in second.stderr.readline()

    gate.let_through()

    for out, err in (first.communicate(), second.communicate()):
        assert out == "Mouse has stopped.\n"
        assert err in (
            "",
            "mouse: waiting for the runner to finish and clean up\n",
        )  # if it is slow
    assert gate.log == ["up", "down"]


@pytest.mark.parametrize("way", ["--force", "Ctrl-C"])
def test_stop_can_be_forced(shop, gate, way):
    shop.mouse("start")
    gate.await_entry()
    stop = spawn(shop, "stop", *["--force"] * (way == "--force"))
    assert WAITING in stop.stderr.readline()
    if way == "Ctrl-C":
        stop.send_signal(signal.SIGINT)

    assert KILLED in stop.stderr.read()
    stop.communicate()
    assert (stop.returncode, gate.log) == (0, ["up"])
    eventually(lambda: not processes_of(shop))


@pytest.mark.parametrize("command", [["watch"], ["run", "--all"]], ids=" ".join)
def test_a_second_signal_kills_the_test_and_says_so(shop, gate, command):
    mouse = spawn(shop, *command)
    gate.await_entry()
    mouse.send_signal(signal.SIGINT)
    assert any(WAITING in line for line in mouse.stderr)

    mouse.send_signal(signal.SIGINT)

    assert KILLED in mouse.stderr.read()
    mouse.communicate()
    assert gate.log == ["up"]
    eventually(lambda: not processes_of(shop))
