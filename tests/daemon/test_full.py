"""`wait --full` goes by the disk, not by what Mouse has seen tests use."""

import json
from contextlib import closing

from blackboard.location import state_dir
from mouse.store.revisions import RevisionStore, open_state
from tests.daemon.support import Gate, settled_results, spawn
from tests.harness import eventually, failed_ids

FLAG = "tests/test_a.py::test_flag"
FILES = {
    "mouse.toml": "retries = 0\n",
    ".gitignore": "local/\n",
    "local/flag": "ok",
    # The shell's reads and writes are not observed.
    "tests/test_a.py": """
        import os, secrets

        def test_flag():
            open("local/own.log", "a").write("ran")
            assert os.system(f"cd local; echo {secrets.token_hex()} >child.log; grep ok fla?") == 0
        """,
}


def full_runs(shop, after):
    return sum(result["files_tested"] == ["*"] for result in settled_results(shop, after))


def test_an_ignored_file_costs_one_full_run_and_the_tests_own_output_none(shop):
    shop.write(FILES)
    shop.warm_up()
    seq = shop.last_seq()
    assert shop.wait("--full")["verified"] == "full"
    shop.mouse("stop")
    assert shop.wait("--full")["status"] == "pass"
    assert full_runs(shop, seq) == 0

    shop.write({"local/flag": "bad"})
    assert shop.wait()["status"] == "pass"
    for _ in range(2):
        report = shop.wait("--full")
        assert (failed_ids(report), report["flaky_candidates"]) == ({FLAG}, [])
    assert full_runs(shop, seq) == 1


def test_a_run_that_began_before_the_change_does_not_answer(shop):
    gate = Gate(shop)
    shop.write(FILES)
    gate.shut()
    first = spawn(shop, "wait", "--full")
    gate.await_entry()
    shop.write({"local/flag": "bad"})
    seq = shop.last_seq()
    with closing(open_state(state_dir(shop.root))) as database:
        revision = RevisionStore(database).latest
        second = spawn(shop, "wait", "--full", "--json")
        eventually(lambda: RevisionStore(database).latest > revision)  # it has seen the change
    gate.open()
    first.communicate()
    assert failed_ids(json.loads(second.communicate()[0])) == {FLAG}
    assert full_runs(shop, seq) == 2


def test_a_save_during_the_run_is_not_taken_for_its_output(shop):
    gate = Gate(shop)
    shop.write(FILES)
    gate.shut()
    first = spawn(shop, "wait", "--full")
    gate.await_entry()
    shop.write({"local/flag": "bad"})
    gate.open()
    first.communicate()
    assert failed_ids(shop.wait("--full")) == {FLAG}
