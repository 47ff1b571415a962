"""Mouse reads routine results in batches, which must hold back neither a failure nor a crash."""

import os
from pathlib import Path

import pytest

from mouse.model.jobs import Job
from mouse.runners.process import bell
from mouse.runners.protocol import Listener
from tests.compiled.support import runner_of, verdicts
from tests.harness import Project
from tests.runners.strict import run_strictly

_TESTS = """
    import os
    import pytest

    def wait_to_be_heard():
        with open(os.environ["HEARD"], "rb", buffering=0) as pipe:
            pipe.read(1)

    @pytest.fixture
    def lingers():
        yield
        wait_to_be_heard()

    def test_uses_up_earlier_rings():
        wait_to_be_heard()

    def test_fails(lingers):
        wait_to_be_heard()
        assert False

    def test_passes():
        pass

    def test_crashes():
        os._exit(3)

    def test_after_the_crash():
        pass
"""


def test_a_failure_or_a_crash_ends_a_pause(
    project: Project, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(bell, "_LONGEST_PAUSE_S", None)  # for ever
    heard = tmp_path / "heard"
    os.mkfifo(heard)
    project.environ["HEARD"] = str(heard)
    project.write({"test_it.py": _TESTS})
    runner = runner_of(project, "pytest", f"{project.environ['MOUSE_PYTHON']} -m pytest")

    with heard.open("r+b", buffering=0) as pipe:

        def answer(_: object) -> None:
            pipe.write(b"!")

        result = run_strictly(runner.run(Job(), Listener(started=answer, failed=answer)))

    assert verdicts(result) == {
        "test_uses_up_earlier_rings": "passed",
        "test_fails": "failed",
        "test_passes": "passed",
        "test_crashes": "failed",
        "test_after_the_crash": "passed",
    }
