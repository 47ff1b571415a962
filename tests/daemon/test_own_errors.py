"""A bug in the daemon, or a request that it does not know, is never passed off as something else."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from mouse.daemon.client import Client
from tests.daemon.support import TOTAL, break_total, settled_results
from tests.harness import BUG, Project, eventually, failed_ids

WITH_A_BUG = """
import os, mouse.cli
from {module} import {owner}
original = {owner}.{method}
{owner}.{method} = lambda *given, **named: (
    {{}}["planted"] if os.path.exists("broken") else original(*given, **named)
)
mouse.cli.main()
"""


@contextmanager
def daemon_with_a_bug(project: Project, name: str) -> Iterator[None]:
    module, owner, method = name.rsplit(".", 2)
    source = WITH_A_BUG.format(module=module, owner=owner, method=method)
    log = project.root.parent / "log"
    with log.open("w") as stderr:
        command = [sys.executable, "-c", source, "-C", project.root, "watch"]
        daemon = subprocess.Popen(command, env=project.environ, cwd=log.parent, stderr=stderr)
    try:
        eventually(lambda: project.events("AGENT_STATUS"))  # or `wait` would start its own
        project.warm_up()
        (log.parent / "broken").touch()
        yield
    finally:
        daemon.terminate()
    assert daemon.wait() == 0
    assert "Traceback" in log.read_text() and "KeyError: 'planted'" in log.read_text()


def error_from(project: Project, command: str) -> str:
    answer = subprocess.run(
        project.command(command, "--json"), env=project.environ, capture_output=True
    )
    assert answer.returncode == 2
    [error] = json.loads(answer.stdout)["errors"]
    return error["message"]


@pytest.mark.parametrize(
    "name", ["mouse.engine.session.Session.execute", "mouse.engine.execution.progress.Meter.count"]
)
def test_a_bug_in_a_step_answers_waiters_and_subscribers(shop, name):
    with daemon_with_a_bug(shop, name):
        seq = shop.last_seq()
        break_total(shop)
        message = error_from(shop, "wait")
        [result] = eventually(lambda: settled_results(shop, after=seq))
    assert BUG in message and "KeyError" in message and "mouse restart" in message
    assert result["status"] == "error" and BUG in result["message"]
    assert failed_ids(shop.wait()) == {TOTAL}


def test_a_bug_in_a_command_is_its_answer(shop):
    with daemon_with_a_bug(shop, "mouse.daemon.scheduling.scheduler.Scheduler.status"):
        assert BUG in error_from(shop, "status")


def test_an_unknown_request_is_refused(shop):
    shop.mouse("start")
    client = Client(shop.root)
    for answer in (client.ask("frobnicate"), client.ask("wait", depth="deepest")):
        assert answer["exit_code"] == 2 and "does not understand" in answer["text"]
    assert shop.wait()["status"] == "pass"
