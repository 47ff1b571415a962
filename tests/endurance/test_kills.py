import pytest

from tests.endurance.support import benchmark
from tests.harness import counts

pytestmark = pytest.mark.end_to_end


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(("--kills=2", "--only=reaper"), id="reaper"),
        pytest.param(("--kills=9",), id="all", marks=pytest.mark.thorough),
    ],
)
def test_kills_break_no_promise(tmp_path, options):
    assert "while a test sleeps" in benchmark("kills", tmp_path, "--patience=20", *options)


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
