"""Files that tests write cause no loop, and hide no save."""

import pytest

from tests.daemon.support import (
    TOTAL,
    Gate,
    assert_all_answered_once,
    break_total,
    settled_results,
    spawn,
)
from tests.harness import eventually, failed_ids

WRITERS = {
    "itself": "open('out.txt', 'w').write(token); open(f'tests/{token}.log', 'w').close()",
    "a child": "sh(f'echo {token} > out.txt; touch same.txt tests/{token}.log'); time.sleep(0.1)",
    "and removes it": "os.mkdir(token); sh(f'touch {token}/a.py; sleep 0.2; rm -r {token}')",
    "a child, and removes it": "sh(f'mkdir {token}; touch {token}/a; sleep 0.2; rm -r {token}')",
    "a child, and removes its code": "sh('touch for_now.py; sleep 0.2; rm for_now.py')",
    "a child, and reads it": "sh(f'echo {token} > out.txt'); time.sleep(0.1); open('out.txt').read()",
    "a child, as ignored code": "sh(f'echo x{token}=1 > made.py'); __import__('made')",
}


@pytest.mark.parametrize(
    "writer",
    [
        "itself",
        "a child",
        "and removes it",
        "a child, and removes it",
        pytest.param("a child, and removes its code", marks=pytest.mark.thorough),
        pytest.param("a child, and reads it", marks=pytest.mark.thorough),
        pytest.param("a child, as ignored code", marks=pytest.mark.thorough),
    ],
)
def test_written_files_cause_no_loop(shop, writer):
    source = f"""
        import os, secrets, time, prices
        sh = os.system

        def test_writes():
            token = secrets.token_hex(4)
            {WRITERS[writer]}
        """
    shop.write({"tests/test_writes.py": source, ".gitignore": "made.py\n"})
    shop.warm_up()
    assert shop.mouse("status").exit_code == 0
    seq = shop.last_seq()
    break_total(shop)
    shop.warm_up()
    assert failed_ids(shop.status()) == {TOTAL}
    assert len([result for result in settled_results(shop, seq) if result["files_tested"]]) == 1
    assert_all_answered_once(shop)


def test_saves_under_run_after_run_are_not_taken_for_output(shop):
    gate = Gate(shop)
    source = """
        import os, prices

        def test_limit():
            os.makedirs("data", exist_ok=True)
            prices.total(0, 0)
            assert open("data/limit.txt").read() != "broken"
        """
    shop.write({"tests/test_a.py": source, "data/limit.txt": "0", ".gitignore": "data/\n"})
    shop.warm_up()
    gate.shut()
    shop.replace("prices.py", "a + b", "b + a")
    for count, text in enumerate(["1", "2", "3", "4", "broken"], 1):
        gate.await_entry(count)
        shop.write({"data/limit.txt": text})
        gate.await_stop()
        gate.let_through()
    gate.open()
    eventually(lambda: shop.activity() == "idle")
    assert failed_ids(shop.status()) == {"tests/test_a.py::test_limit"}


def test_the_audit_corrects_a_save_that_looked_like_output(shop):
    gate = Gate(shop)
    source = "import os\ndef test_ok():\n    assert os.system('grep -q ok word.txt') == 0\n"
    shop.write({"tests/test_a.py": source, "word.txt": "ok"})
    gate.shut()
    shop.mouse("start", "--full-interval=1")
    gate.await_entry()
    shop.write({"word.txt": "ok again"})
    pausing = spawn(shop, "pause")
    assert "test_gate" in pausing.stderr.readline()
    gate.let_through()
    pausing.communicate()
    shop.mouse("resume")
    gate.await_entry(2)
    shop.write({"word.txt": "bad"})
    gate.open()
    [audit] = eventually(lambda: [r for r in settled_results(shop) if r["failed"]])
    assert failed_ids(audit["report"]) == {"tests/test_a.py::test_ok"}
