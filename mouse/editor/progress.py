"""Shows the run under way as the protocol's work-done progress."""

from itertools import count

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from mouse.model.feed import FeedUpdate

_numbers = count()


class RunProgress:
    """For one project. It holds no text from the project, which an editor might make a link of."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._token: str | None = None
        self._has_begun = False

    def show(self, update: FeedUpdate) -> None:
        window, progress = self._server.client_capabilities.window, self._server.work_done_progress
        if not (update.progress and window and window.work_done_progress):
            return self.end()
        done, total, failed = (
            sum(getattr(s, n) for s in update.progress) for n in ("done", "total", "failed")
        )
        message = f"{update.activity}: {done:,}" + (
            f" of {total:,}" if total >= max(done, 1) else ""
        )
        message += f", {failed:,} failed" if failed else ""
        percentage = min(100, 100 * done // total) if total else 0
        if self._token is None:
            token = self._token = f"mouse-{next(_numbers)}"
            begin = lsp.WorkDoneProgressBegin(title="Mouse", message=message, percentage=percentage)
            progress.create(token, lambda *_: self._begin(token, begin))
        elif self._has_begun:
            report = lsp.WorkDoneProgressReport(message=message, percentage=percentage)
            progress.report(self._token, report)
        return None

    def end(self) -> None:
        if self._token and self._has_begun:
            self._server.work_done_progress.end(self._token, lsp.WorkDoneProgressEnd())
        self._token, self._has_begun = None, False

    def _begin(self, token: str, value: lsp.WorkDoneProgressBegin) -> None:
        """The editor has made room for it, which it keeps until an end."""
        progress = self._server.work_done_progress
        progress.begin(token, value)
        if token == self._token:
            self._has_begun = True
        else:
            progress.end(token, lsp.WorkDoneProgressEnd())
