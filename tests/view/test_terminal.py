"""The live view in real terminals: tmux for what is seen, a bare pty for how it ends."""

import os
import pty
import shutil
import signal
import subprocess
import termios
import threading
import time
from contextlib import suppress

import pytest

from mouse.daemon.client import Client
from tests.daemon.support import SHOP, TOTAL, Gate, break_total, fix_total, spawn
from tests.harness import PATIENCE_S, eventually, need


@pytest.fixture
def shop(project):
    project.write(SHOP)
    project.environ.pop("NO_COLOR", None)
    project.environ |= {"TERM": "xterm-256color", "PYTHONUTF8": "1", "MOUSE_RETRIES": "0"}
    return project


@pytest.fixture
def tmux(shop, tmp_path):
    need(shutil.which("tmux"), "tmux")

    def run(*arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", "tmux", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=shop.environ, capture_output=True, encoding="utf-8"
        ).stdout

    yield run
    run("kill-server")


class Pty:
    def __init__(self, project, *arguments, **variables):
        self.ours, self.theirs = pty.openpty()
        self.modes = termios.tcgetattr(self.theirs)
        self.written = b""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        command, environ = project.command(*arguments), project.environ | variables
        self.process = subprocess.Popen(command, env=environ, **streams)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with suppress(OSError):
            while written := os.read(self.ours, 1 << 16):
                self.written += written

    def shows(self, text):
        eventually(lambda: text.encode() in self.written)

    def end(self):
        """The exit code, once it is seen that the terminal is as it was."""
        exit_code = self.process.wait(PATIENCE_S)
        modes = termios.tcgetattr(self.theirs)
        os.close(self.theirs)
        self._reader.join()
        os.close(self.ours)
        assert b"Traceback" not in self.written
        if exit_code != -signal.SIGKILL:
            assert modes == self.modes
            assert self.written.count(b"\x1b[?1049h") == self.written.count(b"\x1b[?1049l")
            assert self.written.rfind(b"\x1b[?25h") >= self.written.rfind(b"\x1b[?25l")
        return exit_code


def test_a_day_with_the_view(shop, tmux):
    def shows(*words):
        def screen_with_them():
            time.sleep(0.1)  # each look costs a process
            screen = tmux("capture-pane", "-p")
            return all(word in screen for word in words) and screen

        return eventually(screen_with_them)

    def short():
        return shop.mouse("status", "--short")[:2]

    def has_rung():
        return tmux("display-message", "-p", "#{window_bell_flag}").strip() == "1"

    gate = Gate(shop)
    assert short() == (3, "UNKNOWN, not watching\n")
    tmux("new-session", "-d", "-x80", "-y24", "-c", shop.root, *shop.command("watch", "--bell"))
    shows("q quit")
    shop.warm_up()
    shows("PASS  3 passed", "● full", "watching")
    assert short() == (0, "PASS 3\n")

    gate.shut()
    tmux("send-keys", "a")
    assert "PASS" not in shows("CHECKING", "running everything", "─")
    gate.open()
    shows("PASS", "● full")

    tmux("send-keys", "p")
    shows("p resume")
    break_total(shop)
    shop.replace("names.py", ".title()", ".upper()")
    assert "PASS" not in shows("PAUSED", "changed names.py, prices.py")
    assert short() == (3, "UNKNOWN, paused\n")
    assert not has_rung()
    tmux("send-keys", "p")
    shop.wait()
    shows("FAIL", "● settled", "Failing", "↑↓ 1/")
    assert has_rung()
    assert short()[0] == 1

    tmux("send-keys", "Down")
    shows("↑↓ 2/")
    tmux("send-keys", "/", "TEST_TOTAL", "Enter")
    blame = "at tests/test_prices.py:4", "assert total(2, 3) == 5", "prices.py:2", "return a - b"
    assert "test_title" not in shows(TOTAL, "assert -1 == 5", *blame, "esc clear")
    tmux("resize-window", "-x30", "-y4")
    shows("FAIL", "✗ test_total", "assert -1 == 5", "test_prices.py:4")

    seq = shop.last_seq()
    tmux("send-keys", "f")
    assert shop.result("settled", after=seq)["failed"] >= 2
    assert {event.event_type for event in shop.events(after=seq)} <= {
        "TEST_STARTED",
        "TEST_FAILED",
        "TEST_RESULT",
        "AGENT_STATUS",
    }

    tmux("kill-server")  # a closed terminal
    eventually(lambda: Client(shop.root).pid is None)


@pytest.mark.parametrize("ending", ["q", signal.SIGKILL])
def test_a_view_takes_its_own_daemon_along(shop, ending):
    view = Pty(shop, "watch")
    view.shows("likely")
    if ending == "q":
        os.write(view.ours, b"q")
        assert (view.end(), Client(shop.root).pid) == (0, None)
    else:
        view.process.send_signal(ending)
        view.end()
        eventually(lambda: Client(shop.root).pid is None)


def test_views_attach_to_a_running_daemon_and_leave_it(shop):
    shop.warm_up()
    pid = Client(shop.root).pid
    plain = spawn(shop, "watch", "--plain")
    views = {number: Pty(shop, "watch", NO_COLOR="1") for number in (signal.SIGINT, signal.SIGTERM)}
    assert plain.stdout.readline().endswith(" PASS 2 passed (full)\n")
    break_total(shop)
    shop.wait()
    for number, view in views.items():
        view.shows("assert -1 == 5")
        view.process.send_signal(number)
        assert view.end() == 0
        assert b"still watching" in view.written
        assert not any(b"%dm" % colour in view.written for colour in range(31, 37))
    assert Client(shop.root).pid == pid
    failure = f" failed: {TOTAL} at tests/test_prices.py:4: assert -1 == 5\n"
    assert any(line.endswith(failure) for line in plain.stdout)
    fix_total(shop)
    shop.wait()
    assert any(line.endswith(" PASS 2 passed (settled)\n") for line in plain.stdout)
    shop.mouse("stop")
    assert (plain.communicate()[1], plain.returncode) == ("Mouse has stopped.\n", 0)
    assert shop.mouse("status", "--short")[:2] == (0, "PASS 2, not watching\n")


def test_a_view_lives_through_a_restart_and_tells_of_a_death(shop):
    view = Pty(shop, "watch")
    view.shows("likely")
    assert shop.mouse("restart").exit_code == 0
    shop.mouse("pause")
    shop.write({"later.txt": "saved"})
    view.shows("later.txt")
    os.kill(Client(shop.root).pid, signal.SIGKILL)
    assert view.end() == 2
    assert b"the daemon died" in view.written


def test_the_view_lends_its_terminal_to_a_debugger(shop):
    break_total(shop)
    shop.wait()
    view = Pty(shop, "watch")
    view.shows("debug")
    os.write(view.ours, b"F")
    view.shows("FOCUS")

    os.write(view.ours, b"d")
    view.shows("(Pdb)")
    os.write(view.ours, b"p total(50, 8) * 1000\ncontinue\n")
    view.shows("42000")
    view.shows("Press a key")
    os.write(view.ours, b"x")

    eventually(lambda: view.written.count(b"\x1b[?1049h") == 2)
    os.write(view.ours, b"q")
    assert view.end() == 0


def test_run_shows_a_bar_on_a_terminal(shop):
    gate = Gate(shop)
    gate.shut()
    run = Pty(shop, "run", "--all", "--filter=test_title or test_gate")
    run.shows("pytest")
    run.shows("so far")
    gate.open()
    assert run.end() == 0
    assert run.written.rindex(b"PASS  2 passed") > run.written.rindex(b"\x1b[2K")
