"""`mouse wait` beside a running daemon skips the option parser, and answers as it would with it."""

import subprocess
import sys

from tests.harness import Project


def test_the_quick_path_answers_and_leaves_the_rest_to_the_parser(project: Project) -> None:
    project.write({"test_it.py": "def test_it():\n    pass\n"})
    assert project.wait()["status"] == "pass"

    command = [sys.executable, "-X", "importtime", "-m", "mouse", "wait", "--timeout", "60"]
    done = subprocess.run(
        command, cwd=project.root, env=project.environ, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout[:4]) == (0, "PASS")
    assert "mouse.cli.waiting" in done.stderr and "click" not in done.stderr

    for flags in (["--likely", "--full"], ["--timeout=-1"], ["--timeout 1"], ["--json", "x"]):
        assert project.mouse("wait", *flags).exit_code == 2
