"""Which earlier tests must run before a test, because they leave state that it can read."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping

from mouse.impact.state_history import NOTHING, StateHistory
from mouse.model.impact import Impact
from mouse.model.recording import CACHED, Log, Recording, Write, own_name

_ANY_NAME = frozenset({"globals", "vars", "eval", "exec", "dir", "modules"})


def earlier_writers(
    history: StateHistory,
    test: str,
    impact: Impact | None,
    log: Log,
    *,
    chosen: Container[str],
    is_thorough: bool,
) -> dict[str, str]:
    """Each with what it leaves. `impact` is None if the test runs no edited code."""
    recording, edited = history.recording, impact and impact.words
    inputs = {*recording.inputs_of(test), *log.segments.get(test, NOTHING).inputs}
    mentions = {used: log.mentions.get(used) or recording.mentions.get(used, ()) for used in inputs}
    names = set(map(_name_of, inputs)).union(*mentions.values(), edited or ())
    direct = history.named(edited or ())
    close = history.named(_reachable(edited, mentions)) if edited else set()
    if edited and not _ANY_NAME.isdisjoint(edited):
        close = set(history.writes)
    own = {write[:2]: write.value for write in recording.alone.get(test, NOTHING).writes}
    readable = history.named(names) | close | (set() if edited is None else history.global_holders)
    if not (is_thorough or _goes_further_in_order(recording, test)):
        # A framework fills its objects as it is used, so nearly every test leaves something there.
        changed = _reachable(impact.changed_words, mentions) if impact else set()
        if _ANY_NAME.isdisjoint(edited or ()):
            readable -= history.internal - direct - history.named(changed)
    found = dict(_filling_caches(history, own, direct if "cache_info" in names else set(), test))
    for holder in readable:
        is_followed = holder in direct or (
            holder not in history.counters and (is_thorough or holder in close)
        )
        is_busy = holder in history.busy
        if (is_busy and not is_followed) or not history.is_in_reach(holder, test, inputs):
            continue
        writers = history.last_writers(holder, test) if is_busy else history.writes[holder]
        for name, writes in writers.items():
            is_candidate = name not in chosen and history.may_precede(name, test)
            if is_candidate and ((is_followed and not is_busy) or _is_news(writes, own)):
                found[name] = holder
    return {name: holder for name, holder in found.items() if name != test}


def _goes_further_in_order(recording: Recording, test: str) -> bool:
    """Whether it runs functions after other tests that it does not run alone."""
    ordered, alone = (each.get(test, NOTHING) for each in (recording.in_order, recording.alone))
    return any("::" in used for used in set(ordered.inputs).difference(alone.inputs))


def _is_news(writes: Iterable[Write], own: Mapping[tuple[str, str], str]) -> bool:
    """Whether they leave anything but what the test makes for itself when it runs alone."""
    return any(own.get(write[:2]) != write.value or write.is_cumulative for write in writes)


def _filling_caches(
    history: StateHistory, own: Mapping[tuple[str, str], str], inspected: set[str], test: str
) -> Iterator[tuple[str, str]]:
    """An entry that is missing is made again, so only one with another value matters."""
    places = [*own, *(place for place in history.places if inspected and place[0] in inspected)]
    for place in places:
        for name, write in history.places.get(place, ()):
            is_other = write.value != own.get(place) or place[0] in inspected
            if write.how == CACHED and is_other and history.may_precede(name, test):
                yield name, write.holder


def _name_of(used: str) -> str:
    return own_name(used) if "::" in used else used.removeprefix("name:")


def _reachable(edited: set[str], mentions: Mapping[str, Iterable[str]]) -> set[str]:
    """The names in the edited code, and in those of a test's functions that it may call."""
    by_name = defaultdict(list)
    for function in mentions:
        name, owner = own_name(function), function.rpartition("::")[2].partition(".")[0]
        is_implicit = name.startswith("__") and name not in ("__init__", "__new__")
        by_name["" if is_implicit else owner if name.startswith("__") else name].append(function)
    names, waiting = set(edited), ["", *edited]
    while waiting:
        for function in by_name.pop(waiting.pop(), ()):
            new = set(mentions[function]) - names
            names |= new
            waiting += new
    return names
