import subprocess

from tests.harness import Project, eventually

FILES = {
    "state.py": "SEEN = []",
    "test_a.py": "import state\n"
    + "".join(
        f"def test_{n}(): {'state.SEEN.append(1)' if n == 2 else 'pass'}\n" for n in range(6)
    ),
    "test_b.py": "import state\ndef test_victim(): assert not state.SEEN",
}


def test_run_names_the_polluter_with_a_command_that_shows_it(project: Project):
    project.write(FILES)

    report = project.run("--all")

    (flaky,) = report["flaky_candidates"]
    assert (report["status"], flaky["pattern"]) == ("fail", "order_dependent")
    assert flaky["polluter"] == "test_a.py::test_2"
    assert flaky["command"] in flaky["evidence"]
    shown = subprocess.run(
        flaky["command"],
        shell=True,
        cwd=project.root,
        env=project.environ,
        capture_output=True,
        text=True,
    )
    assert "1 failed, 1 passed" in shown.stdout


def test_the_daemon_names_it_when_idle_and_a_narrower_run_does_not_clear_it(project: Project):
    project.write(FILES)
    assert project.wait()["status"] == "fail"

    polluter = eventually(lambda: project.status()["flaky_candidates"][0]["polluter"])

    assert polluter == "test_a.py::test_2"
    assert polluter in project.mouse("flaky").out
    project.replace("test_b.py", "assert not", "assert 1 and not")
    assert project.wait()["status"] == "fail"
    project.replace("test_a.py", "state.SEEN.append(1)", "pass")
    assert project.wait()["status"] == "pass"


def test_the_command_under_each_of_several_victims_has_the_polluter(project: Project):
    victims = "".join(f"def test_{n}(): assert not state.SEEN\n" for n in range(3))
    project.write(FILES | {"test_b.py": f"import state\n{victims}"})

    failures = project.run("--all", "--retries=1")["failures"]

    assert len(failures) == 3
    for failure in failures:
        assert failure["rerun_command"].endswith(f"test_a.py::test_2 {failure['test_id']}")
