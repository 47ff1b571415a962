import json
import re
import signal
from pathlib import Path

import pytest

from blackboard import Blackboard
from blackboard.log import Retention
from tests.board.support import board_folder, python

MAIN = "import sys; from blackboard.cli import main; sys.exit(main())"


def run(project: Path, *arguments: str, stdin: bytes = b"") -> tuple[int, str, str]:
    with python(MAIN, "-C", project, *arguments) as process:
        output, errors = process.communicate(stdin)
    return process.returncode, output.decode(), errors.decode()


def printed_seqs(project: Path, *options: str) -> list[int]:
    code, output, errors = run(project, "read", *options)
    assert (code, errors) == (0, "")
    return [json.loads(line)["seq"] for line in output.splitlines()]


def test_post_prints_what_read_prints(project: Path) -> None:
    _, first, _ = run(project, "post", "A", '{"file": "é.py"}', "--agent", "editor")
    _, second, _ = run(project, "post", "B", "-", stdin=b'\xef\xbb\xbf{"n":\r\n1}\r\n')
    assert run(project, "read") == (0, first + second, "")
    event = json.loads(first)
    assert list(event) == ["seq", "id", "timestamp", "agent", "event_type", "data"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", event["timestamp"])
    assert (event["agent"], event["data"]) == ("editor", {"file": "é.py"})
    assert json.loads(second)["data"] == {"n": 1}
    assert not any(project.iterdir())


def test_read_options(board: Blackboard, project: Path) -> None:
    for event_type in "ABCA":
        board.post(event_type)
    assert printed_seqs(project, "--type", "A", "--type", "B", "--last", "2") == [2, 4]
    assert printed_seqs(project, "--name", "ci", "--after", "2") == [3, 4]
    board.post("A")
    assert printed_seqs(project, "--name", "ci") == [5]


def test_gap_goes_to_standard_error(project: Path) -> None:
    with Blackboard(board_folder(project), retention=Retention(max_bytes=1)) as board:
        last = [board.post("A") for _ in range(4)][-1]
    code, output, errors = run(project, "read", "--after", "1")
    assert (code, output) == (0, last.to_json() + "\n")
    assert "events 2 to 3 were pruned" in errors


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["post", "lower"], "not an event type"),
        (["post", "A", "{file: 1}"], "not JSON"),
        (["post", "A", "[1]"], "JSON object"),
        (["post", "A", "-"], "1 MiB"),
        (["post"], "TYPE"),
        (["read", "--last", "-1"], "0 or more"),
        (["read", "--last", "1", "--name", "ci"], "skip"),
        (["read", "--folow"], "--follow"),
    ],
)
def test_bad_input_gets_one_line(project: Path, arguments: list[str], cause: str) -> None:
    code, output, errors = run(project, *arguments, stdin=b" " * 2_000_000)
    assert (code, output) == (2, "")
    (line,) = errors.splitlines()
    assert cause in line


@pytest.mark.parametrize(("ending", "code"), [("Ctrl-C", 130), ("closed pipe", 0)])
def test_follow_ends_quietly(board: Blackboard, project: Path, ending: str, code: int) -> None:
    board.post("A")
    board.post("A")
    # A shell's background job inherits SIGINT ignored.
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    with python(prelude + MAIN, "-C", project, "read", "--last", "1", "--follow") as reader:
        assert json.loads(reader.stdout.readline())["seq"] == 2
        board.post("A")
        assert json.loads(reader.stdout.readline())["seq"] == 3
        if ending == "Ctrl-C":
            reader.send_signal(signal.SIGINT)
        else:
            reader.stdout.close()
        assert (reader.wait(), reader.stderr.read()) == (code, b"")


def test_pipe_closed_during_a_long_read(board: Blackboard, project: Path) -> None:
    for _ in range(20):
        board.post("A", {"x": "x" * 50_000})
    with python(MAIN, "-C", project, "read") as reader:
        reader.stdout.readline()
        reader.stdout.close()
        assert (reader.wait(), reader.stderr.read()) == (0, b"")
