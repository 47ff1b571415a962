"""How long a test may run before Mouse takes it to have hung."""

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.jobs import STALL_LIMIT_S

_TIMES_USUAL = 10
_SHORTEST_FOR_A_VERDICT_S = 60.0
_SHORTEST_TO_KILL_S = 30.0
_SHORTEST_TO_INTERRUPT_S = 5.0


def verdict_limit_s(runtime: SuiteRuntime, key: str) -> float:
    """In a settled or full run, where a hang is reported as a failure of the project."""
    record = runtime.store.records.get(key)
    if record is None:
        return STALL_LIMIT_S
    return max(_SHORTEST_FOR_A_VERDICT_S, _TIMES_USUAL * record.duration_ms / 1000)


def early_limit_s(runtime: SuiteRuntime, key: str) -> float:
    """In a likely run, or one that was asked to stop. A test that must be killed gets longer."""
    records, is_safe = runtime.store.records, runtime.kind.interrupts_safely
    if "::" not in key:  # a file that is loading, or is in a hook that no test's time includes
        return _SHORTEST_TO_INTERRUPT_S if is_safe else STALL_LIMIT_S
    if record := records.get(key):
        shortest_s = _SHORTEST_TO_INTERRUPT_S if is_safe else _SHORTEST_TO_KILL_S
        return max(shortest_s, _TIMES_USUAL * record.duration_ms / 1000)
    if not records:
        return STALL_LIMIT_S
    return max(_SHORTEST_TO_KILL_S, _TIMES_USUAL * runtime.store.slowest_ms / 1000)
