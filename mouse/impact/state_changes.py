"""Where the tests of a run have left other state than they did in the recording."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from mouse.impact.state_history import NOTHING, Place, StateHistory
from mouse.model.recording import (
    ABSENT,
    CACHED,
    SPAWN,
    UNKNOWN,
    Log,
    Segment,
    Write,
    file_of,
    is_a_file,
)


class Difference(NamedTuple):
    segment: str
    write: Write
    is_missing: bool = False  # the recording has it, and the run has not


def differences(
    history: StateHistory, log: Log, is_checked: Callable[[str], bool]
) -> list[Difference]:
    """More, less or other state, as left by the segments that are checked."""
    recording, position = history.recording, -1
    found: list[Difference] = []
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
                found.append(Difference(name, write))
        # When fewer tests run, a shared fixture is set up and torn down with other ones.
        steps = {"", *(write.step for write in segment.writes)}
        for write in before:
            if write.step in steps and not _is_kept(history, write, segment, latest):
                found.append(Difference(name, write, is_missing=True))
    logs = {each.write.holder for each in found if each.write.is_appended_to_a_file}
    unread = {holder for holder in logs if not _is_read(history, holder, log)}
    return [d for d in found if not (d.write.holder in unread and d.write.is_appended_to_a_file)]


def _is_read(history: StateHistory, file: str, log: Log) -> bool:
    """Tests that only add to a file, as to a log, cannot tell what it holds."""
    inputs = (log.holders.get(file) or history.recording.holders[file]).names
    is_read_now = any(not inputs.isdisjoint(each.inputs) for each in log.segments.values())
    return is_read_now or bool(history.recording.using(inputs))


def due_to_edits(
    history: StateHistory,
    log: Log,
    control: Log,
    is_checked: Callable[[str], bool],
    edited: Collection[str],
) -> list[Difference]:
    """The differences that the same tests do not also have with the old code, in `control`."""
    found = differences(history, log, is_checked)
    sources = {f"read:{path}" for path in edited}  # which are the new ones in both runs
    is_the_same_run = not control.refusal and control.segments.keys() == log.segments.keys()
    if not (
        is_the_same_run and all(sources.isdisjoint(s.inputs) for s in control.segments.values())
    ):
        return found

    def comparable(difference: Difference) -> object:
        segment, write, is_missing = difference
        if write.value == UNKNOWN or SPAWN in control.segments[segment].inputs:
            return object()
        if (
            write.holder in history.internal
            and write.holder in history.busy
            and write.how != CACHED
        ):
            # A framework's objects hold times, and change when garbage is collected.
            return write[:2], write.how, is_missing
        return difference

    old, new = (
        {comparable(each): each for each in side}
        for side in (differences(history, control, is_checked), found)
    )
    return [each for key, each in (old | new).items() if (key in old) != (key in new)]


def misled_by_cache(history: StateHistory, write: Write) -> list[str]:
    """The tests that would compute another value than this cache has now been left with."""
    fillers = history.alone_fillers.get(write[:2], ())
    return [name for name, value in fillers if value != write.value]


def _position(history: StateHistory, name: str, previous: int) -> int:
    """A new test comes after the one before it, and after the files before its own."""
    recording = history.recording
    if is_a_file(name) or name in recording.position:
        return history.position(name)
    neighbours = recording.by_file.get(file_of(name))
    return max(previous, history.position(neighbours[0]) - 1) if neighbours else previous


def _is_expected(history: StateHistory, write: Write, own: list[Write], position: int) -> bool:
    if write.how == CACHED:
        # A library's entries refer to its other objects, whose names depend on what ran before.
        is_its_own = any(
            write.value == each.value or write.holder in history.internal for each in own
        )
        return is_its_own or write.value == ABSENT or not misled_by_cache(history, write)
    if write.holder in history.counters and write.is_a_count:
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
