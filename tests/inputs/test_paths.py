"""Odd names, links and oddly saved sources, through real runners."""

import os
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import example, given

from blackboard.location import socket_address, state_dir
from mouse.daemon.instance_lock import SOCKET_NAME
from tests.contract.stack import FAILING_LINE
from tests.contract.test_contract import STACKS
from tests.harness import Project, counts, eventually
from tests.inputs.damage import damaged, fuzzing
from tests.inputs.parsers import saved

NAMES = ["a b", "caf\u00e9", "nfd_e\u0301", "[id]", "(g)+$^", "st*r?", "{a,b}", "p%20c%s", "-dash"]
NAMES += ["!bang", "@at", "a:1", "h#sh", "new\nline", "q'\"`$x", "back\\slash"]
NOT_UTF_8 = os.fsdecode(b"caf\xe9")
CART = 'def add(a, b):\n    return a + b\n\n\f\ndef name():\n    word = "café"\n    return word\n'
SOURCES = {
    "windows": CART.replace("\n", "\r\n").encode("utf-8-sig"),
    "latin": CART.replace("\n\n", "\n").join(["# coding: latin-1\n", ""]).encode("latin-1"),
    "classic": CART.replace("\n", "\r").encode(),
}
Make = Callable[..., Project]


def pasted(project: Project, command: str) -> subprocess.CompletedProcess[str]:
    variables = project.environ | {"PYTHONPYCACHEPREFIX": str(state_dir(project.root) / "bytecode")}
    return subprocess.run(
        command, shell=True, cwd=project.root, env=variables, capture_output=True, text=True
    )


def test_one_daemon_in_an_odd_place(make_project: Make, monkeypatch, tmp_path) -> None:
    state = str(tmp_path / "st[a]te é?#%20 'x'")
    monkeypatch.setenv("XDG_STATE_HOME", state)
    project = make_project(f"{'long' * 60}/-é [x] (y)+#%20 'q'::\nz")
    project.environ |= {"XDG_STATE_HOME": state, "LC_ALL": "C", "MOUSE_RETRIES": "0"}
    files = {f"{name}/test_{name}.py": name for name in NAMES}
    for file, name in files.items():
        read = f"(pathlib.Path(__file__).parent / {name + '.txt'!a}).read_text()"
        test = f"import pathlib, shop.cart\ndef test_it():\n    assert shop.cart.SAID == {read}\n"
        project.write({file: test, f"{name}/{name}.txt": "yes"})
    for module, content in SOURCES.items():
        saved(project.root / f"{module}.py", content)
    tests = (f"def test_{m}():\n    assert {m}.name() == 'caf\\xe9'\n" for m in SOURCES)
    saved(project.root / "test_saved.py", f"import {', '.join(SOURCES)}\n{''.join(tests)}".encode())
    project.write({"pytest.ini": "[pytest]\n", f"{NOT_UTF_8}.txt": ""})
    cart = saved(tmp_path / "elsewhere/cart.py", b"SAID = 'yes'\n")
    links = {"shop": cart.parent, "up": "up", "dangling.py": "gone", "linked.py": "latin.py"}
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    (tmp_path / "way in").symlink_to(project.root)
    through_a_link = Project(tmp_path / "way in", project.environ)
    project.warm_up()
    assert counts(through_a_link.status()) == (len(NAMES) + len(SOURCES), 0, 0)

    _edit_bodies(project)

    cart.write_text("SAID = 'no'\n")
    [affected] = project.mouse("affected", "--json", "shop/cart.py").report["test_suites"]
    assert set(files) <= set(affected["files"])
    failures = {each["file"]: each for each in through_a_link.wait()["failures"]}
    assert {file: each["line"] for file, each in failures.items()} == dict.fromkeys(files, 3)
    for file in ("[id]/test_[id].py", "-dash/test_-dash.py"):
        assert " 1 failed" in pasted(project, failures[file]["rerun_command"]).stdout
    for form in ("markdown", "html", "junit"):
        assert "café" in project.mouse("report", "--format", form).out

    project.write({f"{name}/{name}.txt": "no" for name in NAMES[1:]})
    assert counts(project.wait()) == (len(NAMES) + len(SOURCES) - 1, 1, 0)

    _garble_requests(project)
    assert project.activity()


def _edit_bodies(project: Project) -> None:
    """Each edit adds a line, so the failure's place shows that the lines have followed."""
    for module, content in SOURCES.items():
        ending = content.rpartition(b"word")[2]
        edited = content.replace(b"return word", b"pass" + ending + b"    raise KeyError(word)")
        saved(project.root / f"{module}.py", edited)
        told = eventually(partial(_failures_told, project, f"test_{module}"))[0]
        assert told["stage"] == "likely"
        assert told["failure"]["error_message"] == "KeyError: 'café'"
        assert f"{module}.py:8" in told["failure"]["stack_trace"].replace('", line ', ":")
    for module, content in SOURCES.items():
        saved(project.root / f"{module}.py", content)


def _failures_told(project: Project, name: str) -> list[dict]:
    told = (event.data for event in project.events("TEST_FAILED"))
    return [data for data in told if data["failure"]["test_name"] == name]


def _garble_requests(project: Project) -> None:
    @fuzzing
    @given(damaged('{"command": "status", "json": true}\n'))
    @example(b"[]\n")
    @example(b"[" * 3000 + b"\n")
    def fuzz(request: bytes) -> None:
        path = state_dir(project.root) / SOCKET_NAME
        with socket.socket(socket.AF_UNIX) as link, socket_address(path) as address:
            link.settimeout(60)
            link.connect(address)
            with suppress(ConnectionError):
                link.sendall(request + b"\n")
                while link.recv(1 << 16):
                    pass

    fuzz()


@pytest.mark.parametrize(("name", "cause"), [("a::b", "holds `::`"), (NOT_UTF_8, "is not UTF-8")])
def test_a_test_file_that_cannot_be_named_is_refused(project: Project, name, cause) -> None:
    project.write({f"{name}/test_cart.py": "import pytest\ndef test_it(): pass\n"})

    answer = project.mouse("run", "--all", "--json")

    assert answer.exit_code == 2
    assert f"/test_cart.py {cause}" in answer.report["errors"][0]["message"]


def test_a_root_that_is_not_utf_8_is_refused(make_project: Make) -> None:
    project = make_project(NOT_UTF_8)

    for command in ("run", "wait", "status"):
        answer = project.mouse(command)

        assert answer.exit_code == 2
        assert "path is not UTF-8" in answer.out + answer.err


# What the runner itself, or the tool that starts it, cannot take.
_BEYOND = {
    "vitest": ["h#sh", "p%20c%s", "st*r?", "back\\slash"],
    "go": ["-dash", "!bang", "@at", "[id]", "(g)+$^", "{a,b}"],  # as a name's first character
    "minitest": ["q'\"`$x", "st*r?", "back\\slash"],
    "unittest": [name for name in NAMES if not name.isalnum()],
}


@pytest.mark.thorough
@pytest.mark.parametrize(
    "runner",
    ["pytest", "unittest", "vitest", "jest", "mocha", "node_test", "rspec", "minitest", "go"],
)
def test_each_runner_finds_retries_and_reruns_odd_files(runner: str, make_project: Make) -> None:
    stack, project = STACKS[runner], make_project("é [x] (y)+ 'q'")
    # In the C locale, Ruby itself stumbles over accents.
    project.environ["LC_ALL"] = "C.UTF-8" if stack.language == "ruby" else "C"
    stack.prepare(project)
    (project.root / ".rspec").unlink(missing_ok=True)  # it sends the results to a file
    names = [name for name in NAMES if name not in (*_BEYOND.get(runner, ()), "new\nline")]
    files = {}
    for number, name in enumerate(names):
        path, text = stack.test_file(f"n{number}", ["passes", "fails"])
        files[path.replace(f"n{number}", name)] = text
    project.write(files)

    report = project.run("--all", "--retries=1")

    assert (counts(report), report["errors"]) == ((len(files), len(files), 0), [])
    assert {failure["file"] for failure in report["failures"]} == set(files)
    for failure in report["failures"]:
        assert FAILING_LINE in files[failure["file"]].lstrip("\n").split("\n")[failure["line"] - 1]
        assert failure["classification"] == "real_failure"
        assert {retry["result"] for retry in failure["retry_results"]} <= {"fail"}
        if any(mark in failure["file"] for mark in "[({*!'"):
            again = pasted(project, failure["rerun_command"])
            assert again.returncode == 1, failure["rerun_command"]
            assert "fails" in again.stdout + again.stderr, failure["rerun_command"]
