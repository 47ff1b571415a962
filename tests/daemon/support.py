"""A small project, and ways to watch what the daemon does with it."""

import subprocess
from pathlib import Path
from typing import Any

from blackboard import Blackboard
from tests.harness import Project, eventually

SHOP = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "prices.py": "def total(a, b):\n    return a + b\n",
    "names.py": "def title(name):\n    return name.title()\n",
    "tests/test_prices.py": """
        from prices import total

        def test_total():
            assert total(2, 3) == 5
        """,
    "tests/test_names.py": """
        from names import title

        def test_title():
            assert title("pen") == "Pen"
        """,
}
TOTAL = "tests/test_prices.py::test_total"


def break_total(project: Project) -> None:
    project.replace("prices.py", "a + b", "a - b")


def fix_total(project: Project) -> None:
    project.replace("prices.py", "a - b", "a + b")


def post(project: Project, data: dict[str, Any]) -> int:
    with Blackboard.of(project.root) as board:
        return board.post("FILE_CHANGED", data, agent="editor").seq


def settled_results(project: Project, after: int = 0) -> list[dict[str, Any]]:
    results = [event.data for event in project.events("TEST_RESULT", after=after)]
    return [result for result in results if result["stage"] == "settled"]


def answer_to(project: Project, seq: int) -> dict[str, Any]:
    return eventually(lambda: [r for r in settled_results(project) if seq in r["caused_by"]])[0]


def assert_all_answered_once(project: Project) -> None:
    project.wait()
    answered = [seq for result in settled_results(project) for seq in result["caused_by"]]
    assert answered == [event.seq for event in project.events("FILE_CHANGED")]


def spawn(project: Project, *arguments: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        project.command(*arguments),
        env=project.environ,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


class Gate:
    """A test of `prices` that stays running while the gate is shut, and logs its fixture."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._shut = project.root.parent / "shut"
        self._log = project.root.parent / "gate.log"
        self._log.touch()
        source = f"""
            import os, time, pytest
            from prices import total

            def note(word):
                with open({str(self._log)!r}, "a") as log:
                    log.write(word + " ")

            def is_let_through():
                with open({str(self._log)!r}) as log:
                    return log.read().endswith("through ")

            @pytest.fixture
            def database():
                note("up")
                yield
                note("down")

            def test_gate(database):
                total(1, 1)
                while os.path.exists({str(self._shut)!r}) and not is_let_through():
                    time.sleep(0.01)
            """
        project.write({"tests/test_gate.py": source})

    @property
    def log(self) -> list[str]:
        return [word for word in self._log.read_text().split() if word != "through"]

    def shut(self) -> None:
        self._log.write_text("")
        self._shut.touch()

    def open(self) -> None:
        self._shut.unlink()

    def let_through(self) -> None:
        """Lets the running test finish. The next one waits again."""
        with self._log.open("a") as log:
            log.write("through ")

    def await_stop(self) -> None:
        """Until the daemon has asked the run to stop."""
        eventually(lambda: "test_gate" in " ".join(self._project.status()["daemon"]["notes"]))

    def await_entry(self, count: int = 1) -> None:
        eventually(lambda: self.log.count("up") >= count)


def processes_of(project: Project) -> list[int]:
    """Every process that works in this project's folder, or names it in its command."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            places = (folder / "cmdline").read_bytes() + bytes((folder / "cwd").readlink())
        except OSError:
            continue
        if bytes(project.root.parent) in places:
            found.append(int(folder.name))
    return found
