"""Past each limit comes a refusal or a fallback, within a cap on memory and processor time."""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.harness import Project

MIB = 1 << 20
HUGE = 4096 * MIB  # of a sparse file, and more than the cap
ALIASES = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
MERGES = "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(40))

# Each input is met in one process, whose imports are most of the cost.
CAPPED = """
import io, os, sys
from pathlib import Path
from blackboard import Blackboard, BlackboardError
from blackboard.bridges.jsonl_tail import Cursor, Tail
from blackboard.bridges.mqtt.payloads import read_payload
from blackboard.location import find_project
from mouse.impact.source_cache import SourceCache
from mouse.model.errors import MouseError
from mouse.project.requests import read_request
from mouse.project.settings import load_settings
from mouse.project.tree import Tree
from mouse.project.variables import variables_for_tests
from mouse.runners.formats import junit

request = lambda name: read_request(open(name, "rb"))
post = lambda data: Blackboard(Path("board")).post("NOTE", data)
for attempt in sys.argv[1:]:
    try:
        print(repr(eval(attempt)))
    except (MouseError, BlackboardError) as error:
        print(str(error)[:300].replace("\\n", " "))
"""


def capped(*, seconds: int = 20) -> Callable[[], None]:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (300 * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    return cap


def assert_answers(folder: Path, expected: dict[str, str], *, seconds: int = 20) -> None:
    finished = subprocess.run(
        [sys.executable, "-c", CAPPED, *expected],
        cwd=folder,
        preexec_fn=capped(seconds=seconds),
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    for (attempt, words), said in zip(expected.items(), finished.stdout.splitlines(), strict=True):
        assert words in said, attempt


def sparse(file: Path, size: int, tail: bytes = b"") -> None:
    file.parent.mkdir(exist_ok=True)
    with file.open("wb") as stream:
        stream.truncate(size)
        stream.seek(size)
        stream.write(tail)


def test_what_is_too_large_or_multiplies_is_refused(tmp_path: Path) -> None:
    for name in ("a/mouse.toml", "b/pyproject.toml", "c/.env.test", "huge.py"):
        sparse(tmp_path / name, HUGE)
    sparse(tmp_path / "events.jsonl", 400 * MIB, b"\n{}\n")
    for name in ("pipes/mouse.toml", "pipes/pyproject.toml", "pipes/.env.test", "pipes/.gitignore"):
        (tmp_path / "pipes").mkdir(exist_ok=True)
        os.mkfifo(tmp_path / name)
    Project(tmp_path, {}).write(
        {
            "aliases": f"a0: &a0 [x]\n{ALIASES}command: *a40",
            "merges": f"a0: &a0 {{x: y}}\n{MERGES}",
            "parts": "- 1\n" * 250_000,
            "base_60": "working_directory: /\nmax_retries: " + "1:" * 100_000 + "1",
            "d/.env.test": "A=xx\n" + "A=${A}${A}\n" * 40,
            "e/.gitignore": "*a" * 30 + "*b\n",
            "e/" + "a" * 100: "",
            "e/" + "a" * 100 + "b": "",
        }
    )
    over = "1 MiB"
    assert_answers(
        tmp_path,
        {
            "load_settings(Path('a'), {})": over,
            "load_settings(find_project(Path('b')) and Path('b'), {})": over,
            "variables_for_tests(Path('c'), {})": over,
            "variables_for_tests(Path('d'), {})": over,
            "find_project(Path('pipes')) and load_settings(Path('pipes'), {}).retries": "2",
            "variables_for_tests(Path('pipes'), {}) | Tree(Path('pipes'), ()).scan({})": "{}",
            "sorted(map(len, Tree(Path('e'), ()).paths()))": "[10, 100]",
            "request('/dev/zero')": over,
            "request('aliases')": "unknown field",
            "request('merges')": "the request",  # PyYAML 6.0.5 copes by itself
            "request('parts')": "10,000 parts",
            "request('base_60')": "max_retries is not valid",
            "post({'x': 'x' * (8 << 20)})": over,
            "post(read_payload('NOTE', b'{\"x\": \"%s\"}' % (b'x' * (1 << 20))).data)": over,
            "[line.text for line in Tail(Path('events.jsonl'), Cursor.at_start("
            "os.stat('events.jsonl').st_ino)).read()]": "[None]",
            "SourceCache(Path(), None).read('huge.py')": "None",
        },
    )


@pytest.mark.parametrize(
    "command", [("mouse", "run", "--request", "-"), ("blackboard", "post", "NOTE", "-")]
)
def test_endless_input_is_refused(project: Project, command: tuple[str, ...]) -> None:
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        finished = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=project.root,
            env=project.environ,
            stdin=endless.stdout,
            preexec_fn=capped(),
            capture_output=True,
            text=True,
        )
    assert finished.returncode == 2
    assert "1 MiB" in finished.stdout + finished.stderr


@pytest.mark.thorough
def test_too_many_files_are_refused(tmp_path: Path) -> None:
    for folder in range(201):
        (tmp_path / str(folder)).mkdir()
        (first := tmp_path / str(folder) / "0.py").touch()
        for number in range(1, 1000):
            os.link(first, first.with_name(f"{number}.py"))
    assert_answers(tmp_path, {"Tree(Path(), ()).scan({})": "more than 200,000 files"})


@pytest.mark.thorough
def test_a_flood_in_junit_xml_is_not_held(tmp_path: Path) -> None:
    with (tmp_path / "junit.xml").open("w") as stream:
        stream.write("<testsuite><testcase name='t'><failure/><system-out>")
        stream.writelines("x" * MIB for _ in range(200))
        stream.write("the end</system-out></testcase></testsuite>")
    assert_answers(tmp_path, {"junit.results_in(Path('junit.xml'))[0].output[-7:]": "the end"})
