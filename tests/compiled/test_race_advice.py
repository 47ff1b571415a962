import pytest

from mouse.model.outcomes import RunResult
from mouse.runners.go.races import add_races


@pytest.mark.parametrize(
    ("plain_s", "raced_s", "is_advised"), [(2, 20, True), (1, 5, False), (20, 30, False)]
)
def test_a_race_run_that_takes_most_of_a_long_wait_is_pointed_out(
    plain_s: int, raced_s: int, is_advised: bool
) -> None:
    result = RunResult(duration_ms=plain_s * 1000)

    add_races(result, RunResult(duration_ms=raced_s * 1000))

    assert ["`go test ./...`" in warning for warning in result.warnings] == [True] * is_advised
