"""Runs in the user's terminal: with the runner's arguments, under a debugger, and for snapshots."""

import json
import os
import signal
import subprocess
import urllib.request

import pytest

from tests.contract.stacks import go
from tests.daemon.support import SHOP, TOTAL, break_total, fix_total
from tests.harness import PATIENCE_S, Project, eventually
from tests.node import plain
from tests.runners import environments

NOISY = """
    import warnings

    def test_noisy():
        print("said by a pass")
        warnings.warn("warned by a pass")

    def test_local():
        kept = "a local value"
        assert not kept
"""
CASE = """
    import unittest

    class Sums(unittest.TestCase):
        def test_fails(self):
            total = 40 + 2
            self.assertEqual(total, 0)

        def test_passes(self):
            total = 1
"""


def start(project: Project, *arguments: str) -> subprocess.Popen[str]:
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(
        project.command(*arguments),
        env=project.environ,
        text=True,
        start_new_session=True,
        **streams,
    )


def typed_into(project: Project, keys: str, *arguments: str) -> str:
    return start(project, *arguments).communicate(keys, PATIENCE_S)[0]


def read_until(process: subprocess.Popen[str], words: str) -> str:
    seen = ""
    for line in process.stdout:
        if words in (seen := seen + line):
            return seen
    raise AssertionError(seen)


def test_the_runners_own_arguments_and_output(project: Project) -> None:
    settings = "[pytest]\naddopts = --junitxml=report.xml --maxfail=1"
    project.write({"test_a.py": NOISY, "pytest.ini": settings})
    before = project.tree()

    with_locals = project.mouse("run", "test_a.py::test_local", "--runner-args=-vv -s -l")
    shown = project.mouse("run", "--show-output", "test_a.py::test_noisy")
    as_json = project.mouse("run", "--json", "--all", "--runner-args", "-k 'noisy or nothing'")

    assert (with_locals.exit_code, "kept       = 'a local value'" in with_locals.out) == (1, True)
    assert "test_noisy" not in with_locals.out
    assert (shown.exit_code, "said by a pass" in shown.out, "warned by a pass" in shown.out) == (
        0,
        True,
        True,
    )
    assert (as_json.report["status"], "1 passed, 1 deselected" in as_json.err) == ("pass", True)
    assert (project.tree(), project.status()["summary"]["total"]) == (before, 0)
    assert project.mouse("run", "--all", "--runner-args=--no-such-flag").exit_code == 2
    assert "quote" in project.mouse("run", "--all", "--runner-args=-k 'open").err
    assert "--coverage goes with no" in project.mouse("run", "--coverage", "--show-output").err
    project.mouse("run", "--all", "--runner-args=--junitxml=asked;x")
    assert project.tree().keys() - before.keys() == {"asked;x"}, "no shell reads them"


def test_pdb_opens_at_the_first_failure_while_the_daemon_is_paused(project: Project) -> None:
    project.write(SHOP)
    assert "no test is known to fail" in project.mouse("debug").err
    break_total(project)
    project.wait()

    debugger = start(project, "debug")
    read_until(debugger, "entering PDB")
    assert project.activity() == "paused"
    fix_total(project)
    assert project.mouse("wait", "--timeout=1").exit_code == 3
    assert "-1" in debugger.communicate("p total(2, 3)\ncontinue\n", PATIENCE_S)[0]
    assert (debugger.returncode, project.wait()["status"]) == (1, "pass")

    debugger = start(project, "debug", TOTAL)
    assert "test_total()" in read_until(debugger, "-> assert total")
    os.killpg(debugger.pid, signal.SIGKILL)
    debugger.communicate()
    eventually(lambda: project.activity() == "idle")

    project.mouse("pause")
    typed_into(project, "continue\n", "debug", TOTAL)
    assert project.activity() == "paused"


def test_pdb_under_unittest(project: Project) -> None:
    project.write({"test_a.py": CASE, "mouse.toml": '[[suite]]\ncommand = "python -m unittest -b"'})
    project.run("--all", "--retries=0")

    assert "(Pdb) 42" in typed_into(project, "p total\ncontinue\n", "debug")
    assert "-> total = 1" in typed_into(
        project, "continue\n", "debug", "test_a.py::Sums::test_passes"
    )


@pytest.mark.parametrize(
    ("script", "definition"),
    [
        ("vitest", 'import { test } from "vitest";'),
        ("jest", ""),
        ("mocha", "const test = it;"),
        ("node --test", 'const { test } = require("node:test");'),
    ],
)
def test_node_waits_for_its_inspector(project: Project, script: str, definition: str) -> None:
    plain.install(project, script)
    project.write(dict([plain.test_files(definition)("a", ["fails"])]))
    project.run("--all", "--retries=0")

    debugger = start(project, "debug")
    try:
        address = (
            read_until(debugger, "Debugger listening").rpartition("ws://")[2].partition("/")[0]
        )
        assert address.startswith("127.0.0.1:")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert json.load(direct.open(f"http://{address}/json"))[0]["type"] == "node"
    finally:
        os.killpg(debugger.pid, signal.SIGKILL)
        debugger.communicate()


def test_delve_stops_at_the_failure(project: Project) -> None:
    go.prepare(project)
    project.write(dict([go.STACK.test_file("a", ["passes", "fails"])]))
    project.run("--all", "--retries=0")
    project.environ["PATH"] += f":{environments.location(environments.DELVE)}/bin"
    before = project.tree()

    said = typed_into(project, "stack\nexit\n", "debug")

    assert "Test_a_fails() ./a_test.go:11 (hits" in said, said
    assert project.tree() == before


def test_pytests_snapshots_are_written_only_on_request(project: Project) -> None:
    del project.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    project.environ["MOUSE_PYTHON"] = environments.program(environments.SET_UPS)
    test = "def test_it(snapshot):\n    assert snapshot == 1\n"
    project.write(
        {
            "test_a.py": test,
            "test_b.py": test,
            "pytest.ini": "[pytest]\naddopts = --snapshot-update",
        }
    )
    before = project.tree()
    project.run("--all", "--retries=0")
    assert project.mouse("run", "--show-output", "--all").exit_code == 1
    assert project.tree() == before

    assert project.mouse("update-snapshots", "test_a.py").exit_code == 0

    assert project.tree().keys() - before.keys() == {"__snapshots__", "__snapshots__/test_a.ambr"}
    assert project.mouse("update-snapshots").exit_code == 0
    assert project.run("--all")["status"] == "pass"


def test_a_runner_with_no_snapshots_says_so(project: Project) -> None:
    project.write(SHOP)

    answer = project.mouse("update-snapshots")

    assert (answer.exit_code, "none of the snapshot plug-ins" in answer.err) == (2, True)


@pytest.mark.parametrize(
    ("script", "definition", "between"),
    [("vitest", 'import { expect, test } from "vitest";', " > "), ("jest", "", " › ")],
)
def test_nodes_snapshots_are_written_only_on_request(
    project: Project, script: str, definition: str, between: str
) -> None:
    plain.install(project, script)
    tests = (
        f'test("{name}", () => expect("{name}!").toMatchSnapshot());' for name in ("one", "two")
    )
    project.write({"a.test.js": "\n".join([definition, *tests])})
    snapshots = project.root / "__snapshots__/a.test.js.snap"
    project.mouse("run", "--show-output", "--all")
    assert not snapshots.exists()

    assert project.mouse("update-snapshots", f"a.test.js{between}one").exit_code == 0

    assert ("one!" in snapshots.read_text(), "two!" in snapshots.read_text()) == (True, False)
