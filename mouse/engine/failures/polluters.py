"""Finds what each order-dependent failure depends on, and says so in its finding."""

from collections.abc import Iterable

from mouse.engine.executor.protocol import Executor
from mouse.engine.failures.rerun_commands import rerun_command
from mouse.engine.failures.reruns import Rerunner
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.history import Entry
from mouse.model.jobs import STALL_LIMIT_S, Job
from mouse.model.outcomes import Target
from mouse.model.records import Finding, Record
from mouse.runners.protocol import Listener
from mouse.triage.bisection import find_polluter

BUDGET_S = 30  # in `mouse run`; the daemon searches when it is idle
_MAX_VICTIMS = 10


def victims(records: Iterable[Record]) -> list[Record]:
    """Order-dependent failures whose polluter has not been looked for."""
    found = [record for record in records if record.finding and record.finding.follows_others]
    return [r for r in found[:_MAX_VICTIMS] if r.finding and not r.finding.was_bisected]


async def name_polluter(rerunner: Rerunner, victim: Record, entries: dict[str, Entry]) -> None:
    """`entries` are those of the run in which it failed."""
    finding = victim.finding
    assert finding
    if victim.key in entries:
        worker = entries[victim.key].worker
        order = [Target(e.test_id, e.key) for e in entries.values() if e.worker == worker]
        earlier = order[: [test.key for test in order].index(victim.key)]
        files = list(dict.fromkeys(test.file for test in order))
        polluter = await rerunner.perform(
            find_polluter(victim.target, earlier, files, finding.seeds, rerunner.polluters)
        )
        if polluter and polluter not in rerunner.polluters:
            rerunner.polluters.insert(0, polluter)
        _explain(rerunner.runtime, victim.target, finding, polluter)
    finding.was_bisected = True


async def name_known_polluters(
    workspace: Workspace, executor: Executor, runtime: SuiteRuntime, listener: Listener
) -> None:
    suite = runtime.suite
    job = Job(
        suite=suite.name,
        support=runtime.setup_files,
        timeout_s=suite.timeout,
        stall_s=STALL_LIMIT_S,
        low_priority=True,
    )
    rerunner = Rerunner(executor=executor, runtime=runtime, job=job, listener=listener)
    for victim in victims(runtime.store.failing):
        assert victim.finding
        runs = workspace.history.at_revision(suite.name, victim.finding.revision)
        run = next((run for run in runs if victim.key in run.entries), None)
        await name_polluter(rerunner, victim, run.entries if run else {})
        with workspace.transaction():
            runtime.store.replace_records([victim], ())
            remember_polluter(runtime, victim)
            if flaky := victim.finding.flaky:
                workspace.history.revise_evidence(suite.name, victim.key, flaky.evidence)


def remember_polluter(runtime: SuiteRuntime, victim: Record) -> None:
    """From now on, a run with either file has both."""
    if victim.finding and (file := victim.finding.polluter_file) and file != victim.file:
        runtime.store.link([(file, victim.file)])


def _explain(
    runtime: SuiteRuntime, victim: Target, finding: Finding, polluter: Target | None
) -> None:
    failure, flaky = finding.failure, finding.flaky
    if polluter is None:
        failure.classification_reason += " No single one of them makes it fail."
    else:
        command = rerun_command(runtime, [polluter, victim], finding.seeds._replace(hash=None))
        is_file = polluter.key == polluter.file
        culprit = f"{polluter.file} is imported" if is_file else polluter.test_id
        failure.confidence, failure.rerun_command = 0.95, command
        finding.polluter_file = polluter.file
        if flaky:
            failure.classification_reason = f"It passes alone, and fails after {culprit}."
            failure.suggestion = (
                f"Have {polluter.test_id} undo what it changes. To see the failure: {command}"
            )
            flaky.polluter, flaky.command = polluter.test_id, command
        else:  # an edit to the product is to blame, not that test
            failure.classification_reason += f" It fails after {culprit}."
    if flaky:
        shown = f" To see it: {flaky.command}" if flaky.command else ""
        flaky.evidence = failure.classification_reason + shown
