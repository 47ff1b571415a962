"""Runs the very text that the docs show."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from jsonschema import Draft202012Validator
from junitparser import JUnitXml

from blackboard.location import state_dir
from scripts import schemas
from tests.agents.support import CART, as_installed, recipe, shell
from tests.harness import eventually, need

OUTSIDE_GIT = "import os\n\n\ndef test_git():\n    assert 'GIT_DIR' not in os.environ\n"


def validator(name):
    return Draft202012Validator(json.loads((schemas.FOLDER / f"{name}.json").read_text()))


def with_later_fields(value):
    if isinstance(value, dict):
        return {key: with_later_fields(each) for key, each in value.items()} | {"later": 1}
    return list(map(with_later_fields, value)) if isinstance(value, list) else value


def check(name, document):
    validator(name).validate(document)
    validator(name).validate(with_later_fields(document))


@contextmanager
def subscriber(project, command, output):
    with output.open("w") as stream:
        process = subprocess.Popen(
            command,
            cwd=project.root,
            env=as_installed(project),
            stdout=stream,
            start_new_session=True,
        )
    try:
        yield lambda: output.read_text().splitlines()
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_the_schemas_are_current():
    published = {file.name: file.read_text() for file in schemas.FOLDER.iterdir()}
    if published != schemas.documents():
        pytest.fail("a model has changed: run `.venv/bin/python scripts/schemas.py`")


def test_hooks_subscribers_and_the_editor_follow_an_edit(make_project, tmp_path):
    need(shutil.which("jq"), "jq")
    project = make_project("a shop")
    project.write(CART)
    hooks = json.loads(recipe("agents.md", "Hooks", "json"))["hooks"]
    task = json.loads(recipe("recipes.md", "In an editor", "json"))["tasks"][0]
    in_python = [sys.executable, "-c", recipe("recipes.md", "A subscriber in Python", "python")]
    in_shell = ["sh", "-c", recipe("recipes.md", "A subscriber in shell", "sh")]

    def hook(event, **facts):
        command = hooks[event][0]["hooks"][0]["command"]
        done = shell(project, command, json.dumps(facts), CLAUDE_PROJECT_DIR=str(project.root))
        return done.returncode, done.stderr

    with (
        subscriber(project, in_python, tmp_path / "python.out") as python_lines,
        subscriber(project, in_shell, tmp_path / "shell.out") as shell_lines,
    ):
        eventually(lambda: len(list(state_dir(project.root).glob("board/subscribers/*"))) >= 2)
        assert hook("Stop", stop_hook_active=False)[0] == 0
        assert hook("PostToolUse")[0] == 0

        project.replace("cart.py", "a + b", "a - b")
        code, said = hook("PostToolUse")
        assert code == 2
        assert "test_cart.py::test_total" in said
        assert hook("Stop", stop_hook_active=False)[0] == 2
        assert hook("Stop", stop_hook_active=True)[0] == 1

        for lines in (python_lines, shell_lines):
            eventually(lambda lines=lines: any("fail: 1 failed" in line for line in lines()))
            assert lines()[0] == "pass: 1 passed"

    pattern = task["problemMatcher"]["pattern"]
    found = re.match(pattern["regexp"], shell(project, task["command"]).stdout.strip())
    assert [found[pattern[part]] for part in ("file", "line", "severity", "message")] == [
        "test_cart.py",
        "5",
        "error",
        "test_total: assert -1 == 5 [real_failure]",
    ]

    check("status", project.status())
    check("report", project.mouse("report", "latest", "--json").report)
    events = {event.event_type: json.loads(event.to_json()) for event in project.events()}
    assert len(events) == 5
    for event in events.values():
        check("event", event)
        wrong = dict.fromkeys(event["data"], 0.5)
        assert not validator("event").is_valid(event | {"data": wrong})


def test_a_push_and_a_ci_job_stop_a_breaking_commit(make_project, tmp_path):
    main, project = make_project("main"), make_project("linked")
    main.write(CART | {"test_git.py": OUTSIDE_GIT})
    main.git("init", "--initial-branch=main")
    main.git("add", ".")
    main.git("commit", "-m", "Start")
    main.git("clone", "--bare", ".", str(tmp_path / "origin.git"))
    main.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    main.git("worktree", "add", "-b", "topic", str(project.root))  # its hooks get GIT_DIR
    main.write({".git/hooks/pre-push": recipe("recipes.md", "Before a push", "sh")})
    (main.root / ".git/hooks/pre-push").chmod(0o755)

    first = shell(project, "git push origin topic")
    assert first.returncode == 0, first.stdout + first.stderr
    assert "PASS  2 passed" in first.stdout

    project.replace("cart.py", "a + b", "a - b")
    project.git("commit", "-am", "Break")
    project.replace("cart.py", "a - b", "a + b")
    mended_only_on_disk = shell(project, "git push origin topic")
    assert mended_only_on_disk.returncode == 1
    assert "commit or stash" in mended_only_on_disk.stderr

    project.git("restore", "cart.py")
    broken = shell(project, "git push origin topic")
    assert broken.returncode == 1
    assert "FAIL  1 failed in" in broken.stdout
    assert shell(project, "git push origin :topic").returncode == 0

    script = recipe("recipes.md", "In CI", "sh")
    assert shell(project, script, BASE="main", TMPDIR=str(tmp_path)).returncode == 1
    results = JUnitXml.fromfile(str(tmp_path / "junit.xml"))
    assert (results.tests, results.failures) == (1, 1)
