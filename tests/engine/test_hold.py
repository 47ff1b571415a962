from mouse.engine.planning.hold import LONGEST_FOR_A_WAITER_S, LONGEST_S, Hold


def test_it_lasts_until_the_run_ends():
    hold = Hold()
    assert hold.runs_seen({1}, 0) and not hold.runs_seen({1, 2}, 1)
    assert hold.until(1, is_awaited=False) == LONGEST_S
    hold.runs_seen((), 2)
    assert hold.until(2, is_awaited=False) is None


def test_a_run_that_never_ends_holds_once_and_the_next_one_still_does():
    hold = Hold()
    hold.runs_seen({1}, 0)
    assert hold.until(LONGEST_S, is_awaited=False) is None
    assert not hold.runs_seen({1}, LONGEST_S + 1)
    assert hold.until(LONGEST_S + 1, is_awaited=False) is None
    assert hold.runs_seen({1, 2}, LONGEST_S + 2)


def test_a_waiter_is_held_only_briefly():
    hold = Hold()
    hold.runs_seen({1}, 0)
    end = 5 + LONGEST_FOR_A_WAITER_S
    assert hold.until(5, is_awaited=True) == hold.until(6, is_awaited=True) == end
    assert hold.until(end, is_awaited=True) is None
    assert hold.until(end + 1, is_awaited=False) == LONGEST_S
