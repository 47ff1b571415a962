"""Answers triage's questions from the project's files and history."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import takewhile

from mouse.engine.failures.blame import Blame
from mouse.engine.failures.recent_changes import RecentChanges
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.languages import language_named
from mouse.impact.lines import spans_in, text_of
from mouse.model.history import SuiteHistory, difference
from mouse.model.installer import Installer
from mouse.model.outcomes import Outcome, Usage
from mouse.model.records import Finding
from mouse.model.report import RelatedChange
from mouse.model.sources import Snapshot, Span
from mouse.project import git
from mouse.project.digests import digest_of
from mouse.project.threads import in_thread
from mouse.triage.case import Past
from mouse.triage.environment import diagnose
from mouse.triage.listed import is_listed

_MAX_SOURCES = 30


class FailureContext:
    """For one run of one suite."""

    def __init__(
        self,
        workspace: Workspace,
        runtime: SuiteRuntime,
        *,
        trusts_the_graph: bool = True,
        is_request: bool = False,
        since: str | None = None,
        tree: str = "",
    ) -> None:
        """An audit does not trust the graph, since it looks for what the graph lacks.

        A request counts a test that passes in the end as passed, however new its failure.
        `tree` is the `tree_digest` of the files that a cold run began on.
        """
        self.tree = tree
        self._past_paths: dict[str, list[str]] = {}  # in git, by a module's name
        language = language_named(runtime.kind.language)
        self._module_finder = language if language and language.names_modules_by_path else None
        self._is_request = is_request
        self._workspace = workspace
        self._runtime = runtime
        self._trusts_the_graph = trusts_the_graph
        self.blame = Blame(workspace, runtime, since)
        self._changes = RecentChanges(workspace, runtime, self.blame)
        self._pasts: dict[str, Past] = {}
        self.is_own_module = cache(self._is_own_module)
        self._runs_at = cache(
            lambda revision: workspace.history.at_revision(runtime.suite.name, revision)
        )
        self._outlined = cache(self._outline)
        self.order: list[str] = []  # the keys of this run

    @property
    def installer(self) -> Installer:
        return self._runtime.installer

    async def load(self, outcomes: Iterable[Outcome], *, for_triage: bool = True) -> None:
        """Does the slow part of answering for these outcomes. Call it again after any `await`.

        Without `for_triage`, only first impressions and blame may be asked for.
        """
        workspace, runtime = self._workspace, self._runtime
        failures = [each for each in outcomes if each.error_info or each.hidden_error_info]
        earlier = [*runtime.store.failing, *(r for r in runtime.provisional.values() if r.failed)]
        if not (failures or (for_triage and earlier)):
            return
        bases = set(map(self.blame.base_of, failures))
        await self.blame.load(bases | {None} if for_triage else bases)
        names = _missing_modules(failures) if self._module_finder else set()
        for name in names - self._past_paths.keys():
            self._past_paths[name] = await in_thread(git.past_paths, workspace.root, name)
            self.is_own_module.cache_clear()
        if for_triage and runtime.units is None:
            await runtime.load_units()
        await workspace.update_graph()

    def tree_tested(self, usage: Iterable[Usage]) -> str:
        """`tree`, unless the run used an ignored file that was not yet known of.

        That run must not pass for one without the file.
        """
        workspace = self._workspace
        used = {path for each in usage for path in (*each.reads, *each.modules)}
        unknown = used - workspace.files.digests.keys() - workspace.revisions.inputs()
        found = sorted(path for path in unknown if os.path.isfile(workspace.root / path))
        return digest_of(repr([self.tree, found]).encode()) if found else self.tree

    def past(self, outcome: Outcome) -> Past:
        if outcome.key not in self._pasts:
            self._pasts[outcome.key] = self._past(outcome)
        return self._pasts[outcome.key]

    def regression(self, outcome: Outcome) -> Finding | None:
        """Its last known failure, if that came with an edit and nothing relevant has changed since."""
        record = self._runtime.store.records.get(outcome.key)
        finding = record.finding if record else None
        if not (finding and finding.is_regression) or self._is_excused(outcome):
            return None
        if self.blame.is_reached(outcome.file, finding.revision):
            return None
        if finding.is_intermittent:
            return finding
        is_comparable = self._has_same_environment(finding.revision)
        return (
            finding
            if is_comparable and not self._changes.may_be_unseen_input(finding.revision)
            else None
        )

    def has_same_settings(self, revision: int) -> bool:
        runtime = self._runtime
        return self._has_same_environment(revision) and all(
            runtime.speaks(edit.path) and not runtime.runner.is_config(edit.path)
            for edit in self.blame.edits_since(revision)
        )

    def _has_same_environment(self, revision: int) -> bool:
        return any(
            run.environment == self._runtime.environment_digest for run in self._runs_at(revision)
        )

    def recently_related(self, outcome: Outcome) -> list[RelatedChange]:
        return self.blame.related_since(self._changes.before(outcome).since, outcome)

    def _is_excused(self, outcome: Outcome) -> bool:
        return self._is_request or is_listed(outcome.test_id, self._workspace.settings.known_flaky)

    def _past(self, outcome: Outcome) -> Past:
        change = self._changes.before(outcome)
        has_failed_since = self.regression(outcome) is not None
        is_new = change.reaches_the_test and not change.was_flaky_before
        revision = self.blame.base_of(outcome)
        was_edited = revision is not None and self.blame.is_reached(outcome.file, revision)
        runs = self._runs_on_this_tree
        if revision is not None and not was_edited and self._only_sources_differ(revision):
            runs = runs + self._runs_at(revision)
        passes = [r for r in runs if (e := r.entries.get(outcome.key)) and e.has_passed]
        here = [run for run in passes if run.environment == self._runtime.environment_digest]
        elsewhere = (difference(run.facts, self._runtime.environment.facts) for run in passes)
        return Past(
            passed_on_same_inputs=bool(here),
            passed_after_other_tests=all(
                _predecessors(run.entries, outcome.key) - _predecessors(self.order, outcome.key)
                for run in here
            ),
            passed_elsewhere=next(filter(None, elsewhere), None),
            flaky_manners=self._workspace.history.flaky_manners(
                self._runtime.suite.name, outcome.key
            ),
            was_edited=was_edited,
            is_listed=is_listed(outcome.test_id, self._workspace.settings.known_flaky),
            is_new=has_failed_since or (is_new and not self._is_excused(outcome)),
            has_failed_since=has_failed_since,
            product_edit=self._changes.product_edit(outcome, change),
            edit_uses_hashes=change.reaches_the_test and self._changes.uses_hashes(change.since),
        )

    def failed_on_these_inputs(self, key: str, revision: int) -> bool:
        """Whether the run at `revision`, in which the test failed, had this run's inputs."""
        return any(
            (entry := run.entries.get(key))
            and entry.result == "fail"
            and (run.tree, run.environment) == (self.tree, self._runtime.environment_digest)
            for run in self._runs_at(revision)
        )

    def sources(self, outcome: Outcome) -> list[str]:
        content, spans = self._outlined(outcome.file)
        line = outcome.line or 0
        own = "".join(text_of(content, s) for s in spans if s.first <= line <= s.last)
        others = dict.fromkeys(self._used_by(outcome, own))
        return [own, *list(others)[:_MAX_SOURCES]]

    def _used_by(self, outcome: Outcome, own: str) -> Iterator[str]:
        """Functions on the stack or in the trace, and those of imported files that it names."""
        for frame in outcome.error_info.frames if outcome.error_info else ():
            path, _, line = frame.rpartition(":")
            content, spans = self._outlined(path)
            at = int(line) if line.isdigit() else 0
            yield from (text_of(content, span) for span in spans if span.first <= at <= span.last)
        trace = set(self._runtime.traces.of(outcome.key))
        setup = self._runtime.setup_files
        for path in list(self._workspace.graph().dependencies([outcome.file, *setup]))[
            :_MAX_SOURCES
        ]:
            content, spans = self._outlined(path)
            for span in spans:
                is_named = not trace and span.name.rpartition(".")[2] in own
                if is_named or f"{path}::{span.name}" in trace:
                    yield text_of(content, span)

    def _outline(self, path: str) -> tuple[bytes, list[Span]]:
        content = self._workspace.sources.read(path) or b""
        return content, spans_in(path, content)

    @cached_property
    def _runs_on_this_tree(self) -> list[SuiteHistory]:
        return self._workspace.history.on_tree(self._runtime.suite.name, self.tree)

    def _only_sources_differ(self, revision: int) -> bool:
        """A subprocess may read anything else, unseen."""
        edits = self.blame.edits_since(revision)
        return self._trusts_the_graph and all(edit.functions for edit in edits)

    def _is_own_module(self, name: str) -> bool:
        """The project has it, or once had."""
        workspace = self._workspace
        paths = [
            *workspace.files.digests,
            *workspace.enqueued.states,
            *workspace.revisions.changes_after(0),
        ]
        if not self._module_finder:
            # An alias or a load path can give any file or folder a package's name.
            own = re.compile(rf"(^|/){re.escape(name.rpartition('/')[2])}[./]")
            return name in self._runtime.environment.facts or any(map(own.search, paths))
        paths += self._past_paths.get(name, ())
        files = self._module_finder.files_of_module(name, paths, workspace.files.digests)
        return not all(map(self._runtime.index.is_named_as_test, files))  # tests are no package


def tree_digest(digests: Snapshot) -> str:
    """History stores it, so it stays the digest of `repr(sorted(digests.items()))`."""
    entries = (repr((path, digests[path])) for path in sorted(digests))
    return digest_of(f"[{', '.join(entries)}]".encode())


def _missing_modules(failures: list[Outcome]) -> set[str]:
    """The names that triage will ask `is_own_module` about."""
    names: set[str] = set()

    def note(name: str) -> bool:
        names.add(name)
        return True

    for outcome in failures:
        for error_info in filter(None, (outcome.error_info, outcome.hidden_error_info)):
            diagnose(error_info, note)
    return names


def _predecessors(order: Collection[str], key: str) -> set[str]:
    """The tests that ran before this one, and all files that were loaded."""
    return {*takewhile(key.__ne__, order), *(other.partition("::")[0] for other in order)}
