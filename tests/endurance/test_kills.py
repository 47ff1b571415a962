import os

import pytest

from tests.endurance.support import benchmark
from tests.harness import counts

pytestmark = pytest.mark.end_to_end


def test_kills_break_no_promise(tmp_path):
    assert "while a test sleeps" in benchmark("kills", tmp_path, "--patience=20", "--kills=9")


def test_a_killed_test_is_red_only_if_it_is_killed_again(project, tmp_path):
    mark = str(tmp_path / "killed")
    source = f"""
        import os
        def test_once():
            if not os.path.exists({mark!r}):
                os.mkdir({mark!r})
                os.kill(os.getpid(), 9)
        def test_always(): os.kill(os.getpid(), 9)
    """
    project.write({"pytest.ini": "[pytest]\n", "test_it.py": source})
    classes = {f["test_name"]: f["classification"] for f in project.run("--all")["failures"]}
    assert classes == {"test_once": "flaky_candidate", "test_always": "environment_issue"}

    os.rmdir(mark)
    assert project.run("--all", "--filter=once")["status"] == "pass"


def test_a_runner_killed_while_it_loads_a_file_is_started_again(project, tmp_path):
    mark = str(tmp_path / "killed")
    source = f"""
        import os
        if not os.path.exists({mark!r}):
            os.mkdir({mark!r})
            os.kill(os.getpid(), 9)
        def test_it(): pass
    """
    project.write({"pytest.ini": "[pytest]\n", "test_it.py": source})
    report = project.run("--all")
    assert (report["status"], counts(report)) == ("pass", (1, 0, 0))
    assert any("signal 9" in warning for warning in report["warnings"])
