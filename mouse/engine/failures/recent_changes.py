"""Finds the recent change that a failure may have come with."""

from functools import cache
from itertools import islice
from typing import NamedTuple

from mouse.engine.failures.blame import Blame
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.prose import is_prose
from mouse.impact.reach import affects
from mouse.model.edits import Depth
from mouse.model.outcomes import Outcome
from mouse.runners.conventions import is_usually_for_tests, may_depend_on_hash_order
from mouse.triage.repeats import RERUNS

_MOST_FILES = 30


class Change(NamedTuple):
    since: int | None  # the revision before it; None for git's version
    reaches_the_test: bool
    was_flaky_before: bool


class RecentChanges:
    """For one run of one suite."""

    def __init__(self, workspace: Workspace, runtime: SuiteRuntime, blame: Blame) -> None:
        self._workspace = workspace
        self._runtime = runtime
        self._blame = blame
        self._edited = cache(self._edited_since)
        self.uses_hashes = cache(self._uses_hashes)

    def before(self, outcome: Outcome) -> Change:
        """A few passes since an edit do not rule it out: an intermittent failure passes too."""
        blame, key = self._blame, outcome.key
        base = blame.base_of(outcome)
        passes = [revision for revision, entry in blame.earlier(key) if entry.has_passed][:RERUNS]
        revisions: list[int | None] = [base, *passes]
        if len(passes) < RERUNS:
            revisions.append(None)  # history may have begun after the edit
        reached = list(islice((r for r in revisions if blame.is_reached(outcome.file, r)), 1))
        since = reached[0] if reached else base
        return Change(since, bool(reached), self._was_flaky_before(outcome))

    def product_edit(self, outcome: Outcome, change: Change) -> str | None:
        """An edited file outside the tests that this one uses, or any if no test was edited.

        The test that leaves state behind may be the only one to run the edited code.
        """
        if change.was_flaky_before:
            return None
        edited = self._edited(change.since)
        product = list(filter(self._is_product, edited))
        used = (path for path in product if self._blame.imports(outcome.file, path))
        return next(used, product[0] if product and product == edited else None)

    def may_be_unseen_input(self, since: int) -> bool:
        """Whether a file changed that a failing test may not have got far enough to use."""
        return any(
            (edit.kind != "modified" or edit.depth is Depth.DATA) and not is_prose(edit.path)
            for edit in self._blame.edits_since(since)
        )

    def _was_flaky_before(self, outcome: Outcome) -> bool:
        history, suite = self._workspace.history, self._runtime.suite.name
        first_seen = history.first_seen_flaky(suite, outcome.key)
        if first_seen is None or not history.flaky_manners(suite, outcome.key):
            return False
        runs = [run for run in self._blame.latest_runs() if outcome.key in run.entries]
        on_this_code = [r for r in runs if not self._blame.is_reached(outcome.file, r.revision)]
        return all(first_seen < run.finished_at for run in on_this_code)

    def _edited_since(self, since: int | None) -> list[str]:
        edits = self._blame.edits_since(since)[:_MOST_FILES]
        return [edit.path for edit in edits if affects(edit, self._runtime.index)]

    def _is_product(self, path: str) -> bool:
        runtime = self._runtime
        is_for_tests = runtime.index.is_named_as_test(path) or runtime.runner.setup_scope(path)
        return runtime.speaks(path) and not (is_for_tests or is_usually_for_tests(path))

    def _uses_hashes(self, since: int | None) -> bool:
        return may_depend_on_hash_order(self._blame.changed_text(since))
