from tests.daemon.support import SHOP, TOTAL, break_total, settled_results
from tests.harness import Project, eventually, failed_ids

ZERO = "tests/test_prices.py::test_zero"


def test_a_save_runs_only_the_focus_but_a_waiter_gets_everything(project: Project) -> None:
    project.write(SHOP)
    project.replace(
        "tests/test_prices.py",
        "def test_total",
        "def test_zero():\n    assert total(1, 0) == 1\ndef test_total",
    )
    project.warm_up()
    assert "no test" in project.mouse("focus", "tests/test_prices.py::test_gone").err
    assert ZERO in project.mouse("focus", ZERO).out

    seq = project.last_seq()
    break_total(project)

    likely = project.result("likely", after=seq)
    assert (likely["passed"], likely["failed"]) == (1, 0)
    eventually(lambda: project.activity() == "waiting for quiet")
    status = project.mouse("status")
    assert (status.exit_code, f"focus: {ZERO}" in status.out) == (3, True)
    assert project.mouse("status", "--short").out == "UNKNOWN, focused, running\n"
    assert not settled_results(project, seq)
    assert failed_ids(project.wait()) == {TOTAL}
    assert project.status()["focus"] == [ZERO]

    seq = project.last_seq()
    project.replace("prices.py", "a - b", "b + a")
    project.result("likely", after=seq)
    assert "no focus" in project.mouse("focus", "--clear").out
    assert project.result("settled", after=seq)["failed"] == 0
    assert project.status()["focus"] == []
