"""Where two lists of lines differ, in time that grows with their length and not its square."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

_MOST_MATCHED = 300


def hunks(old: list[bytes], new: list[bytes]) -> Iterator[tuple[range, range]]:
    """Each stretch of `old`, with the one of `new` that replaces it."""
    anchors = _anchors(old, new) if max(len(old), len(new)) > _MOST_MATCHED else []
    old_at = new_at = 0
    for old_end, new_end in [*anchors, (len(old), len(new))]:
        yield from _between(old, new, range(old_at, old_end), range(new_at, new_end))
        old_at, new_at = old_end + 1, new_end + 1


def _between(
    old: list[bytes], new: list[bytes], was: range, now: range
) -> Iterator[tuple[range, range]]:
    while was and now and old[was[0]] == new[now[0]]:
        was, now = was[1:], now[1:]
    while was and now and old[was[-1]] == new[now[-1]]:
        was, now = was[:-1], now[:-1]
    if was and now and 1 < max(len(was), len(now)) <= _MOST_MATCHED:
        matcher = SequenceMatcher(None, [old[n] for n in was], [new[n] for n in now])
        for tag, old_first, old_end, first, end in matcher.get_opcodes():
            if tag != "equal":
                yield was[old_first:old_end], now[first:end]
    elif was or now:
        yield was, now


def _anchors(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """The places of as many lines as come once in each, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: n for n, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    ends: list[tuple[int, int]] = []  # the last pair of the best chain of each length
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((places[line], n) for n, line in enumerate(new) if line in places):
        length = bisect_left(ends, pair)
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain, last = [], ends[-1] if ends else None
    while last:
        chain.append(last)
        last = before[last]
    return chain[::-1]
