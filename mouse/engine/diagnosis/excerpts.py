"""What a language model is shown of a failure: its message, its test and the related changes."""

import asyncio
import re
from contextlib import suppress
from pathlib import PurePosixPath

from mouse.diagnosis.literals import Redactor
from mouse.diagnosis.passages import hunks, lines_of_test
from mouse.diagnosis.questions import clipped
from mouse.engine.failures.blame import Blame
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.languages import language_of
from mouse.impact.lines import spans_in
from mouse.model.errors import MouseError
from mouse.model.records import Record
from mouse.model.report import Failure
from mouse.present.phrases import printable
from mouse.project import git
from mouse.runners.conventions import CODE_SUFFIXES

_MOST_FILE_BYTES = 256 * 1024
_MOST_FILES, _MOST_FRAMES = 3, 20
_LINES_AROUND = 6
_HOLDS_SECRETS = re.compile(
    r"(?i)(^|/)(\.(env|netrc|npmrc|pypirc|pgpass|htpasswd)|id_(rsa|dsa|ecdsa|ed25519))"
    r"|secret|credential|\.(env|pem|key|p12|pfx|jks|tfvars|tfstate)$"
)


class Excerpts:
    """Each text is masked whole before it is cut, so that no cut hides a secret from the mask."""

    def __init__(
        self, workspace: Workspace, runtime: SuiteRuntime, failure: Failure, record: Record | None
    ) -> None:
        self._workspace = workspace
        self._failure = failure
        blame, revision = Blame(workspace, runtime), record.passed_at if record else None
        asyncio.run(blame.load([revision]))
        changed = list(dict.fromkeys(change.file for change in failure.related_changes))
        self._old = {
            path: self._earlier(path, blame.digest_at(revision, path))
            for path in changed[:_MOST_FILES]
        }
        frames = record.finding.frames[-_MOST_FRAMES:] if record and record.finding else []
        stack = [frame.rpartition(":")[0] for frame in frames]
        setup = filter(runtime.runner.setup_scope, workspace.files.digests)
        dotenvs = [file.name for file in workspace.root.glob(".env*")]
        self._new = {
            path: self._read(path) for path in {failure.file, *changed, *stack, *setup, *dotenvs}
        }
        known = [(p, text) for p, text in (*self._old.items(), *self._new.items()) if text]
        told = [failure.error_message, failure.stack_trace, failure.output]
        self._redact = Redactor(
            [*workspace.secret_sources(), *(each.context.variables for each in workspace.runtimes)],
            code=[*told, *(text for path, text in known if _is_code(path))],
            data=[text for path, text in known if not _is_code(path)],
        )

    def mask(self, text: str) -> str:
        return self._redact(printable(text.replace("\r\n", "\n")))

    def headline(self) -> str:
        message = self._shown(self._failure.error_message, 2000).partition("\n")[0]
        return f"{self._shown(self._failure.test_id, 150)}: {clipped(message, 200)}"

    def sections(self) -> dict[str, str]:
        failure = self._failure
        return {
            "Test": self._shown(failure.test_id, 300),
            "Class": self._shown(f"{failure.classification}: {failure.classification_reason}", 400),
            "Error": self._shown(failure.error_message, 1500),
            "Stack trace": self._shown(failure.stack_trace, 2000),
            "Output": self._shown(failure.output, 800),
            "Source of the test": self._shown(self._test_source(), 2500),
            "Related changes": "\n".join(self._shown(self._diff(p), 1500) for p in self._old),
        }

    def _shown(self, text: str, most: int) -> str:
        return clipped(self.mask(text.replace(f"{self._workspace.root}/", "")), most)

    def _test_source(self) -> str:
        path, line = self._failure.file, self._failure.line or 0
        if not (text := self._new[path]) or _is_withheld(path):
            return ""
        lines = self._masked_lines(path, text)
        # The failing line may be in a helper.
        ranges = [
            (s.first, s.last) for s in spans_in(path, text.encode()) if s.first <= line <= s.last
        ]
        own = lines_of_test(text.split("\n"), self._failure.test_name, line)
        if own and not any(first <= own[0] <= last for first, last in ranges):
            ranges.append(own)
        if line and not any(first <= line <= last for first, last in ranges):
            ranges.append((max(1, line - _LINES_AROUND), line + _LINES_AROUND))
        return "\n".join(
            "\n".join([f"{path}:{first}", *lines[first - 1 : last]]) for first, last in ranges
        )

    def _diff(self, path: str) -> str:
        old, new = self._old[path], self._new[path]
        if not (self._workspace.root / path).exists():
            return f"{path} was deleted."
        if old is None or new is None or _is_withheld(path):
            return f"{path} has changed."
        blamed = [c.line for c in self._failure.related_changes if c.file == path and c.line]
        diff = hunks(self._masked_lines(path, old), self._masked_lines(path, new), blamed, 1300)
        return f"--- a/{path}\n+++ b/{path}\n{diff}" if diff else f"{path} has changed."

    def _masked_lines(self, path: str, text: str) -> list[str]:
        masked = self._redact(text, is_code=_is_code(path))
        return masked.removesuffix("\n").split("\n") if text else []

    def _earlier(self, path: str, digest: str | None) -> str | None:
        """When the test last passed, else as committed. Data that git lacks may be private."""
        content = self._workspace.cache.content(digest) if digest else None
        if content is None:
            with suppress(MouseError):  # not in git
                content = git.content_at(self._workspace.root, path, None)
        if content is None:
            return "" if digest is None and _is_code(path) else None
        return _as_text(content)

    def _read(self, path: str) -> str | None:
        root = self._workspace.root
        with suppress(OSError, ValueError, RuntimeError):
            # A link in a cloned project can lead to any file of the user's.
            file = (root / path).resolve()
            real = file.relative_to(root.resolve()).as_posix()
            if file.is_file() and (_is_withheld(path) or not _is_withheld(real)):
                with file.open("rb") as stream:
                    return _as_text(stream.read(_MOST_FILE_BYTES + 1))
        return None


def _as_text(content: bytes) -> str | None:
    if len(content) > _MOST_FILE_BYTES or b"\0" in content:
        return None
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _is_code(path: str) -> bool:
    return bool(language_of(path)) or PurePosixPath(path).suffix in CODE_SUFFIXES


def _is_withheld(path: str) -> bool:
    return not _is_code(path) and bool(_HOLDS_SECRETS.search(path))
