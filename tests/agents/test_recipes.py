"""Runs the very text that the docs show."""

import pytest
from junitparser import JUnitXml

from scripts import schemas
from tests.agents.support import CART, recipe, shell

OUTSIDE_GIT = "import os\n\n\ndef test_git():\n    assert 'GIT_DIR' not in os.environ\n"


def test_the_schemas_are_current():
    published = {file.name: file.read_text() for file in schemas.FOLDER.iterdir()}
    if published != schemas.documents():
        pytest.fail("a model has changed: run `.venv/bin/python scripts/schemas.py`")


def test_a_push_and_a_ci_job_stop_a_breaking_commit(make_project, tmp_path):
    main, project = make_project("main"), make_project("linked")
    main.write(CART | {"test_git.py": OUTSIDE_GIT})
    main.git("init", "--initial-branch=main")
    main.git("add", ".")
    main.git("commit", "-m", "Start")
    main.git("clone", "--bare", ".", str(tmp_path / "origin.git"))
    main.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    main.git("worktree", "add", "-b", "topic", str(project.root))  # its hooks get GIT_DIR
    main.write({".git/hooks/pre-push": recipe("recipes.md", "Before a push", "sh")})
    (main.root / ".git/hooks/pre-push").chmod(0o755)

    first = shell(project, "git push origin topic")
    assert first.returncode == 0, first.stdout + first.stderr
    assert "PASS  2 passed" in first.stdout

    project.replace("cart.py", "a + b", "a - b")
    project.git("commit", "-am", "Break")
    project.replace("cart.py", "a - b", "a + b")
    fixed_only_on_disk = shell(project, "git push origin topic")
    assert fixed_only_on_disk.returncode == 1
    assert "commit or stash" in fixed_only_on_disk.stderr

    project.git("restore", "cart.py")
    broken = shell(project, "git push origin topic")
    assert broken.returncode == 1
    assert "FAIL  1 failed in" in broken.stdout
    assert shell(project, "git push origin :topic").returncode == 0

    script = recipe("ci.md", "Test only what changed", "sh")
    job = shell(project, script, BASE="main", TMPDIR=str(tmp_path))
    assert job.returncode == 1
    assert "assert -1 == 5" in job.stderr
    results = JUnitXml.fromfile(str(tmp_path / "junit.xml"))
    assert (results.tests, results.failures) == (1, 1)


def test_a_ci_job_leaves_out_a_manual_suite_and_its_log_says_what_happened(project, tmp_path):
    def job(*suites):
        project.write({"mouse.toml": "".join(f"[[suite]]\n{suite}\n" for suite in suites)})
        script = recipe("ci.md", "Test only what changed", "sh")
        return shell(project, script, BASE="", TMPDIR=str(tmp_path))

    manual = 'name = "browser"\ntype = "e2e"\ncommand = "no-such-browser"'
    passed = job('command = "true"', manual)
    assert passed.returncode == 0, passed.stderr
    assert "Not run without --suite: browser." in passed.stderr

    broken = job('command = "no-such-runner"', manual)
    assert broken.returncode == 2
    assert "no-such-runner" in broken.stderr

    empty = job(manual)
    assert empty.returncode == 2
    assert "every suite is manual" in empty.stderr
