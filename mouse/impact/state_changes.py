"""Where the tests of a run have left other state than they did in the recording."""

from collections.abc import Callable

from mouse.impact.state_history import NOTHING, Place, StateHistory
from mouse.model.recording import CACHED, SPAWN, UNKNOWN, Log, Segment, Write, file_of, is_a_file


def differences(
    history: StateHistory, log: Log, is_checked: Callable[[str], bool]
) -> dict[str, str]:
    """The holders that are left with more, less or other state, each with a segment to blame."""
    recording, position = history.recording, -1
    found: dict[str, str] = {}
    latest: dict[Place, Write] = {}
    for name, segment in log.segments.items():
        position = _position(history, name, position)
        latest |= {write[:2]: write for write in segment.writes}
        if not is_checked(name):
            continue
        before = recording.in_order.get(name, NOTHING).writes
        own: dict[Place, list[Write]] = {}
        for write in (*recording.alone.get(name, NOTHING).writes, *before):
            own.setdefault(write[:2], []).append(write)
        for write in segment.writes:
            if not _is_expected(history, write, own.get(write[:2], []), position):
                found[write.holder] = name
        # When fewer tests run, a shared fixture is set up and torn down with other ones.
        steps = {"", *(write.step for write in segment.writes)}
        for write in before:
            if write.step in steps and not _is_kept(history, write, segment, latest):
                found[write.holder] = name
    return found


def unrelated_to_edits(history: StateHistory, log: Log, control: Log, edited: set[str]) -> set[str]:
    """The holders that the same tests left in the same state with the old code, in `control`."""
    new_code = {f"read:{path}" for path in edited}  # which these would have got in both runs
    if control.refusal or control.segments.keys() != log.segments.keys():
        return set()
    same = {*history.writes, *log.holders}
    for name, segment in log.segments.items():
        old = control.segments[name]
        if not new_code.isdisjoint(old.inputs):
            return set()
        writes = {*segment.writes}
        doubtful = writes if SPAWN in old.inputs else {w for w in writes if w.value == UNKNOWN}
        same -= {write.holder for write in doubtful | (writes ^ {*old.writes})}
    return same


def misled_by_caches(history: StateHistory, log: Log) -> dict[str, str]:
    """The tests that would compute another value than a cache has now been left with."""
    left = {w[:2]: w.value for s in log.segments.values() for w in s.writes if w.how == CACHED}
    variants = history.variants
    odd = {p for p, value in left.items() if variants.get((*p, CACHED), {value}) != {value}}
    return {
        name: write.holder
        for name, segment in (history.recording.alone.items() if odd else ())
        for write in segment.writes
        if write[:2] in odd and write.value != left[write[:2]]
    }


def _position(history: StateHistory, name: str, previous: int) -> int:
    """A new test comes after the one before it, and after the files before its own."""
    recording = history.recording
    if is_a_file(name) or name in recording.position:
        return history.position(name)
    neighbours = recording.by_file.get(file_of(name))
    return max(previous, history.position(neighbours[0]) - 1) if neighbours else previous


def _is_expected(history: StateHistory, write: Write, own: list[Write], position: int) -> bool:
    if write.how == CACHED or (write.holder in history.counters and write.is_a_count):
        return True
    if write.value == UNKNOWN:
        return False
    variants = history.variants.get((write.holder, write.place, write.how), ())
    if _is_a_frameworks(history, write) and (write.value in variants or len(variants) > 1):
        return True
    if write.step:
        own = history.by_fixture.get((write.step, write.holder, write.place), [])
    writers = history.places.get(write[:2], ())
    known = own + [each for name, each in writers if history.position(name) <= position][-1:]
    if any(each.value == write.value for each in known):
        return True
    # Where the same code leaves various values, only the kind of change can be compared.
    alike = {each.value for each in known if each.how == write.how}
    return len(alike) > 1 or bool(alike and write.is_cumulative and len(variants) > 1)


def _is_kept(
    history: StateHistory, write: Write, segment: Segment, latest: dict[Place, Write]
) -> bool:
    if write.how == CACHED or write.holder in history.counters or _is_a_frameworks(history, write):
        return True
    now = latest.get(write[:2])
    if now and (now.value == write.value or now.how == write.how):
        return True
    # The entry of a table has another place when fewer entries came before it.
    return any(each.holder == write.holder and each.value == write.value for each in segment.writes)


def _is_a_frameworks(history: StateHistory, write: Write) -> bool:
    """Many tests fill and empty its caches, each in a way that depends on those before it."""
    return write.holder in history.busy and write.holder in history.global_holders
