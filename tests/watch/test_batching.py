import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.watch.batching import LONGEST_HOLD_S, Batcher, Step

CREATED, WRITTEN, FINISHED, REMOVED, RENAMED, TOUCHED = Step


def play(events):
    """The batches, each with its time, for (millisecond, path, step) events."""
    batcher, batches = Batcher(), []
    for at, path, step in [*sorted(events, key=lambda event: event[0]), (math.inf, None, None)]:
        while (deadline := batcher.deadline()) < at / 1000:
            assert not batcher.due(deadline - 1e-6)
            batches.append((round(deadline * 1000), batcher.due(deadline)))
        if path:
            batcher.saw(path, step, at / 1000)
    return batches


STORIES = {
    "in place": ([(0, "a", WRITTEN), (1, "a", FINISHED), (1, "a", TOUCHED)], [(3, {"a"})]),
    "truncate, then write": ([(0, "a", WRITTEN), (60, "a", FINISHED)], [(62, {"a"})]),
    "never closed": ([(0, "a", WRITTEN)], [(100, {"a"})]),
    "deleted": ([(0, "a", REMOVED)], [(100, {"a"})]),
    "vim": ([(0, "a", REMOVED), (30, "a", CREATED), (31, "a", FINISHED)], [(33, {"a"})]),
    "temporary file": (
        [(0, "t", CREATED), (0, "t", FINISHED), (1, "t", REMOVED), (1, "a", FINISHED)],
        [(3, {"a", "t"})],
    ),
    "renamed": ([(0, "a", REMOVED), (0, "a", RENAMED), (0, "b", FINISHED)], [(10, {"a", "b"})]),
    "several": ([(0, "a", FINISHED), (1, "b", FINISHED), (9, "c", FINISHED)], [(19, {*"abc"})]),
}


@pytest.mark.parametrize("story", STORIES)
def test_saves(story):
    events, expected = STORIES[story]
    assert play(events) == expected


@pytest.mark.parametrize("files_per_ms", [5, 0.5])
def test_a_branch_switch_with_pauses_is_one_batch(files_per_ms):
    events = [(n / files_per_ms + 200 * (n // 1000), f"f{n}", FINISHED) for n in range(5000)]
    [(at, batch)] = play(events)
    assert len(batch) == 5000
    assert at == round(events[-1][0] + 300)


@pytest.mark.parametrize("step", [WRITTEN, FINISHED])
def test_a_busy_file_holds_nothing_back_and_is_still_reported(step):
    saves = [(500, "a", FINISHED), (1020, "b", FINISHED)]
    batches = play([(n, "log", step) for n in range(2500)] + saves)
    assert (502, {"a"}) in batches and (1022, {"b"}) in batches
    assert [batch for _, batch in batches].count({"log"}) == 3


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 400), st.sampled_from("abc"), st.sampled_from(Step))))
def test_every_event_is_followed_by_a_batch_with_its_path(events):
    batches = play(events)
    for at, path, step in events:
        assert step is RENAMED or any(
            path in batch and at <= sent <= at + LONGEST_HOLD_S * 1000 for sent, batch in batches
        )


def test_an_endless_stream_of_new_files_is_cut():
    batches = play([(n, f"f{n}", FINISHED) for n in range(20_000)])
    assert batches[0][0] == LONGEST_HOLD_S * 1000
