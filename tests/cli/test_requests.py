import io
import json
import os
import pty
import subprocess

import pytest

from mouse.model.errors import MouseError
from mouse.project.requests import read_request
from tests.harness import PATIENCE_S, Project, counts

TESTS = """
    import pathlib, pytest

    def test_passes(): pass
    def test_fails(): assert 1 == 2
    def test_skipped(): pytest.skip()
    def test_flaky():
        marker = pathlib.Path("../marker")
        assert marker.exists() or marker.touch()
"""


def read(text: str, encoding: str = "utf-8"):
    return read_request(io.BytesIO(text.encode(encoding)))


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"working_directory": None}, "no working_directory"),
        ({"working_directory": "relative"}, "working_directory.*absolute"),
        ({"working_directory": "/no/such/folder"}, "working_directory.*no folder"),
        ({"language": "cobol"}, "language"),
        ({"command": " "}, "command"),
        ({"test_command": "pytest 'open"}, "test_command"),
        ({"command": "a", "test_command": "b"}, "command and test_command"),
        ({"timeout_seconds": 0}, "timeout_seconds"),
        ({"options": {"timeout": "soon"}}, "options.timeout"),
        ({"max_retries": 11}, "max_retries"),
        ({"max_retries": True}, "max_retries"),
        ({"options": {"retry_count": -1}}, "options.retry_count"),
        ({"max_retries": 3, "retry_backoff_ms": [1, 2]}, "retry_backoff_ms"),
        ({"retry_backoff_ms": [1, -2]}, "retry_backoff_ms"),
        ({"coverage_threshold": 101}, "coverage_threshold"),
        ({"run_build": "perhaps"}, "run_build"),
        ({"options": []}, "options.*mapping"),
        ({"max_retry": 1}, "max_retry.*max_retries"),
        ({"command": "x" * (1 << 20)}, "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_names_its_field(fields: dict, named: str) -> None:
    with pytest.raises(MouseError, match=named):
        read(json.dumps({"working_directory": "/", **fields}))


@pytest.mark.parametrize("text", ["", "- a", "a: [", "[" * 100_000, "a: !!python/name:os.system"])
def test_what_is_no_request_is_refused(text: str) -> None:
    with pytest.raises(MouseError, match="the request"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_and_json_mean_the_same_however_they_are_saved(encoding: str) -> None:
    as_yaml = "\r\nworking_directory: /\r\n\r\nlanguage: Python\r\noptions:\r\nmax_retries: 3\r\n"
    as_json = '{\r\n\t"working_directory": "/", "language": "python", "max_retries": 3\r\n}'

    request = read(as_yaml, encoding)

    assert request == read(as_json, encoding)
    assert (request.timeout_s, request.retries, request.backoff_s) == (300, 3, (5, 10, 15))


def test_only_max_retries_brings_pauses_with_it() -> None:
    assert read("working_directory: /\noptions: {retry_count: 3}").backoff_s == ()
    assert read("working_directory: /\noptions: {retry_flaky: false}").retries == 0


def ask(project: Project, *arguments: str, **fields: object) -> tuple[int, dict]:
    file = project.root.parent / "request.json"
    file.write_text(json.dumps({"working_directory": str(project.root), **fields}))
    answer = project.mouse("run", "--request", str(file), *arguments)
    return answer.exit_code, answer.report


def test_the_brief_answer_counts_after_retries(project: Project) -> None:
    project.write({"test_it.py": TESTS})

    code, answer = ask(project, "--format=brief", build_command="true", options={"retry_count": 1})

    assert (code, answer["status"], answer["build_status"]) == (1, "fail", "pass")
    assert [answer[f"tests_{kind}"] for kind in ("run", "passed", "failed")] == [3, 2, 1]
    assert [(t["name"], t["file"]) for t in answer["failing_tests"]] == [
        ("test_fails", "test_it.py")
    ]
    assert [error["type"] for error in answer["errors"]] == ["test_failure"]
    assert (answer["language"], answer["retry_count"]) == ("python", 1)


def test_a_requests_own_command_does_not_stand_for_the_project(project: Project) -> None:
    project.write({"test_it.py": "def test_a(): pass\ndef test_b(): pass"})
    project.run("--all")
    project.replace("test_it.py", "def test_b(): pass", "def test_b(): assert False")

    code, report = ask(
        project, command="pytest -v -k test_a", build_command="false", run_build=False
    )

    assert (code, counts(report), report["suites"][0]["runner"]) == (0, (1, 0, 0), "pytest")
    assert project.mouse("status").exit_code == 3


def test_a_bad_request_is_answered_in_the_format_asked_for(project: Project) -> None:
    code, answer = ask(project, "--format=brief", language="cobol")

    assert (code, answer["status"], answer["errors"][0]["type"]) == (2, "fail", "validation")


def test_a_long_plan_says_how_to_narrow_it_and_can_be_narrowed(project: Project) -> None:
    many = "".join(f"def test_{n}(): pass\n" for n in range(501))
    project.write({"slow/test_many.py": many, "quick/test_one.py": "def test_a(): pass"})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"narrow\nquick/\n\n")

    done = subprocess.run(
        project.command("run", "--all", "--confirm", "--json"),
        env=project.environ,
        stdin=terminal,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )

    os.close(keyboard)
    os.close(terminal)
    assert "(2 files, 502 tests)" in done.stderr
    assert "To run fewer" in done.stderr
    assert counts(json.loads(done.stdout)) == (1, 0, 0)
