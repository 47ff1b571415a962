from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.editor.lines import lines_of, moved

LINES = st.lists(st.text("abc", max_size=3), max_size=12)


@settings(derandomize=True, database=None, deadline=None)
@given(LINES, LINES, LINES, LINES)
def test_a_line_stays_within_the_file_and_follows_lines_added_above(above, below, added, other):
    before = (*above, "the line", *below)

    assert moved(len(above), before, (*added, *before)) == len(added) + len(above)
    assert 0 <= moved(len(above), before, ("", *other)) <= len(other)


def test_lines_end_as_the_protocol_has_it() -> None:
    assert lines_of("a\x0c\u2028b\r\nc\rd\n") == ("a\x0c\u2028b", "c", "d", "")
