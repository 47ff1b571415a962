"""A way into each parser: from bytes, in a small project, to a result that can be compared."""

import asyncio
import io
import os
import socket
from collections import deque
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from blackboard.bridges import jsonl_tail
from blackboard.bridges.mqtt.payloads import read_payload
from blackboard.events import encode_payload
from mouse.impact.languages import language_of
from mouse.impact.lines import changed_lines
from mouse.model.coverage import Measurement
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult
from mouse.project.openapi import Specifications
from mouse.project.requests import read_request
from mouse.project.settings import load_settings
from mouse.project.tree import Tree
from mouse.project.variables import variables_for_tests
from mouse.runners.cargo.plan import Memory, Plan
from mouse.runners.cargo.reader import CargoReader
from mouse.runners.command.reader import CommandReader
from mouse.runners.formats.coverage import best_of, text_of
from mouse.runners.go import coverage as go_coverage
from mouse.runners.go.packages import Package
from mouse.runners.go.plan import Share
from mouse.runners.go.reader import GoReader
from mouse.runners.jvm import jacoco, poms
from mouse.runners.jvm.sources import Sources
from mouse.runners.jvm.surefire import SurefireReader
from mouse.runners.node import manifest, scripts
from mouse.runners.process.child import Child
from mouse.runners.process.decoding import from_a_reader
from mouse.runners.process.supervision import supervise
from mouse.runners.process.transcript import Reader
from mouse.runners.protocol import Listener
from tests.inputs import samples

JAVA_FILE = "src/test/java/shop/cart/CartTest.java"
PROJECT = {
    "src/cart.py": "def add():\n    pass\n",
    "src/cart.ts": samples.TYPESCRIPT,
    "cart_test.go": samples.GO,
    "package.json": samples.PACKAGE,
    "tsconfig.json": samples.TSCONFIG,
    JAVA_FILE: samples.JAVA,
}
Parser = Callable[[Path, bytes], Any]


def saved(file: Path, content: bytes) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


def in_file(name: str, read: Callable[[Path], Any]) -> Parser:
    def parse(root: Path, content: bytes) -> Any:
        saved(root / name, content)
        try:
            return read(root)
        finally:
            (root / name).unlink()
            if name in PROJECT:
                saved(root / name, PROJECT[name].encode())

    return parse


def source(path: str, sample: str) -> Parser:
    def parse(root: Path, content: bytes) -> Any:
        language, old = language_of(path), sample.encode()
        scan = language.scan(path, content)
        links = language.resolver(root, dict.fromkeys(PROJECT, "")).links(path, scan)
        language.compare(path, old, language.outline(old), content)
        language.compare(path, content, language.outline(content), old)
        changed_lines(path, old, content)
        return sorted(links.names), [span.name for span in language.spans(path, content)]

    return parse


def _links(root: Path) -> list[str]:
    language = language_of("a.ts")
    scan = language.scan("a.ts", samples.TYPESCRIPT.encode())
    return sorted(language.resolver(root, dict.fromkeys(PROJECT, "")).links("a.ts", scan).names)


def _package(root: Path) -> Any:
    return _links(root), scripts.runner_behind(root, "npm test"), manifest.package_manager(root)


def script(root: Path, content: bytes) -> Any:
    table = {"test": content.decode(errors="replace"), "unit": "mocha"}
    return [
        each.arguments(root, each.variables({})) for each in scripts.invocations("npm t", table)
    ]


def _java(root: Path) -> Any:
    sources = Sources(root, ".")
    return sources.home_of("shop.cart.CartTest", "."), bool(sources.line_of(JAVA_FILE, "adds"))


def _go_package(root: Path) -> Package:
    return Package(root, {"ImportPath": "shop", "Dir": str(root), "TestGoFiles": ["cart_test.go"]})


def _coverage(root: Path) -> list[Measurement]:
    return best_of({"report": text_of(root / "report")})


def _tail(root: Path) -> Any:
    with closing(jsonl_tail.Tail(root / "board.jsonl", jsonl_tail.Cursor.at_start())) as tail:
        lines = [line for batch in iter(tail.read, None) for line in batch]
    return [found for line in lines if (found := jsonl_tail.parse(line.text))]


def mqtt(root: Path, content: bytes) -> bytes:
    found = read_payload("FILE_CHANGED", content)
    return encode_payload("FILE_CHANGED", found.agent, found.data)


class Replay:
    """Stands for a process that has sent these messages, and ended."""

    pid = 0

    def __init__(self, messages: deque[dict], exit_code: int) -> None:
        self._messages, self._exit_code = messages, exit_code

    async def send(self, message: dict) -> None: ...

    async def receive(self, deadline: float | None) -> Any:
        return from_a_reader(self._messages.popleft()) if self._messages else None

    async def exit_code(self, grace_s: float) -> int:
        return self._exit_code

    def kill(self) -> None: ...

    is_lingering, explains_its_exit = False, True

    def output(self) -> str:
        return ""


def supervised(launch: Callable[[], Any]) -> RunResult:
    context: Any = SimpleNamespace(scratch=Path(os.devnull), mask=str)

    async def start(_: Job) -> tuple[Any, dict[str, Any]]:
        return launch(), {}

    return asyncio.run(supervise(start, Job(), Listener(), context, command="the command"))


def _result_of(reader: Reader, output: bytes, exit_code: int) -> RunResult:
    reader.feed(output.split(b"\n"))
    reader.end(exit_code)
    result = supervised(partial(Replay, reader.messages, exit_code))
    result.errors = reader.errors or result.errors
    return result


def tap(root: Path, content: bytes, exit_code: int = 1) -> RunResult:
    return _result_of(CommandReader("make test", root, root), content, exit_code)


def junit(root: Path, content: bytes, exit_code: int = 1) -> RunResult:
    reader = CommandReader("make test", root, root)
    return in_file("report.xml", lambda _: _result_of(reader, b"", exit_code))(root, content)


def surefire(root: Path, content: bytes) -> RunResult:
    events = saved(root / "events", b"")
    reader = SurefireReader(Job(), Sources(root, "."), root, events, poms=[], on_compiled=str)
    said = b"[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0"
    return in_file("target/reports/TEST-a.xml", lambda _: _result_of(reader, said, 1))(
        root, content
    )


def go_events(root: Path, content: bytes) -> RunResult:
    return _result_of(GoReader(Job(), [Share(_go_package(root))], root, root, root), content, 1)


def cargo(root: Path, content: bytes) -> RunResult:
    memory = Memory({})
    reader = CargoReader(Job(), Plan(Job(), memory, str(root)), memory, str(root), root)
    return _result_of(reader, content, 101)


def probe(root: Path, content: bytes) -> RunResult:
    return probes(content)


def probes(*contents: bytes) -> RunResult:
    """One for each start of the runner."""
    waiting = list(contents)

    def launch() -> Child:
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.sendall(waiting.pop(0) if waiting else b"")
        return Child(ours)

    return supervised(launch)


def request(root: Path, content: bytes) -> Any:
    return read_request(io.BytesIO(content))


def go_profile(root: Path, content: bytes) -> Measurement:
    return go_coverage.measurement_in(content.decode(errors="replace"), [_go_package(root)])


def _openapi(name: str) -> Parser:
    return in_file(name, lambda root: Specifications(root).read({name: "digest"}))


def _kept(root: Path) -> list[str]:
    return sorted(Tree(root, []).tracked(["a.log", "keep.log", "build/a", "café", "src/cart.py"]))


def _units(root: Path) -> Any:
    found = poms.reactor(root, ".")
    return poms.units_of(found, Sources(root, ".")), [pom.texts(".//excludes") for pom in found]


def _jacoco(root: Path) -> Measurement:
    return jacoco.measurement_in([(".", root / "report")], Sources(root, "."))


coverage = in_file("report", _coverage)

# By the name that such a file might have: the parser, and valid input for it.
FILES: dict[str, tuple[Parser, str]] = {
    "mouse.toml": (in_file("mouse.toml", partial(load_settings, environ={})), samples.SETTINGS),
    "request.yaml": (request, samples.REQUEST_YAML),
    "request.json": (request, samples.REQUEST_JSON),
    "test.env": (in_file(".env.test", partial(variables_for_tests, environ={})), samples.DOTENV),
    "gitignore": (in_file(".gitignore", _kept), samples.GITIGNORE),
    "openapi.yaml": (_openapi("openapi.yaml"), samples.OPENAPI_YAML),
    "openapi.json": (_openapi("openapi.json"), samples.OPENAPI_JSON),
    "tsconfig.json": (in_file("tsconfig.json", _links), samples.TSCONFIG),
    "package.json": (in_file("package.json", _package), samples.PACKAGE),
    "script": (script, samples.SCRIPT),
    "cart.py": (source("shop/cart.py", samples.PYTHON), samples.PYTHON),
    "cart.ts": (source("src/a.ts", samples.TYPESCRIPT), samples.TYPESCRIPT),
    "cart.vue": (source("src/a.vue", samples.VUE), samples.VUE),
    "cart.rb": (source("spec/cart.rb", samples.RUBY), samples.RUBY),
    "Cart.java": (in_file(JAVA_FILE, _java), samples.JAVA),
    "cart.go": (in_file("cart_test.go", lambda root: [*_go_package(root).tests]), samples.GO),
    "pom.xml": (in_file("pom.xml", _units), samples.POM),
    "lcov.info": (coverage, samples.LCOV),
    "cobertura.xml": (coverage, samples.COBERTURA),
    "istanbul.json": (coverage, samples.ISTANBUL),
    "jacoco.xml": (in_file("report", _jacoco), samples.JACOCO),
    "profile": (go_profile, samples.GO_PROFILE),
    "board.jsonl": (in_file("board.jsonl", _tail), samples.EVENT * 2),
    "payload.json": (mqtt, samples.EVENT),
}
# Each of these tells of a run in which a test failed.
RESULTS: dict[str, tuple[Parser, str]] = {
    "results.tap": (tap, samples.TAP),
    "junit.xml": (junit, samples.JUNIT),
    "surefire.xml": (surefire, samples.JUNIT),
    "go.jsonl": (go_events, samples.GO_EVENTS),
    "cargo": (cargo, samples.CARGO_OUTPUT),
    "probe.jsonl": (probe, samples.PROBE_MESSAGES),
}
