"""Which changed lines a failing test reaches."""

from collections.abc import Collection, Iterator
from functools import cache, cached_property, partial

from mouse.engine.failures.git_baseline import MOST_FILES, GitBaseline, read_baseline
from mouse.engine.planning.selection import settling
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.chains import Routes, chain
from mouse.impact.language import Tie
from mouse.impact.languages import language_of
from mouse.impact.lines import ChangedLine, changed_lines
from mouse.impact.reach import affects
from mouse.model.digests import Digests
from mouse.model.edits import Depth, Edit
from mouse.model.history import Entry
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, Outcome, Usage
from mouse.model.report import RelatedChange
from mouse.project.digests import digest_of
from mouse.project.paths import folder_of, is_under
from mouse.project.threads import in_thread

_MAX_RELATED = 10
_ON_THE_STACK, _CALLED, _IMPORTED, _UNSURE, _NOT_CALLED = range(5)


class Blame:
    """For one run. A revision of None stands for git's HEAD, or its merge base with `since`."""

    def __init__(
        self, workspace: Workspace, runtime: SuiteRuntime, since: str | None = None
    ) -> None:
        self._since = since
        self._workspace = workspace
        self._runtime = runtime
        self._baseline: GitBaseline | None = None
        self._changes_after = cache(workspace.revisions.changes_after)
        self._digests_at = cache(self._changed_digests)
        self.edits_since = cache(self._edits_since)
        self._selection = cache(self._selection_since)
        self._lines = cache(self._changed_lines)
        self.latest_runs = cache(partial(workspace.history.latest, runtime.suite.name))
        self._importers = cache(self._importers_of)
        self._reach = cache(lambda edit: settling(workspace, runtime, [edit]))
        self._file_passed_at = cache(self._latest_pass_by_file)

    async def load(self, revisions: Collection[int | None]) -> None:
        """Asks git, and parses, ahead of questions about these revisions."""
        workspace = self._workspace
        if None in revisions and self._baseline is None:
            self._baseline = await in_thread(read_baseline, workspace.files.tree, self._since)
            for path, content in self._baseline.contents.items():
                if content is not None:
                    workspace.sources.keep_version(path, content)
        for revision in revisions:
            await workspace.files.compare_ahead(self._digests_at(revision))

    def base_of(self, outcome: Outcome) -> int | None:
        """When it last passed; for a new test or a load failure, when its file or suite did."""
        store = self._runtime.store
        if record := store.records.get(outcome.key):
            return record.passed_at
        if passes := [
            revision for revision, entry in self.earlier(outcome.key) if entry.has_passed
        ]:
            return passes[0]
        last_verdict = store.state.attempted_at
        return self._file_passed_at().get(outcome.file, last_verdict if last_verdict >= 0 else None)

    def earlier(self, key: str) -> Iterator[tuple[int, Entry]]:
        """Latest first. A test loses its last result while its file fails to load."""
        return (
            (run.revision, run.entries[key]) for run in self.latest_runs() if key in run.entries
        )

    def digest_at(self, revision: int | None, path: str) -> str | None:
        return self._digests_at(revision).get(path, self._workspace.enqueued.digest_of(path))

    def is_reached(self, file: str, revision: int | None) -> bool:
        """Whether anything that affects this test file differs from how it was then."""
        if revision is None and not self._has_commits:
            return False
        if revision is None and len(self._git.uncommitted) > MOST_FILES:
            return True
        if revision is not None and not self._workspace.revisions.remembers(revision):
            return True
        selection = self._selection(revision)
        return bool(selection.whole) or file in selection.files

    def related(self, outcome: Outcome) -> list[RelatedChange]:
        """Likeliest first."""
        return self.related_since(self.base_of(outcome), outcome)

    def related_since(self, revision: int | None, outcome: Outcome) -> list[RelatedChange]:
        known = self._runtime.index
        edits = [e for e in self.edits_since(revision)[:MOST_FILES] if affects(e, known)]
        ranked = sorted(
            (rank, place, line or 0, edit.path)
            for place, edit in enumerate(edits)
            for rank, line in self._ranks(edit, revision, outcome)
        )
        # An ignored file, such as a test database, is more often a run's work than a person's.
        is_ignored = cache(self._workspace.files.tree.is_ignored)
        ranked.sort(key=lambda entry: is_ignored(entry[-1]))
        # Guesses are given only where there is nothing better.
        sure = [entry for entry in ranked if entry[0][0] < _UNSURE]
        return [
            RelatedChange(file=path, line=line or None)
            for _, _, line, path in (sure or ranked)[:_MAX_RELATED]
        ]

    def changed_text(self, revision: int | None) -> bytes:
        """The lines of source that are new since then."""
        found = []
        for edit in self.edits_since(revision)[:MOST_FILES]:
            if self._runtime.speaks(edit.path):
                text = (self._workspace.sources.read(edit.path) or b"").splitlines()
                for line in self._lines(edit.path, self.digest_at(revision, edit.path)):
                    found += text[line.number - 1 : line.number]
        return b"\n".join(found)

    def path_to(self, file: str, related: list[RelatedChange]) -> list[str]:
        """The shortest chain of imports from the likeliest change that has one to a test file."""
        for path in dict.fromkeys(change.file for change in related):
            for weakest in (Tie.CERTAIN, Tie.POSSIBLE):
                routes, setups = self._importers(path, weakest)
                if file in routes:
                    return chain(routes, file)[::-1]
                for setup, scope in setups.items():
                    if is_under(file, scope):
                        return [*chain(routes, setup)[::-1], file]
        return []

    def _ranks(
        self, edit: Edit, revision: int | None, outcome: Outcome
    ) -> Iterator[tuple[tuple[int, int], int | None]]:
        path, usage = edit.path, self._runtime.store.usage
        used = usage.get(outcome.file, Usage()), usage.get(SESSION, Usage())
        is_seen = any(path in each.reads or path in each.modules for each in used)
        is_seen |= outcome.key == WHOLE_COMMAND  # its steps can read anything
        frames = (
            [frame.rpartition(":") for frame in outcome.error_info.frames]
            if outcome.error_info
            else []
        )
        stack = [int(line) if file == path and line.isdigit() else 0 for file, _, line in frames]
        if self._runtime.speaks(path) and not language_of(path):
            yield from self._ranks_unparsed(edit, revision, outcome, stack)
            return
        if not (is_seen or any(stack) or self.imports(outcome.file, path)):
            if edit.depth is Depth.DATA or self._selects(edit, outcome.file):
                old = self.digest_at(revision, path)
                first = self._lines(path, old)[:1] if old else []
                yield (_UNSURE, 0), first[0].number if first else None
            return
        trace = outcome.trace or self._runtime.traces.of(outcome.key)
        lines = self._lines(path, self.digest_at(revision, path))
        if not lines:
            yield (_CALLED if is_seen else _IMPORTED, 0), None
        for line in lines:
            depths = [-depth for depth, at in enumerate(stack) if line.first <= at <= line.last]
            if depths:
                yield (_ON_THE_STACK, 2 * min(depths) - (line.number in stack)), line.number
            elif line.function is None:
                yield (_IMPORTED, 0), line.number
            elif f"{path}::{line.function}" in trace:
                yield (_CALLED, 0), line.number
            else:
                is_another_test = self._runtime.index.is_named_as_test(path)
                yield (_NOT_CALLED if trace or is_another_test else _IMPORTED, 1), line.number

    def _ranks_unparsed(
        self, edit: Edit, revision: int | None, outcome: Outcome, stack: list[int]
    ) -> Iterator[tuple[tuple[int, int], int | None]]:
        """With no functions or imports to go by: the stack, then nearness, and tests last."""
        path, reached = edit.path, self._reach(edit)
        if not (reached.whole or outcome.file in reached.files or any(stack)):
            rank = _NOT_CALLED, 0
        elif self._runtime.index.is_named_as_test(path):
            rank = _IMPORTED if path == outcome.file or any(stack) else _NOT_CALLED, 1
        elif any(stack):
            rank = _ON_THE_STACK, 0
        else:
            rank = _CALLED if folder_of(path) == folder_of(outcome.file) else _IMPORTED, 0
        numbers = [line.number for line in self._lines(path, self.digest_at(revision, path))]
        for number in numbers:
            yield (rank[0], 2 * rank[1] - (number in stack)), number
        if not numbers:
            yield (rank[0], 2 * rank[1] + 1), None

    def imports(self, file: str, path: str) -> bool:
        importers, setups = self._importers(path, Tie.POSSIBLE)
        return file in importers or any(is_under(file, scope) for scope in setups.values())

    def _selects(self, edit: Edit, file: str) -> bool:
        return edit.kind != "modified" or file in self._runtime.index.spawners

    def _importers_of(self, path: str, weakest: Tie) -> tuple[Routes, dict[str, str]]:
        """With the set-up files among them, and the folder that each serves."""
        importers = self._workspace.graph().dependents([path], weakest=weakest)
        scopes = {file: self._runtime.runner.setup_scope(file) for file in importers}
        return importers, {file: scope for file, scope in scopes.items() if scope}

    def _changed_lines(self, path: str, old_digest: str | None) -> list[ChangedLine]:
        workspace = self._workspace
        old = workspace.cache.content(old_digest) if old_digest else b""
        new = workspace.sources.read_any(path)
        return [] if old is None or new is None else changed_lines(path, old, new)

    def _latest_pass_by_file(self) -> dict[str, int]:
        records = self._runtime.store.records.values()
        passes = sorted((r.passed_at, r.file) for r in records if r.passed_at is not None)
        return {file: revision for revision, file in passes}

    def _selection_since(self, revision: int | None) -> Selection:
        return settling(self._workspace, self._runtime, self.edits_since(revision))

    def _edits_since(self, revision: int | None) -> list[Edit]:
        """The latest first."""
        recency = {path: n for n, path in enumerate(self._changes_after(revision or 0))}
        edits = self._workspace.files.edits_from(self._digests_at(revision))
        return sorted(edits, key=lambda edit: recency.get(edit.path, -1))

    def _changed_digests(self, revision: int | None) -> Digests:
        """What files held then. Any other still has the content that was enqueued."""
        digests = self._workspace.enqueued.differences() | self._changes_after(revision or 0)
        if revision is None:
            for path, content in self._git.contents.items():
                digests[path] = None if content is None else digest_of(content)
        return digests

    @property
    def _git(self) -> GitBaseline:
        assert self._baseline, "`load` comes first"
        return self._baseline

    @cached_property
    def _has_commits(self) -> bool:
        """Of this project. Without one there is no earlier version for a failure to be new to."""
        changed = set(self._git.uncommitted)
        if any(path not in changed for path in self._workspace.files.digests):
            return bool(changed)
        return any(self.digest_at(None, path) for path in self._git.uncommitted[:MOST_FILES])
