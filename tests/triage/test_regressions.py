"""Failures that come with an edit and can also pass, through real runs."""

import subprocess
from pathlib import Path

import pytest

from mouse.project.settings import load_settings
from tests.harness import Project, eventually

SINCE = "intermittent since this change"


@pytest.fixture
def fate(project: Project, tmp_path: Path) -> Path:
    """Once `lib.py` calls `unlucky`, each run takes a letter from this file, and `F` fails it."""
    fate = tmp_path / "fate"
    fate.touch()
    project.write(
        {
            "luck.py": f"""
                from pathlib import Path
                def unlucky():
                    fate = Path({str(fate)!r})
                    letters = fate.read_text()
                    fate.write_text(letters[1:])
                    return letters.startswith("F")
            """,
            "lib.py": "from luck import unlucky\ndef works():\n    return True\n",
            "other.py": "def unrelated():\n    return 1\n",
            "test_it.py": "import lib\ndef test_it(): assert lib.works()\n",
            "test_other.py": "import other\ndef test_other(): assert other.unrelated()\n",
        }
    )
    return fate


def commit(project: Project) -> None:
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "First")


def regress(project: Project) -> None:
    project.replace("lib.py", "True", "not unlucky()")


def pasted(project: Project, command: str) -> int:
    environ = project.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, shell=True, cwd=project.root, env=environ, capture_output=True)
    return done.returncode


def is_held(report: dict) -> bool:
    reasons = [failure["classification_reason"] for failure in report["failures"]]
    return report["status"] == "fail" and len(reasons) == 1 and SINCE in reasons[0]


def test_a_new_intermittent_failure_persists_until_ten_straight_passes(project, fate):
    commit(project)
    regress(project)
    fate.write_text("F..F")
    report = project.run()  # with no history
    assert is_held(report)
    assert report["failures"][0]["classification"] == "flaky_candidate"

    fate.write_text(".F")
    project.replace("other.py", "1", "2")
    assert is_held(project.wait())  # a new daemon, an unrelated edit and a lucky pass
    project.mouse("stop")

    fate.write_text("." * 30)
    eventually(lambda: project.run("--only-failed")["status"] == "pass")
    assert len(fate.read_text()) == 20


def test_a_relevant_edit_clears_it_and_known_flaky_excuses_it(project, fate):
    project.run("--all")
    regress(project)
    fate.write_text("F..F")
    assert is_held(project.run("--all"))

    project.write({"mouse.toml": 'known_flaky = ["test_it.py::*"]'})
    fate.write_text("F.F.")
    answer = project.mouse("run", "--all")
    assert answer.exit_code == 0
    assert "PASS  1 flaky, 1 passed" in answer.out

    project.write({"mouse.toml": ""})
    project.replace("lib.py", "not unlucky()", "not unlucky() or True")
    fate.write_text("..")
    assert project.run("--all")["status"] == "pass"
    assert fate.read_text() == "."


def test_a_test_that_was_flaky_before_the_edit_is_tolerated(project, fate):
    regress(project)
    for _ in range(2):
        fate.write_text("FF..F")
        assert project.run("--all")["status"] == "pass"
        project.replace("lib.py", "return ", "return 1 and ")


def test_a_failure_that_depends_on_the_hash_seed_persists_with_that_seed(project: Project):
    names = "'ab', 'cd', 'ef', 'gh', 'ij', 'kl', 'mn', 'op', 'qr', 'st', 'uv', 'wx'"
    project.write(
        {
            "lib.py": "def unique(x):\n    return sorted(set(x))\n",
            "test_it.py": f"import lib\ndef test_it(): assert lib.unique([{names}])[0] == 'ab'",
        }
    )
    commit(project)
    project.replace("lib.py", "sorted", "list")

    report = eventually(lambda: (ran := project.run("--all"))["failures"] and ran)

    command = report["failures"][0]["rerun_command"]
    assert (report["status"], pasted(project, command)) == ("fail", 1)
    assert command.startswith("PYTHONHASHSEED=")
    again = project.run("--all", "--retries=0")
    assert again["failures"][0]["error_message"] == report["failures"][0]["error_message"]


def test_order_dependence_from_an_edit_to_the_product_is_blamed_on_it(project: Project):
    tests = "".join(f"def test_{n}(): assert cart.add({n}) == [{n}]\n" for n in (1, 2))
    project.write(
        {
            "cart.py": "def add(x, cart=()):\n    return [*cart, x]\n",
            "test_cart.py": f"import cart\n{tests}",
        }
    )
    commit(project)
    project.write({"cart.py": "def add(x, cart=[]):\n    cart.append(x)\n    return cart\n"})

    report = project.run()

    (failure,) = report["failures"]
    assert (report["status"], report["flaky_candidates"]) == ("fail", [])
    assert failure["classification"] == "real_failure"
    assert failure["related_changes"][0]["file"] == "cart.py"
    assert pasted(project, failure["rerun_command"]) == 1


def test_known_flaky_comes_from_a_variable_too(tmp_path: Path):
    settings = load_settings(tmp_path, {"MOUSE_KNOWN_FLAKY": "a.py::test[1,2], b.py::*,"})
    assert settings.known_flaky == ("a.py::test[1,2]", "b.py::*")
