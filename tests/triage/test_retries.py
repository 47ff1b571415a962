"""Which failures are run again, how often, and who is asked."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

from tests.harness import PATIENCE_S, Project, eventually, failed_ids


@pytest.fixture
def log(project: Project, tmp_path: Path) -> Path:
    """`ran(name)` notes the time, and returns how often that name has run."""
    log = tmp_path / "ran"
    project.write(
        {
            "tally.py": f"""
                import time
                def ran(name):
                    with open({str(log)!r}, "a+") as log:
                        log.write(f"{{name}} {{time.monotonic()}}\\n")
                        log.seek(0)
                        return log.read().count(name)
            """
        }
    )
    return log


def times_of(name: str, log: Path) -> list[float]:
    return [
        float(line.split()[1]) for line in log.read_text().splitlines() if line.startswith(name)
    ]


def test_only_what_failed_is_retried_and_after_its_backoff(project: Project, log: Path):
    project.write(
        {
            "test_it.py": "from tally import ran\ndef test_good(): ran('good')\n"
            "def test_bad(): assert not ran('bad')"
        }
    )

    report = project.run("--all", "--retries=3", "--backoff=0,1200ms")

    assert len(times_of("good", log)) == 1
    _, second, third, fourth = times_of("bad", log)
    assert min(third - second, fourth - third) >= 1.2
    assert [r["result"] for r in report["failures"][0]["retry_results"]] == ["fail"] * 3
    assert report["suites"][0]["retry_count"] == 3
    assert project.mouse("run", "--backoff=soon").exit_code == 2


@pytest.mark.parametrize(
    ("setting", "status"), [("", "pass"), ("fail_on_flaky = true", "fail"), ("retries = 0", "fail")]
)
def test_a_flaky_failure_fails_the_run_only_on_request(project: Project, log, setting, status):
    project.write(
        {
            "mouse.toml": setting,
            "test_it.py": "from tally import ran\ndef test_it(): assert ran('it') > 1",
        }
    )
    report = project.run("--all")
    assert (report["status"], report["summary"]["failed"]) == (status, 1)


@pytest.mark.parametrize(
    "problem", ["bytearray(1 << 60)", "__import__('subprocess').run(['not-here'])"]
)
def test_no_memory_and_a_missing_program_get_no_retry(project: Project, log: Path, problem: str):
    project.write({"test_it.py": f"from tally import ran\ndef test_it(): ran('it'); {problem}"})
    assert project.run("--all")["failures"][0]["classification"] == "environment_issue"
    assert len(times_of("it", log)) == 1


def test_a_timeout_that_does_not_repeat_is_flaky(project: Project, log: Path):
    project.write(
        {
            "test_it.py": "import time\nfrom tally import ran\n"
            "def test_it(): time.sleep(600 * (ran('it') == 2))"
        }
    )
    project.run("--all")  # so that no compiling eats into the limit

    report = project.run("--all", "--timeout=6")

    assert (report["status"], report["errors"]) == ("pass", [])
    assert [flaky["pattern"] for flaky in report["flaky_candidates"]] == ["timeout"]


def test_many_tests_with_one_cause_are_one_issue_and_run_again_once_it_is_fixed(project, tmp_path):
    tools = tmp_path / "tools"
    tools.mkdir()
    project.environ["PATH"] += f":{tools}"
    tests = "".join(f"def test_{n}(): subprocess.run(['converter'])\n" for n in range(200))
    project.write({"test_it.py": f"import subprocess\n{tests}"})

    (issue,) = project.wait()["environment_issues"]

    assert "converter" in issue["suggestion"]
    assert issue["impact"].startswith("200 tests")
    (tools / "converter").symlink_to("/bin/true")
    eventually(lambda: project.status()["status"] == "pass")


@pytest.mark.parametrize(
    ("answers", "exit_code", "said"),
    [
        ("y\nretry\n", 0, "PASS"),
        ("y\ns\n", 1, '"overridden": true'),
        ("y\nabort\n", 1, ""),
        ("n\n", 3, ""),
    ],
)
def test_confirm_asks_on_a_terminal(project: Project, log: Path, answers, exit_code, said):
    project.write({"test_it.py": "from tally import ran\ndef test_it(): assert ran('it') > 1"})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answers.encode())
    as_json = ["--json"] if "overridden" in said else []
    done = subprocess.run(
        project.command("run", "--all", "--retries=0", "--confirm", *as_json),
        env=project.environ,
        stdin=terminal,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == exit_code, done.stderr
    assert said in done.stdout
    assert log.exists() == answers.startswith("y")


def test_without_a_terminal_nothing_prompts(project: Project):
    project.write({"test_it.py": "def test_it(): assert False"})
    assert failed_ids(project.run("--all", "--retries=0", "--confirm")) == {"test_it.py::test_it"}
