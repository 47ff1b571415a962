"""Says once that a slow suite could use more cores."""

from collections import Counter

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.outcomes import RunResult
from mouse.project.cores import available_cores
from mouse.project.settings import Settings

_SLOW_MS = 10_000


def on_workers(settings: Settings, runtime: SuiteRuntime, result: RunResult) -> list[str]:
    """After a run of the whole suite. It notes in the suite's state that this was said."""
    state = runtime.store.state
    is_chosen = (
        settings.cluster or runtime.suite.workers > 1 or "workers" in settings.model_fields_set
    )
    can_split = runtime.kind.shards and not (runtime.kind.runs_whole or runtime.runs_whole)
    if state.has_advised_workers or is_chosen or not can_split or (cores := available_cores()) < 2:
        return []
    by_file: Counter[str] = Counter()
    for outcome in result.outcomes:
        by_file[outcome.file] += round(outcome.duration_ms)
    total_ms = by_file.total()
    is_serial = total_ms <= result.duration_ms  # or its runner has workers of its own
    if not (is_serial and total_ms >= _SLOW_MS and max(by_file.values()) < 0.75 * total_ms):
        return []
    state.has_advised_workers = True
    return [
        f"{runtime.suite.name} took {result.duration_ms / 1000:.0f} s on one of {cores} cores. If its"
        ' test files can run side by side, set `workers = "auto"` in mouse.toml.'
    ]
