"""A test that fails only because of how a likely run runs it is not reported again."""

from mouse.daemon.scheduling.activities import describe
from mouse.engine.planning.plan import Step
from mouse.model.report import DaemonState
from tests.harness import Project, failed_ids
from tests.runners.support import likely_after

IN_ORDER = {
    "cart.py": "ITEMS = []\n\ndef total():\n    return sum(ITEMS)\n",
    "test_cart.py": """
        import cart

        def test_fill():
            cart.ITEMS.append(2)

        def test_total():
            assert cart.total() == 2

        def test_number():
            assert isinstance(cart.total(), int)
        """,
}
TOTAL, NUMBER = "test_cart.py::test_total", "test_cart.py::test_number"
HARMLESS = ("cart.py", "sum(ITEMS)", "sum(ITEMS) + 0")

# Like Numba, it reads a function's code, rejects strange constants and never calls the function.
COMPILER = """
    import types

    def njit(function):
        code = function.__code__
        assert all(isinstance(each, (int, type(None))) for each in code.co_consts)
        return types.FunctionType(code.replace(), {})
"""


def test_a_false_alarm_is_explained_and_not_repeated_after_a_restart(project: Project):
    project.environ["MOUSE_SELECTION"] = "imports"  # a recording would find it beforehand
    project.environ["MOUSE_RETRIES"] = "0"
    project.write(IN_ORDER)
    assert failed_ids(likely_after(project, HARMLESS)) == {TOTAL}
    settled = project.wait()
    assert settled["status"] == "pass"
    assert f"False alarm: {TOTAL}" in " ".join(settled["warnings"])

    project.mouse("stop")
    assert failed_ids(likely_after(project, ("cart.py", "+ 0", "+ 0.5"))) == {NUMBER}
    settled = project.wait()
    assert failed_ids(settled) == {TOTAL, NUMBER}
    assert TOTAL in " ".join(settled["daemon"]["notes"])

    # Its file now runs whole, and leaving its result out does not clear its true failure.
    likely_after(project, ("test_cart.py", "import cart", "import cart, os"))
    assert failed_ids(project.wait("--likely")) == {TOTAL, NUMBER}


def test_a_recording_prevents_even_the_first_one(project: Project):
    project.write(IN_ORDER)
    report = likely_after(project, HARMLESS)
    assert (report["status"], report["summary"]["passed"]) == ("pass", 1)


def test_a_compiled_function_is_traced_and_recorded(project: Project):
    test = "from fast import double\ndef test_double(): assert double(2) == 4"
    project.write(
        {
            "numba/__init__.py": COMPILER,
            "fast.py": "from numba import njit\n\n@njit\ndef double(x):\n    return x * 2\n",
            "test_fast.py": test,
        }
    )
    report = likely_after(project, ("fast.py", "x * 2", "x * 3"))
    assert [each["error_message"][:13] for each in report["failures"]] == ["assert 6 == 4"]
    settled = project.wait()
    assert (failed_ids(settled), settled["daemon"]["notes"]) == ({"test_fast.py::test_double"}, [])


def test_the_status_says_when_tests_run_and_why():
    for step in Step:
        daemon = describe(DaemonState(), step.value)
        assert daemon.reason
        assert daemon.is_running_tests == (step not in (Step.PREPARE, Step.REWARM))
