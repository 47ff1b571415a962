"""Long runs make way for saves and then go on, and known failures are never kept back."""

import json

from tests.daemon.support import TOTAL, Gate, break_total, spawn
from tests.harness import Project, eventually, failed_ids

TITLE = "tests/test_names.py::test_title"
EARLY = {"tests/test_early.py": "import prices\ndef test_it(): assert prices.total(1, 2) == 3"}


def test_a_waiters_run_yields_to_a_save_and_keeps_the_files_that_it_has_finished(shop):
    gate = Gate(shop)
    shop.write(EARLY)
    gate.shut()
    waiter = spawn(shop, "wait", "--json")
    gate.await_entry()
    seq = shop.last_seq()
    shop.replace("names.py", "name.title()", "name")
    gate.await_stop()
    gate.open()
    report = json.loads(waiter.communicate()[0])

    assert shop.events("TEST_STARTED", after=seq)[0].data["stage"] == "likely"
    assert (failed_ids(report), report["verified"]) == ({TITLE}, "settled")
    assert (report["summary"]["total"], report["summary"]["reused"]) == (4, 1)


def test_a_stopped_runs_results_go_when_the_save_reaches_them(shop):
    gate = Gate(shop)
    shop.write(EARLY | {"mouse.toml": "retries = 0"})
    gate.shut()
    waiter = spawn(shop, "wait", "--json")
    gate.await_entry()
    shop.replace("prices.py", "a + b", "a + b + (b == 2)")
    gate.await_stop()
    gate.open()
    assert failed_ids(json.loads(waiter.communicate()[0])) == {"tests/test_early.py::test_it"}


def test_passes_since_the_recording_are_kept_until_their_inputs_change(project: Project):
    def executed(old: str, new: str) -> tuple[set[str], int]:
        project.replace("lib.py", old, new)
        report = project.wait()
        return failed_ids(report), report["summary"]["total"] - report["summary"]["reused"]

    numbers = {"one": 1, "two": 2, "three": 3, "odd": 4}
    tests = [f"def test_{name}(): assert lib.{name}() == {n}\n" for name, n in numbers.items()]
    project.write(
        {
            "lib.py": "".join(f"def {name}():\n    return {n}\n" for name, n in numbers.items()),
            "test_lib.py": "".join(["import lib\n", *tests[:3]]),
            "test_odd.py": f"import lib\n{tests[3]}",
        }
    )
    project.warm_up()
    odd = {"test_odd.py::test_odd"}
    assert executed("return 4", "return 5") == (odd, 1)  # nothing is recorded while it fails
    assert executed("return 1", "return two() - 1") == (odd, 2)
    assert executed("return 3", "return 3 + 0") == (odd, 2)
    both = {"test_lib.py::test_one", "test_lib.py::test_two"}
    assert executed("return 2", "return 0") == (odd | both, 3)


def test_a_stopped_run_keeps_the_functions_that_passed(project: Project):
    shut = project.root.parent / "shut"
    tests = f"""
        import lib, os, sys, time
        def test_first(): assert lib.one()
        def test_held():
            assert lib.one()
            if "_mouse_probe.segments" in sys.modules and os.path.exists({str(shut)!r}):
                os.utime({str(shut)!r}, (0, 0))
                while os.path.exists({str(shut)!r}):
                    time.sleep(0.01)
        def test_last(): assert lib.one() == lib.two()
        """
    lib = "def one():\n    return 1\ndef two():\n    return 1\n"
    project.write({"lib.py": lib, "test_lib.py": tests, "mouse.toml": "retries = 0"})
    project.warm_up()
    shut.touch()
    project.replace("lib.py", "one():\n    return 1", "one():\n    return 1 + 0")
    waiter = spawn(project, "wait", "--json")
    eventually(lambda: not shut.stat().st_mtime)
    project.replace("lib.py", "two():\n    return 1", "two():\n    return 2")
    eventually(lambda: "test_held" in " ".join(project.status()["daemon"]["notes"]))
    shut.unlink()
    report = json.loads(waiter.communicate()[0])
    assert failed_ids(report) == {"test_lib.py::test_last"}
    assert report["summary"]["reused"] >= 1


def test_fail_fast_does_not_wait_for_the_slow_tests_before_the_failure(project: Project):
    shut = project.root.parent / "shut"
    slow = f"""
        import lib, os, time
        def test_slow():
            time.sleep(2.1)
            while os.path.exists({str(shut)!r}):
                time.sleep(0.01)
        """
    project.write({"mouse.toml": 'selection = "imports"', "lib.py": "def one():\n    return 1\n"})
    project.write({"test_a.py": slow, "test_b.py": "import lib\ndef test_it(): assert lib.one()"})
    project.warm_up()
    shut.touch()
    project.replace("lib.py", "1", "0")
    answer = project.mouse("wait", "--fail-fast", "--json")
    late = project.mouse("wait", "--timeout=0")
    shut.unlink()
    assert late.exit_code == 3 and "test_b.py::test_it" in late.out
    assert (answer.exit_code, failed_ids(answer.report)) == (1, {"test_b.py::test_it"})


def test_fail_fast_passes_a_test_that_needs_the_one_before_it(project: Project):
    ordered = """
        import lib
        seen = []
        def test_first(): seen.append(1)
        def test_second(): assert lib.one() and seen
        """
    slow = "import lib, time\ndef test_slow(): time.sleep(2.1)\n"
    project.write({"mouse.toml": 'selection = "imports"', "lib.py": "def one():\n    return 1\n"})
    project.write({"test_a.py": slow, "test_b.py": ordered})
    project.warm_up()
    project.replace("lib.py", "1", "2")
    assert project.mouse("wait", "--fail-fast").exit_code == 0


def test_a_file_that_stops_loading_has_no_passes_in_the_likely_verdict(shop):
    shop.warm_up()
    shop.replace("prices.py", "a + b", "a +")
    summary = shop.wait("--likely")["summary"]
    assert (summary["passed"], summary["failed"]) == (1, 1)


def test_a_new_test_is_in_the_next_likely_run_and_a_deleted_one_goes_at_once(shop):
    shop.warm_up()
    shop.mouse("pause")
    new = "import prices\ndef test_new(): assert prices.half(2) == 1\n"
    shop.write({"tests/test_new.py": new})
    shop.replace("prices.py", "def total", "def half(a):\n    return a / 2\ndef total")
    shop.mouse("resume")
    assert shop.wait()["status"] == "pass"
    shop.replace("prices.py", "a / 2", "a / 3")
    break_total(shop)
    assert failed_ids(shop.wait("--likely")) == {"tests/test_new.py::test_new", TOTAL}

    shop.wait()
    shop.mouse("pause")
    (shop.root / "tests/test_new.py").unlink()
    eventually(lambda: failed_ids(shop.status()) == {TOTAL})
    shop.mouse("resume")
    shop.replace(
        "tests/test_prices.py", "test_total():\n    assert total(2, 3) == 5", "test_x(): 1"
    )
    assert failed_ids(shop.wait("--likely")) == set()
