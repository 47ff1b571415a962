"""What keeps costs from growing with the square of the input gives the same answers."""

import fnmatch

from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.impact.hunks import hunks
from mouse.impact.lines import changed_lines
from mouse.impact.python import Python
from mouse.project.ignore import Patterns
from mouse.runners.process.output import LastLines

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
MANY = [b"line %d" % n if n % 3 else b"" for n in range(400)]


@quick
@given(
    st.sampled_from([20, 400]), st.lists(st.tuples(*[st.integers(0, 400)] * 2, st.integers(0, 9)))
)
def test_hunks_turn_the_old_lines_into_the_new(size: int, edits: list[tuple[int, ...]]) -> None:
    old, new = MANY[:size], MANY[:size]
    for at, source, length in edits:
        new[at % size : at % size + length % 3] = MANY[source : source + length // 3]
    patched = list(old)
    for was, now in reversed(list(hunks(old, new))):
        patched[was.start : was.stop] = new[now.start : now.stop]
    assert patched == new


def test_edits_far_apart_in_a_long_file_are_both_found() -> None:
    old = b"".join(b"def f%d():\n    return 0\n" % n for n in range(4000))
    new = old.replace(b"f1():\n    return 0", b"f1():\n    return 1")[:-2] + b"2\n"
    found = [(line.number, line.function) for line in changed_lines("a.py", old, new)]
    assert found == [(4, "f1"), (8000, "f3999")]


def test_a_great_many_edited_bodies_are_named_and_not_swapped() -> None:
    old, python = b"".join(b"def f%d():\n    return 0\n" % n for n in range(250)), Python()
    edit = python.compare("a.py", old, python.outline(old), old.replace(b" 0", b" 1"))
    assert (len(edit.functions), edit.patch) == (250, None)


@quick
@given(
    st.lists(
        st.sampled_from(["*a", "*b", "*.", "a", "?", "[ab]", "*[!a]"]), min_size=1, max_size=6
    ),
    st.sampled_from(["", "*"]),
    st.lists(st.text("ab.", min_size=1, max_size=8), min_size=10),
)
def test_stars_match_as_in_a_shell(parts: list[str], end: str, names: list[str]) -> None:
    glob = "".join(parts) + end
    patterns = Patterns([glob])
    for name in names:
        assert bool(patterns.verdict(name, False)) == fnmatch.fnmatchcase(name, glob)


def test_the_last_lines_stay_within_their_room() -> None:
    lines = LastLines(1000)
    for number in range(1000):
        lines.append(f"{number:036}")
    assert [int(line) for line in lines] == list(range(990, 1000))
