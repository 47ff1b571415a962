"""Time from a breaking save to the language server's diagnostic, beside TEST_FAILED, in one run."""

import json
import queue
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from benchmarks.breaking import breaking_edits
from benchmarks.commands import BenchmarkError
from benchmarks.comparison import MOUSE
from benchmarks.driver import MouseDriver
from benchmarks.edits import Edit, Overlay
from benchmarks.mutations import body_edits
from benchmarks.options import benchmark_main, common_options
from benchmarks.peers import PEERS, PeerRunner
from benchmarks.projects import PROJECTS
from benchmarks.stats import spread, table
from benchmarks.workspace import Workspace

_PATIENCE_S = 60
_ROWS = ("TEST_FAILED", "the diagnostic", "the difference")


class Editor:
    """The other end of `mouse lsp`. Like VS Code, it takes progress and the whole feed too."""

    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests = requests
        self._arrivals: queue.SimpleQueue[float] = queue.SimpleQueue()  # of diagnostics
        self.is_following = threading.Event()
        threading.Thread(target=self._read, args=[answers], daemon=True).start()

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._requests.flush()

    def diagnostic_after(self, moment: float) -> float:
        try:
            while (arrived_at := self._arrivals.get(timeout=_PATIENCE_S)) < moment:
                pass
        except queue.Empty:
            raise BenchmarkError("no diagnostic came") from None
        return arrived_at

    def _read(self, answers: IO[bytes]) -> None:
        length = 0
        for line in answers:
            if line.startswith(b"Content-Length"):
                length = int(line.split()[1])
            elif not line.strip():
                body, arrived_at = answers.read(length), time.monotonic()
                self._take(json.loads(body), arrived_at)

    def _take(self, message: Any, arrived_at: float) -> None:
        method = message.get("method")
        if method == "textDocument/publishDiagnostics" and message["params"]["diagnostics"]:
            self._arrivals.put(arrived_at)
        elif method == "mouse/results":
            self.is_following.set()
        elif method and "id" in message:
            self.send(id=message["id"], result=None)


@contextmanager
def editing(mouse: MouseDriver) -> Iterator[Editor]:
    command, pipe = [*mouse.command("mouse"), "lsp"], subprocess.PIPE
    with subprocess.Popen(command, env=mouse.environment, stdin=pipe, stdout=pipe) as server:
        assert server.stdin and server.stdout
        editor = Editor(server.stdin, server.stdout)
        options = {
            "capabilities": {"window": {"workDoneProgress": True}},
            "initializationOptions": {"results": True},
        }
        try:
            editor.send(id=1, method="initialize", params=options)
            editor.send(method="initialized", params={})
            if not editor.is_following.wait(_PATIENCE_S):
                raise BenchmarkError("the language server sent no results")
            yield editor
        finally:
            server.terminate()


def main() -> None:
    parser = common_options("diagnostics", __doc__, projects=["click", "flask", "marshmallow"])
    parser.add_argument(
        "--edits", type=int, default=5, metavar="N", help="for each project (default: 5)"
    )
    parser.add_argument(
        "--rounds", type=int, default=4, metavar="N", help="of all edits (default: 4)"
    )
    options = parser.parse_args()
    workspace = Workspace(options.work)
    commands = workspace.install_mouse()
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project):
            plain = PeerRunner(workspace, project, PEERS["pytest"])
            candidates = body_edits(
                plain.copy.root, project.source_files(plain.copy.root), options.seed
            )
            edits = breaking_edits(candidates, options.edits, plain)
            with (
                MouseDriver(commands, workspace.copy(project, MOUSE)) as mouse,
                editing(mouse) as editor,
            ):
                samples = [_measure(mouse, editor, edit) for edit in edits * options.rounds]
        rows = [(project.release, "saves", "median", "p95")]
        for name, times_s in zip(_ROWS, zip(*samples, strict=True), strict=True):
            if each := spread(times_s):
                figures = (f"{time_s * 1000:.1f} ms" for time_s in (each.median_s, each.p95_s))
                median, p95 = figures
                rows.append((name, str(len(times_s)), median, p95))
        print(f"\n{table(rows)}", flush=True)


def _measure(mouse: MouseDriver, editor: Editor, edit: Edit) -> tuple[float, float, float]:
    """The edit stays until its diagnostic has come, which undoing it would outdate."""
    overlay, saved_at = Overlay(mouse.copy.root), 0.0

    def save() -> None:
        nonlocal saved_at
        saved_at = time.monotonic()
        overlay.move_to(edit.contents)

    try:
        if (failure_s := mouse.follow(save).first_failure_s) is None:
            raise BenchmarkError(f"{edit.description} brought no failure")
        shown_s = editor.diagnostic_after(saved_at) - saved_at
    finally:
        overlay.move_to({})
    mouse.settle()
    return failure_s, shown_s, shown_s - failure_s


if __name__ == "__main__":
    benchmark_main(main)
