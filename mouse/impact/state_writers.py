"""Which earlier tests must run before a test, because they leave state that it can read."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping

from mouse.impact.state_history import NOTHING, Place, StateHistory
from mouse.model.impact import Impact
from mouse.model.recording import ABSENT, Log, Write, own_name

_IMPLICIT = ""  # stands for the special methods, which any expression may call
_ANY_NAME = frozenset({"globals", "vars", "eval", "exec", "dir", "modules"})


class EarlierWriters:
    def __init__(
        self, history: StateHistory, impact: Impact, log: Log, affected: Collection[str]
    ) -> None:
        """`affected` are the tests that run edited code, of those that will be asked about."""
        self._history = history
        self._log = log
        self._affected = affected
        self._words = impact.words
        self._names: dict[str, frozenset[str]] = {}  # by input
        inputs = set().union(*map(self._inputs_of, affected))
        self._reads_anything = not _ANY_NAME.isdisjoint(impact.words)
        self._direct = history.named(impact.words)
        self._close, self._unrelated = set(history.writes), set[str]()
        if not self._reads_anything:
            called = self._reachable({_IMPLICIT, *impact.words} if impact.words else (), inputs)
            changed = self._reachable(impact.changed_words, inputs)
            self._close = history.named(called)
            self._unrelated = history.internal - self._direct - history.named(changed)

    def of(
        self, test: str, chosen: Container[str], *, is_thorough: bool, only_spawns: bool
    ) -> dict[str, str]:
        """Those that are not yet chosen, each with what it leaves.

        `only_spawns` says that the edits can reach it only through its subprocesses.
        """
        history, is_affected = self._history, test in self._affected
        depends_on_order = is_thorough or history.goes_further_in_order(test)
        if not (is_affected or depends_on_order) and history.leaves_the_same_alone(test):
            return {}
        inputs = self._inputs_of(test)
        names = set().union(*map(self._names_in, inputs), self._words if is_affected else ())
        direct, close = (self._direct, self._close) if is_affected else (set(), set())
        readable = history.named(names)
        if is_affected:
            readable |= close if self._reads_anything else history.global_holders
        is_self_contained = only_spawns and not depends_on_order
        if (
            is_self_contained
            and history.starts_the_same_alone(test)
            and history.leaves_the_same_alone(test)
        ):
            readable = {h for h in readable if "::" not in h or h in history.global_holders}
        # A framework fills its objects as it is used, so nearly every test leaves something there.
        ignored = self._unrelated if is_affected else history.internal
        ignored = set() if depends_on_order else ignored
        own = {
            write[:2]: write.value for write in history.recording.alone.get(test, NOTHING).writes
        }
        caches = self._filling_caches(own, direct if "cache_info" in names else set(), test)
        found = {name: holder for name, holder in caches if holder not in ignored}
        for holder in readable - ignored:
            is_followed = holder in direct or (
                holder not in history.counters and (is_thorough or holder in close)
            )
            is_busy, writers = holder in history.busy, history.writes[holder]
            if (is_busy and not is_followed) or all(map(chosen.__contains__, writers)):
                continue
            if not history.is_in_reach(holder, test, inputs, names):
                continue
            for name, writes in (
                history.last_writers(holder, test) if is_busy else writers
            ).items():
                is_candidate = name not in chosen and history.may_precede(name, test)
                if is_candidate and ((is_followed and not is_busy) or _is_news(writes, own)):
                    found[name] = holder
        return {name: holder for name, holder in found.items() if name != test}

    def _inputs_of(self, test: str) -> set[str]:
        recorded = self._history.recording.inputs_of(test)
        return {*recorded, *self._log.segments.get(test, NOTHING).inputs}

    def _mentions(self, used: str) -> frozenset[str]:
        recorded = self._history.recording.mentions
        return self._log.mentions.get(used) or recorded.get(used, frozenset())

    def _names_in(self, used: str) -> frozenset[str]:
        if used not in self._names:
            name = own_name(used) if "::" in used else used.removeprefix("name:")
            self._names[used] = self._mentions(used) | {name}
        return self._names[used]

    def _reachable(self, words: Collection[str], inputs: set[str]) -> set[str]:
        """These names, and those in the functions among `inputs` that they may call."""
        by_name = defaultdict(list)
        for function in inputs:
            name, owner = own_name(function), function.rpartition("::")[2].partition(".")[0]
            if name.startswith("__"):
                name = owner if name in ("__init__", "__new__") else _IMPLICIT
            by_name[name].append(function)
        names, waiting = set(words), list(words)
        while waiting:
            for function in by_name.pop(waiting.pop(), ()):
                new = self._mentions(function) - names
                names |= new
                waiting += new
        return names

    def _filling_caches(
        self, own: Mapping[Place, str], inspected: set[str], test: str
    ) -> Iterator[tuple[str, str]]:
        """An entry that is missing is made again, so only one with another value matters."""
        history = self._history
        others = [place for place in history.places if place[0] in inspected] if inspected else []
        for place in (*own, *others):
            for name, write in history.cache_entries.get(place, ()):
                is_other = write.value not in (own.get(place), ABSENT) or place[0] in inspected
                if is_other and history.may_precede(name, test):
                    yield name, write.holder


def _is_news(writes: Iterable[Write], own: Mapping[Place, str]) -> bool:
    """Whether they leave anything but what the test makes for itself when it runs alone."""
    return any(own.get(write[:2]) != write.value or write.is_cumulative for write in writes)
