"""Accents where the locale has none."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import Project, counts, eventually, failed_ids, need

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "MOUSE_RETRIES": "1"}
SETTINGS = """
    [[suite]]
    name = "café"
    runner = "pytest"

    [[suite]]
    name = "thé"
    runner = "unittest"
    directory = "unité"

    [[suite]]
    name = "shell"
    command = "test $WORD = crème"
"""
PYTEST = """
    import os, sys
    import cart

    def test_the_locale_is_the_users():
        assert sys.getfilesystemencoding() == "ascii"
        assert os.environb[b"WORD"].decode() == "crème"

    def test_data():
        with open(os.fsencode(os.path.dirname(__file__)) + "/donnée.txt".encode()) as file:
            assert file.read() == "yes"

    def test_word():
        assert cart.word() == "où"
"""
UNITTEST = """
    import unittest

    class Thé(unittest.TestCase):
        def test_é(self):
            self.assertEqual("é", "é")
"""


def test_commands_work_in_the_ascii_locale(make_project) -> None:
    project = make_project("projét")
    project.environ |= ASCII
    project.write({"mouse.toml": SETTINGS, ".env.test": "WORD=crème", "conftest.py": ""})
    project.write({"unité/test_tea.py": UNITTEST})
    project.write({"tésts/test_é.py": PYTEST, "tésts/donnée.txt": "yes"})
    project.write({"cart.py": 'def word():\n    return "où"\n'})
    project.write({"pytest.ini": "[pytest]\naddopts = --ignore-glob=unit*"})

    def ask(*arguments: str) -> dict:
        return project.mouse_unforked(*arguments, "--json").report

    report = ask("run", "--all")
    assert (report["errors"], report["status"], counts(report)) == ([], "pass", (4, 0, 0))
    assert "café" in project.mouse_unforked("status").out
    assert "crème" in project.mouse_unforked("doctor").out

    assert ask("wait")["status"] == "pass"
    eventually(lambda: project.activity() == "idle")
    project.replace("cart.py", "où", "là")
    [failure] = ask("wait")["failures"]
    assert failure["file"] == "tésts/test_é.py" and "là" in failure["error_message"]
    assert failure["classification"] == "real_failure"

    project.write({"tésts/donnée.txt": "no"})
    project.replace("unité/test_tea.py", '"é")', '"è")')
    report = ask("wait")
    assert failed_ids(report) == {
        "tésts/test_é.py::test_data",
        "tésts/test_é.py::test_word",
        "unité/test_tea.py::Thé::test_é",
    }
    assert {failure["classification"] for failure in report["failures"]} == {"real_failure"}


def test_programs_in_any_locale_share_one_board(make_project) -> None:
    project = make_project("projét")
    in_ascii = {"cwd": project.root, "env": project.environ | ASCII, "check": True}
    command = [sys.executable, "-m", "blackboard", "post", "NOTE", '{"by": "é"}']
    subprocess.run(command, **in_ascii)
    library = "import blackboard; blackboard.Blackboard.of('.').post('NOTE', {'by': 'library'})"
    subprocess.run([sys.executable, "-c", library], **in_ascii)

    assert [event.data["by"] for event in project.events("NOTE")] == ["é", "library"]


@pytest.mark.parametrize(
    ("file", "text"), [(".env.test", "PRICE=5€"), ("mouse.toml", '[[suite]]\ncommand = "echo €"')]
)
def test_a_locale_that_lacks_a_character_is_named(project: Project, tmp_path, file, text) -> None:
    need(Path("/usr/share/i18n/locales/en_US").exists(), "the package `locales`")
    subprocess.run(["localedef", "-i", "en_US", "-f", "ISO-8859-1", tmp_path / "latin"], check=True)
    project.environ |= {"LOCPATH": str(tmp_path), "LC_ALL": "latin"}
    project.write({"mouse.toml": '[[suite]]\ncommand = "true"'} | {file: text})

    answer = project.mouse_unforked("run", "--all")

    assert answer.exit_code == 2
    assert answer.err == (
        f"mouse: {file}: the locale LC_ALL=latin cannot encode U+20AC;"
        " set LC_ALL=C.UTF-8 or PYTHONUTF8=1\n"
    )


def test_an_encoding_that_lacks_a_character_is_named(project: Project) -> None:
    project.environ["PYTHONIOENCODING"] = "latin-1"
    project.write({"mouse.toml": '[[suite]]\nname = "тест"\ncommand = "true"'})

    answer = project.mouse_unforked("doctor")

    assert answer.exit_code == 2
    assert answer.err == "mouse: PYTHONIOENCODING=latin-1 cannot encode U+0442; set it to utf-8\n"
