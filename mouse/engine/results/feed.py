"""Each test's latest result, as changes to what one reader of the feed has been told."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.feed import FeedName, FeedTest, FeedUpdate
from mouse.model.ids import names_in
from mouse.model.records import Record
from mouse.model.report import StatusReport, Verified

NewFailures = Mapping[str, Mapping[str, Record]]  # by suite and key


class _Shown(NamedTuple):
    record: Record
    is_provisional: bool = False


class _Early(NamedTuple):
    """From a run with no verdict. It stands until a newer one, or the store, says otherwise."""

    record: Record | None  # None if the test is gone
    stored: Record | None  # at the time


class ResultFeed:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._told: dict[str, dict[str, _Shown]] = defaultdict(dict)  # by suite and id
        self._early: dict[str, dict[str, _Early]] = defaultdict(dict)  # by suite and key
        self._is_first = True

    def update(
        self, report: StatusReport, new_failures: NewFailures, *, is_brief: bool = False
    ) -> FeedUpdate:
        """`is_brief` looks only at early results, so that a first failure waits for no others."""
        is_failing = report.verified in ("none", "likely") and any(new_failures.values())
        is_unsettled = report.status == "pass" and report.verified in ("none", "likely")
        update = FeedUpdate(
            root=report.root,
            status="fail" if is_failing else "unknown" if is_unsettled else report.status,
            verified=report.verified,
            activity=report.daemon.activity if report.daemon.running else "stopped",
            summary=report.summary,
            focus=report.focus,
            errors=report.errors,
            deferred_suites=report.deferred_suites,
            is_snapshot=self._is_first,
        )
        is_brief, self._is_first = is_brief and not self._is_first, False
        runtimes = {runtime.suite.name: runtime for runtime in self._workspace.runtimes}
        deleted = set(report.changed_files) - self._workspace.files.digests.keys()
        for suite in self._told.keys() - runtimes.keys():
            self._compare(update, suite, {}, is_brief=False)
        for suite, runtime in runtimes.items():
            shown = self._shown(
                runtime, report.verified, new_failures.get(suite, {}), is_brief=is_brief
            )
            if deleted:
                shown = {
                    key: each for key, each in shown.items() if each.record.file not in deleted
                }
            self._compare(update, suite, shown, is_brief=is_brief)
        return update

    def _shown(
        self,
        runtime: SuiteRuntime,
        verified: Verified,
        failures: Mapping[str, Record],
        *,
        is_brief: bool,
    ) -> dict[str, _Shown]:
        stored, early = runtime.store.records, self._early[runtime.suite.name]
        current = _current(runtime, verified, failures)
        loaded = {
            record.file for record in current.values() if record and record.key != record.file
        }
        for key, each in list(early.items()):
            if (
                verified in ("settled", "full")
                or each.stored is not stored.get(key)
                or key in loaded
            ):
                del early[key]
        early |= {key: _Early(record, stored.get(key)) for key, record in current.items()}
        records = {key: each.record for key, each in early.items()}
        return {
            record.test_id: _Shown(record, key in current)
            for key, record in (records if is_brief else {**stored, **records}).items()
            if record
        }

    def _compare(
        self, update: FeedUpdate, suite: str, shown: Mapping[str, _Shown], *, is_brief: bool
    ) -> None:
        told = self._told[suite]
        for test_id in () if is_brief else told.keys() - shown.keys():
            del told[test_id]
            update.removed.append(FeedName(suite=suite, test_id=test_id))
        for test_id, each in shown.items():
            if test_id not in told or _facts(told[test_id]) != _facts(each):
                update.tests.append(_described(suite, each))
            told[test_id] = each


def _current(
    runtime: SuiteRuntime, verified: Verified, failures: Mapping[str, Record]
) -> dict[str, Record | None]:
    """The results on the files as they are that the store lacks, by key."""
    if verified != "likely":
        return dict(failures) if verified == "none" else {}
    with_blame = {key: record for key, record in runtime.provisional.items() if record.failed}
    return {**dict.fromkeys(runtime.removed_tests), **runtime.provisional, **failures, **with_blame}


def _facts(shown: _Shown) -> object:
    record = shown.record
    return shown.is_provisional, record.failed, record.passed, record.duration_ms, record.finding


def _described(suite: str, shown: _Shown) -> FeedTest:
    record = shown.record
    return FeedTest(
        suite=suite,
        test_id=record.test_id,
        file=record.file,
        names=names_in(record.test_id, record.file),
        result=record.result,
        duration_ms=round(record.duration_ms, 1),
        is_provisional=shown.is_provisional,
        failure=record.finding.failure.abridged() if record.finding else None,
    )
