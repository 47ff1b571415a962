"""One project in the editor: follows its daemon, and publishes what that says."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from blackboard.errors import BlackboardError
from mouse.editor import texts
from mouse.editor.diagnostics import diagnostics_of
from mouse.editor.documents import Documents
from mouse.editor.link import Link
from mouse.editor.problems import Problems
from mouse.editor.progress import RunProgress
from mouse.editor.results import Locations, Results
from mouse.model.errors import MouseError
from mouse.model.feed import FeedUpdate, FunctionTests
from mouse.model.report import RunError
from mouse.project.threads import in_thread

RESULTS = "mouse/results"

_LOOK_INTERVAL_S = 0.5  # for a daemon that somebody else starts
_REFRESH_PATIENCE_S = 1.0
_FIRST_FAILURE_FIRST_S = 0.05


class Project:
    def __init__(
        self,
        server: LanguageServer,
        root: Path,
        folder: Path,
        on_news: Callable[[], None],
        *,
        sends_results: bool,
    ) -> None:
        self.root = root
        self.documents = Documents(root, folder, server.workspace)
        self.results = Results(root)
        self.problems = Problems(self.results, self.documents.saved)
        self._server = server
        self._on_news = on_news
        self._link = Link(root)
        self._progress = RunProgress(server)
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._functions: dict[str, list[FunctionTests]] = {}
        self._said: set[str] = set()
        self._wants_daemon = True
        self._news = asyncio.Event()
        self._to_send: asyncio.Queue[FeedUpdate] | None = asyncio.Queue() if sends_results else None
        self._tasks = [asyncio.create_task(self._follow())]
        self._tasks += [asyncio.create_task(self._send(self._to_send))] if self._to_send else []

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._progress.end()
        self._publish({})
        if self._to_send:
            self._server.protocol.notify(RESULTS, {"root": str(self.root), "is_closed": True})

    def saved(self) -> None:
        """After `mouse stop`, the daemon stays stopped until the next save."""
        self._wants_daemon = True

    def publish_diagnostics(self) -> None:
        self._publish(diagnostics_of(self.problems, self.results.latest, self.documents))

    async def functions(self, file: str) -> list[FunctionTests]:
        """While a save has no result yet, the daemon is left to find one."""
        if self.results.by_file.get(file):
            return []  # a test file
        if self.results.latest.verified != "none":
            self._functions[file] = await self._link.functions(file)
        return self._functions.get(file, [])

    async def refresh(self) -> None:
        """Returns once the results that `mouse run` has stored are here."""
        self._news.clear()
        self._link.refresh()
        with suppress(TimeoutError):
            async with asyncio.timeout(_REFRESH_PATIENCE_S):
                await self._news.wait()
                if self._to_send:
                    await self._to_send.join()

    async def _follow(self) -> None:
        while True:
            stopped = FeedUpdate(root=str(self.root), summary=self.results.latest.summary)
            try:
                if self._wants_daemon:
                    self._wants_daemon = False
                    await self._link.start_daemon()
                if self._link.has_daemon:
                    async with aclosing(self._link.updates()) as updates:
                        async for update in updates:
                            self._wants_daemon = False
                            self._take(update)
                    self._take(stopped)
            except (MouseError, BlackboardError, OSError) as error:
                stopped.status = "error"
                stopped.errors = [RunError(type="crash", message=str(error))]
                self._take(stopped)
            await asyncio.sleep(_LOOK_INTERVAL_S)

    def _take(self, update: FeedUpdate) -> None:
        before = self.results.latest
        self.results.take(update)
        self.problems.take(update)
        has_results = update.tests or update.removed or update.is_snapshot
        if has_results or (update.verified, update.errors) != (before.verified, before.errors):
            self.publish_diagnostics()
        self._progress.show(update)
        self._say_errors(update)
        if (
            has_results
            or update.verified != before.verified
            or update.activity == "idle" != before.activity
        ):
            self._on_news()
        if self._to_send:
            self._to_send.put_nowait(update)
        self._news.set()

    def _publish(self, diagnostics: dict[str, list[lsp.Diagnostic]]) -> None:
        before, self._published = self._published, diagnostics
        # Those that have gone come first: a file's URI changes its spelling when it is opened.
        for uri in dict.fromkeys([*(before.keys() - diagnostics.keys()), *diagnostics]):
            if before.get(uri) != diagnostics.get(uri):
                params = lsp.PublishDiagnosticsParams(uri, diagnostics.get(uri, []))
                self._server.text_document_publish_diagnostics(params)

    def _say_errors(self, update: FeedUpdate) -> None:
        """Those that have no line to stand at, once each. The VS Code extension shows its own."""
        unplaced = [error.message for error in update.errors if not error.file]
        unplaced += (
            f"{test.test_id} fails: {test.failure.error_message}"
            for test in self.results.failing.values()
            if test.failure and not test.failure.file
        )
        messages = {texts.for_a_notification(f"Mouse: {message}") for message in unplaced}
        for message in () if self._to_send else sorted(messages - self._said):
            self._server.window_show_message(
                lsp.ShowMessageParams(lsp.MessageType.Warning, message)
            )
        self._said = messages | (self._said if update.verified in ("none", "likely") else set())

    async def _send(self, updates: asyncio.Queue[FeedUpdate]) -> None:
        """The whole feed, for an editor with a tree of tests."""
        locations, uri = Locations(self.root), self.documents.shown_root.as_uri()
        while True:
            update = await updates.get()
            if updates.empty() and update.verified == "none" and not update.tests:
                await asyncio.sleep(_FIRST_FAILURE_FIRST_S)
            located = await in_thread(locations.added_to, update)
            self._server.protocol.notify(RESULTS, {**located.model_dump(mode="json"), "uri": uri})
            updates.task_done()
