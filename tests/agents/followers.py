"""The docs' recipes that follow a daemon. They share one, since each start is costly."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from jsonschema import Draft202012Validator

from blackboard.location import state_dir
from scripts import schemas
from tests.agents.support import as_installed, recipe, shell
from tests.harness import eventually, need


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


@contextmanager
def subscribers(project, folder):
    need(shutil.which("jq"), "jq")
    in_python = [sys.executable, "-c", recipe("recipes.md", "A subscriber in Python", "python")]
    in_shell = ["sh", "-c", recipe("recipes.md", "A subscriber in shell", "sh")]
    with (
        subscriber(project, in_python, folder / "python.out") as python_lines,
        subscriber(project, in_shell, folder / "shell.out") as shell_lines,
    ):
        eventually(lambda: len(list(state_dir(project.root).glob("board/subscribers/*"))) >= 2)
        yield python_lines, shell_lines


def hook(project, event, **facts):
    command = json.loads(recipe("agents.md", "Hooks", "json"))["hooks"][event][0]["hooks"][0]
    variables = {"CLAUDE_PROJECT_DIR": str(project.root)}
    return shell(project, command["command"], json.dumps(facts), **variables)


def problem_in_editor(project):
    task = json.loads(recipe("recipes.md", "In an editor", "json"))["tasks"][0]
    pattern = task["problemMatcher"]["pattern"]
    found = re.fullmatch(pattern["regexp"], shell(project, task["command"]).stdout.strip())
    return [found[pattern[part]] for part in ("file", "line", "severity", "message")]


def check_against_schemas(project):
    check("status", project.status())
    events = [json.loads(event.to_json()) for event in project.events()]
    assert len({event["event_type"] for event in events}) == 5
    for event in events:
        check("event", event)
        wrong = dict.fromkeys(event["data"], 0.5)
        assert not validator("event").is_valid(event | {"data": wrong})
        if "report" in event["data"]:
            check("report", event["data"]["report"])
