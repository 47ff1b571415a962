"""Fails if a library changes the undocumented parts that Mouse uses, or if their use spreads."""

import asyncio
import inspect
import io
import re
from pathlib import Path

import aiomqtt
import pytest

from blackboard.bridges.mqtt.connection import Connection
from mouse.project import ignore

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("use", "file"),
    [
        (r"inotify_c", "mouse/watch/kernel.py"),
        (r"aiomqtt\.Client\b", "blackboard/bridges/mqtt/connection.py"),
        (r"(from|import) pathspec", "mouse/project/ignore.py"),
        (r"dotenv\.(parser|variables)", "mouse/project/variables.py"),
    ],
)
def test_each_use_is_confined_to_one_file(use: str, file: str) -> None:
    sources = [*ROOT.glob("mouse/**/*.py"), *ROOT.glob("blackboard/**/*.py")]
    assert [path for path in sources if re.search(use, path.read_text("utf-8"))] == [ROOT / file]


@pytest.mark.parametrize(
    "method", ["_on_message", "_on_publish", "_on_socket_register_write", "_wait_for"]
)
def test_aiomqtt_has_the_methods_that_are_overridden(method: str) -> None:
    def parameters(kind: type) -> list[str]:
        return list(inspect.signature(getattr(kind, method)).parameters)

    assert parameters(aiomqtt.Client) == parameters(Connection)


def test_aiomqtt_has_the_attributes_that_are_used() -> None:
    async def check() -> None:
        client = aiomqtt.Client("localhost")  # which never connects
        assert client._loop is asyncio.get_running_loop()
        assert asyncio.isfuture(client._disconnected)
        paho = client._client
        assert callable(paho.manual_ack_set) and callable(paho.ack)
        assert (paho.on_message, paho.on_publish) == (client._on_message, client._on_publish)
        assert paho.on_socket_register_write == client._on_socket_register_write

    asyncio.run(check())


def test_pathspec_writes_the_regular_expressions_that_are_rewritten() -> None:
    to_regex = ignore.GitIgnoreSpecPattern.pattern_to_regex
    assert to_regex("*") == (".", True)
    # Without atomic groups, a pattern with many stars takes exponential time.
    assert ignore._atomic(to_regex("*a*[bc]?*d")[0]).count("(?>") == 2
    patterns = ignore.Patterns(["src"])
    assert (patterns.verdict("src", True), patterns.verdict("src/a.log", False)) == (True, None)


def test_dotenv_has_the_parser_that_is_used() -> None:
    from dotenv.parser import parse_stream
    from dotenv.variables import parse_variables

    good, bad = parse_stream(io.StringIO("A=x${B}\nC='open"))
    assert (good.key, good.error, bad.error) == ("A", False, True)
    assert (bad.original.line, bad.original.string) == (2, "C='open")
    assert [part.resolve({"B": "y"}) for part in parse_variables(good.value)] == ["x", "y"]
