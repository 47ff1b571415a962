"""However a run of Python tests is stopped, what they set up is torn down."""

from pathlib import Path

import pytest

from tests.daemon.support import spawn
from tests.harness import PATIENCE_S, Project, eventually
from tests.runners.environments import MIDDLE, NEWEST, OLDEST
from tests.runners.support import BODY_EDIT, CONSTANT_EDIT, SHOP, configure, likely_after, use

STEPS = """
    import os, signal, time

    def log(word):
        with open(os.environ["LOG"], "a") as file:
            file.write(word + " ")

    def step(word):
        "Mouse's SIGINT comes during the step that INTERRUPT names."
        if word == os.environ.get("INTERRUPT"):
            os.killpg(0, signal.SIGINT)
            deadline = time.monotonic() + (20 if word == "body" else 0.1)
            while time.monotonic() < deadline:
                pass
        log(word)

    def hold():
        log(f"held:{os.getpid()}")
        while os.path.exists(os.environ["LOG"] + ".hold"):
            time.sleep(0.01)
"""
CASE = """
    import unittest
    from steps import step

    def tearDownModule(): step("module")

    class Case(unittest.TestCase):
        @classmethod
        def tearDownClass(cls): step("class")
        def setUp(self):
            self.addCleanup(step, "cleanup")
            step("up")
        def tearDown(self): step("down")
        def test_it(self): step("body")
"""
ASYNC_CASE = (
    CASE.replace("unittest.TestCase", "unittest.IsolatedAsyncioTestCase")
    .replace("def setUp(", "async def asyncSetUp(")
    .replace("def tearDown(", "async def asyncTearDown(")
    .replace("def test_it", "async def test_it")
)
FIXTURES = """
    import pytest
    from steps import step

    @pytest.fixture(scope="module", autouse=True)
    def wide():
        yield
        step("class"), step("module")

    @pytest.fixture
    def narrow(request):
        request.addfinalizer(lambda: step("cleanup"))
        step("up")
        yield
        step("down")

    def test_it(narrow): step("body")
"""
BEHAVE = {
    "features/a.feature": "Feature: a\n  Scenario: it\n    Given a body\n",
    "features/steps/all.py": """
        from steps import step as do

        @given("a body")
        def _(context): do("body")

        @given("a set-up")
        def _(context): do("up")
    """,
    "features/environment.py": """
        from steps import step

        def before_scenario(context, scenario):
            context.add_cleanup(step, "cleanup")
            context.execute_steps("Given a set-up")
        def after_scenario(context, scenario): step("down")
        def after_feature(context, feature): step("class")
        def after_all(context): step("module")
    """,
}


@pytest.fixture
def log(project: Project) -> Path:
    file = project.root.parent / "log"
    file.touch()
    project.environ |= {"LOG": str(file), "MOUSE_RETRIES": "0"}
    project.write({"steps.py": STEPS})
    return file


@pytest.mark.parametrize(
    ("environment", "command", "files", "moments"),
    [
        (NEWEST, "pytest", {"test_it.py": CASE}, "up body down"),
        (NEWEST, "pytest -p xdist.plugin -n 1", {"test_it.py": CASE}, "body"),
        (NEWEST, "pytest", {"test_it.py": ASYNC_CASE}, "body down"),
        (OLDEST, "pytest", {"test_it.py": ASYNC_CASE}, "body"),
        (OLDEST, "pytest", {"test_it.py": FIXTURES}, "up body class"),
        (MIDDLE, "unittest", {"test_it.py": CASE}, "up body cleanup class"),
        (MIDDLE, "unittest", {"test_it.py": ASYNC_CASE}, "body"),
        (OLDEST, "behave", BEHAVE, "up body down"),
    ],
)
def test_sigint_aborts_only_a_body(
    project: Project, log: Path, environment: str, command: str, files: dict, moments: str
) -> None:
    use(project, environment)
    project.write(files | {"mouse.toml": f'[[suite]]\ncommand = "python -m {command}"'})
    for moment in moments.split():
        log.write_text("")
        project.environ["INTERRUPT"] = moment

        project.run("--all")

        body = [] if moment in ("up", "body") else ["body"]
        expected = ["up", *body, "down", "cleanup", "class", "module"]
        # The runner is then started again, for any tests that are left.
        assert log.read_text().split()[: len(expected)] == expected, moment


def test_a_body_that_hangs_is_interrupted_and_given_time_to_clean_up(
    project: Project, log: Path
) -> None:
    slow = CASE.replace('step("down")', '__import__("time").sleep(2.5); step("down")')
    project.write({"test_it.py": slow.replace('step("body")', '__import__("steps").hold()')})
    project.run("--all")
    Path(f"{log}.hold").touch()
    log.write_text("")

    report = project.run("--all", "--timeout=8")

    assert report["failures"][0]["category"] == "timeout"
    assert log.read_text().split()[2:] == ["down", "cleanup", "class", "module"]
    assert "may not have run" not in " ".join(report["warnings"])


REWRITES_A_FILE = """
    import pathlib, unittest
    import shop
    from steps import hold, log

    class Case(unittest.TestCase):
        def setUp(self):
            self.file = pathlib.Path("config.ini")
            self.saved = self.file.read_text()
            self.file.write_text("for the test")
        def tearDown(self): self.file.write_text(self.saved)
        def test_first(self):
            shop.price(1)
            hold()
        def test_second(self):
            shop.price(1)
            log("second")
"""


def pause_while_held(project: Project, log: Path) -> list[str]:
    """Returns what was logged from then on."""
    try:
        eventually(lambda: "held" in log.read_text())
        pausing = spawn(project, "pause")
        eventually(lambda: "clean up" in " ".join(project.status()["daemon"]["notes"]))
    finally:
        Path(f"{log}.hold").unlink()
    pausing.communicate(timeout=PATIENCE_S)
    return log.read_text().partition("held")[2].split()[1:]


@pytest.mark.parametrize("path", ["late", "early", "worker"])
def test_a_stop_lets_a_test_restore_the_users_file(project: Project, log: Path, path: str) -> None:
    use(project, NEWEST, "xdist.plugin")
    project.write({"shop.py": SHOP["shop.py"], "test_it.py": REWRITES_A_FILE, "config.ini": "mine"})
    configure(project, "addopts = -n 1")
    if path != "worker":
        project.warm_up()
    log.write_text("")
    Path(f"{log}.hold").touch()
    if path == "worker":
        project.mouse("start")
    else:
        project.replace(*(BODY_EDIT if path == "late" else CONSTANT_EDIT))

    assert pause_while_held(project, log) == []
    assert (project.root / "config.ini").read_text() == "mine"


def test_a_stop_lets_a_checkpoint_that_is_being_built_clean_up(project: Project, log: Path) -> None:
    conftest = """
        import atexit, steps

        def pytest_sessionstart(session):
            if not session.config.option.cacheclear:  # as it is in the full run before
                atexit.register(steps.log, "exit")
                steps.hold()

        def pytest_sessionfinish(): steps.log("finish")
    """
    tests = {"test_it.py": "import steps\nsteps.log('loaded')\ndef test_it(): pass"}
    project.write(tests | {"conftest.py": conftest})
    Path(f"{log}.hold").touch()
    project.mouse("start")

    assert pause_while_held(project, log) == ["finish", "exit"]


def test_a_fork_runs_its_exit_handlers(project: Project, log: Path) -> None:
    test = """
        import atexit, time, shop, steps

        def test_it():
            if shop.price(1) != 2:
                atexit.register(lambda: (time.sleep(0.3), steps.log(str(shop.price(1)))))
    """
    project.write({"shop.py": SHOP["shop.py"], "test_it.py": test})
    for edit, price in ((BODY_EDIT, "10"), (CONSTANT_EDIT, "15")):
        likely_after(project, edit)
        assert price in log.read_text().split()


def test_exit_handlers_of_an_import_are_not_put_off(project: Project, log: Path) -> None:
    conftest = "import atexit, steps\nsteps.log('(')\natexit.register(steps.log, ')')"
    project.write(SHOP | {"conftest.py": conftest})

    project.warm_up()

    assert "leaves clean-up" in " ".join(project.status()["daemon"]["notes"])
    assert not log.read_text().replace("( ) ", "")
