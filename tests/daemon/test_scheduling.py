"""The daemon as a neighbour: turns, hangs, steady saves and audits."""

import itertools
import threading

from tests.daemon.support import (
    TOTAL,
    Gate,
    assert_all_answered_once,
    break_total,
    fix_total,
    settled_results,
    spawn,
)
from tests.harness import eventually, failed_ids


def test_a_manual_run_and_the_daemon_take_turns(shop):
    gate = Gate(shop)
    gate.shut()
    shop.mouse("start")
    gate.await_entry()
    manual = spawn(shop, "run", "--all")
    assert "waiting for another run" in manual.stderr.readline()
    assert gate.log == ["up"]
    pausing = spawn(shop, "pause")
    gate.await_stop()
    gate.let_through()
    pausing.communicate()
    gate.await_entry(2)
    shop.mouse("resume")
    gate.open()
    manual.communicate()
    assert manual.returncode == 0
    assert shop.wait()["status"] == "pass"
    shop.mouse("stop")
    assert all(one != other for one, other in itertools.pairwise(gate.log))


def test_a_hang_is_reported_and_its_fix_does_not_wait_for_it(shop):
    shop.warm_up()
    seq = shop.last_seq()
    shop.replace("prices.py", "return a + b", "while True: __import__('time').sleep(0.1)")
    [failure] = shop.result("likely", after=seq)["report"]["failures"]
    assert (failure["test_id"], failure["category"]) == (TOTAL, "timeout")

    # A run that somebody waits for is not cancelled by a save, unless it hangs.
    waiter = spawn(shop, "wait")
    eventually(lambda: shop.activity() == "settling")
    shop.write({"prices.py": "def total(a, b):\n    return b + a\n"})
    assert shop.wait()["status"] == "pass"
    waiter.communicate()
    assert waiter.returncode == 0


def test_steady_saves_do_not_starve_the_verdict(shop):
    slow = "import time, names\ndef test_slow():\n    names.title('')\n    time.sleep(0.7)\n"
    shop.write({"tests/test_slow.py": slow})
    shop.warm_up()
    seq, enough = shop.last_seq(), threading.Event()

    def save_steadily():
        for n in itertools.count():
            shop.write({"names.py": f"def title(name):\n    _ = {n}\n    return name.title()\n"})
            if enough.wait(0.5):
                return

    break_total(shop)
    saver = threading.Thread(target=save_steadily)
    saver.start()
    try:
        unasked = shop.result("settled", after=seq)
        fix_total(shop)
        asked = shop.wait()
    finally:
        enough.set()
        saver.join()
    assert failed_ids(unasked["report"]) == {TOTAL}
    assert unasked["report"]["failures"][0]["retry_results"] == []
    assert "names.py changed under the run" in unasked["report"]["warnings"][0]
    assert asked["status"] == "pass"
    shop.replace("names.py", "name.title()", "name")
    assert failed_ids(shop.wait()) == {"tests/test_names.py::test_title"}
    assert_all_answered_once(shop)


def test_an_edit_undone_under_a_run_leaves_no_trace_in_the_verdict(shop):
    gate = Gate(shop)
    late = "def test_late():\n    assert '+' in open('prices.py').read()\n"
    shop.write({"tests/test_late.py": late})
    gate.shut()
    waiter = spawn(shop, "wait")
    gate.await_entry()
    for edit in (break_total, fix_total):
        edit(shop)
        assert shop.mouse("status").exit_code == 3
    gate.open()
    waiter.communicate()
    assert shop.wait()["status"] == "pass"
    answers = [result for result in settled_results(shop) if result["caused_by"]]
    assert not any(result["report"]["warnings"] for result in answers)
    assert_all_answered_once(shop)


def test_a_failure_that_was_settled_is_no_miss(shop):
    shop.wait()
    break_total(shop)
    shop.wait()

    report = shop.wait("--full")

    assert (failed_ids(report), report["warnings"]) == ({TOTAL}, [])


def test_the_audit_finds_a_miss_that_no_narrower_run_clears(project):
    victim = "test_b.py::test_victim"
    project.write(
        {
            "test_a.py": "import os\ndef test_poison():\n    os.environ['MODE'] = 'calm'\n",
            "test_b.py": "import os\ndef test_victim():\n    assert os.getenv('MODE') != 'wild'\n",
            "test_c.py": "def test_other():\n    assert 1\n",
        }
    )
    project.mouse("start", "--full-interval=1")
    project.wait()
    seq = project.last_seq()
    project.replace("test_a.py", "calm", "wild")
    [audit] = eventually(lambda: [r for r in settled_results(project, seq) if r["failed"]])
    assert (audit["trigger"], audit["files_tested"]) == ("full-suite", ["*"])
    assert "miss" in audit["report"]["warnings"][0]
    assert audit["report"]["flaky_candidates"][0]["pattern"] == "order_dependent"

    project.mouse("restart")
    project.replace("test_b.py", "!= 'wild'", "not in ['wild']")
    assert failed_ids(project.wait()) == {victim}
    project.run("--filter", "victim")
    assert failed_ids(project.wait()) == {victim}

    project.replace("test_a.py", "wild", "calm")
    assert project.wait()["status"] == "pass"
    project.replace("test_a.py", "calm", "wild")
    report = project.wait()
    assert (failed_ids(report), report["verified"]) == ({victim}, "settled")
