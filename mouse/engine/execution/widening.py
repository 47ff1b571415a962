"""When a narrowed run must take in more test files than were selected."""

import os
from collections.abc import Iterable

from mouse.engine.planning.plan import SuitePlan
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.ids import is_within
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, RunResult, Target, Usage
from mouse.model.sources import Snapshot
from mouse.store.suite import SuiteStore


def with_namesakes(runtime: SuiteRuntime, files: list[str]) -> list[str]:
    """A file that cannot load beside another of its name would pass without it."""
    unloadable = {r.file for r in runtime.store.failing if r.key == r.file}
    names = set(map(os.path.basename, unloadable.intersection(files)))
    if not names:
        return files
    known = runtime.index.test_files
    return sorted({*files, *(file for file in known if os.path.basename(file) in names)})


def needs_the_suite(
    runtime: SuiteRuntime, plan: SuitePlan, files: list[str], result: RunResult, digests: Snapshot
) -> bool:
    """After a run of these files."""
    store, is_chosen = runtime.store, plan.tests or plan.filter
    return _lost_a_file(store, files, result, digests) or (
        not is_chosen and _gained_shared_set_up(store, files, result)
    )


def not_found(tests: Iterable[Target], result: RunResult) -> Target | None:
    """The first of them that has no outcome, unless a failure or an error explains that."""
    if result.errors or any(o.failed and o.key in (o.file, WHOLE_COMMAND) for o in result.outcomes):
        return None
    names = {name for outcome in result.outcomes for name in outcome.target}
    missing = (test for test in tests if test.key != test.file and names.isdisjoint(test))
    return next((t for t in missing if not any(is_within(n, t.test_id) for n in names)), None)


def _gained_shared_set_up(store: SuiteStore, files: list[str], result: RunResult) -> bool:
    """Whether one of the files now acts on every test, as with a root hook in Mocha."""
    before = store.usage.get(SESSION, Usage())
    now = result.observations.usage.get(SESSION, Usage())
    return not (now.modules - before.modules).isdisjoint(files)


def _lost_a_file(store: SuiteStore, files: list[str], result: RunResult, digests: Snapshot) -> bool:
    """Whether a file that held tests, and is as it was, was not even collected."""
    with_tests = {record.file for record in store.records.values()}
    return any(
        file in with_tests
        and file not in result.observations.usage
        and store.observed_at.get(file) == digests.get(file, "gone")
        for file in files
    )
