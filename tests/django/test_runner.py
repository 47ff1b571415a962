"""Django's runner, beyond the shared contract."""

import subprocess

import pytest

from blackboard.location import state_dir
from tests.django.support import (
    BORROWED,
    CATALOGUE,
    LOAN,
    ON_LOAN,
    SHELVES,
    VIEW_EDIT,
    add_settings,
    configure,
    library,
    manage,
    own_counts,
)
from tests.harness import Project, counts, failed_ids
from tests.reuse.support import Recorded
from tests.runners.environments import MIDDLE, NEWEST
from tests.runners.support import failures

RUNNER = """
    import unittest
    from django.conf import settings
    from django.test.runner import DiscoverRunner

    class Result(unittest.TextTestResult):
        def startTest(self, test):
            test.was_prepared = True
            super().startTest(test)

    class Runner(DiscoverRunner):
        def __init__(self, **options):
            settings.IS_OWN_RUNNER = True
            super().__init__(**options)

        def get_resultclass(self):
            return Result
"""
VARIED = """
    import unittest
    from django.conf import settings
    from django.test import TestCase, tag

    class Varied(TestCase):
        def test_fails_in_a_subtest(self):
            with self.subTest(client=self.client, unpicklable=lambda: 0):
                self.assertEqual(1, 2)

        def test_raises(self):
            raise KeyError(lambda: 0)

        @unittest.skip("later")
        def test_skipped(self): pass

        @unittest.expectedFailure
        def test_known(self): self.fail()

        @tag("slow")
        def test_left_out(self): self.fail()
"""
OWN_RUNNER = """
    from django.conf import settings
    from django.test import SimpleTestCase

    class It(SimpleTestCase):
        def test_it(self):
            assert settings.IS_OWN_RUNNER and self.was_prepared
"""


def test_the_projects_runner_and_options_are_used(project: Project) -> None:
    library(project).write(
        {"config/runner.py": RUNNER, "loans/test_varied.py": VARIED, "test_own.py": OWN_RUNNER}
    )
    add_settings(project, "TEST_RUNNER = 'config.runner.Runner'")
    configure(project, "python manage.py test --exclude-tag slow --failfast --pdb --keepdb")
    before = project.tree()

    report = project.run("--all")

    assert project.tree() == before
    assert counts(report) == own_counts(project, "--exclude-tag=slow") == (7, 2, 2)
    failure = failures(report)["test_raises"]
    assert (failure["file"], failure["line"]) == ("loans/test_varied.py", 11)
    rerun = subprocess.run(
        failure["rerun_command"], shell=True, cwd=project.root, env=project.environ,
        capture_output=True, text=True,
    )  # fmt: skip
    assert "Ran 1 test " in rerun.stderr
    assert "KeyError" in rerun.stderr


@pytest.mark.parametrize(("environment", "method"), [(MIDDLE, "fork"), (NEWEST, "spawn")])
def test_parallel_workers_report_each_test(project: Project, environment: str, method: str) -> None:
    in_a_worker = "from django.test import runner\n            assert runner._worker_id"
    varied = VARIED.replace('@tag("slow")\n', "\n").replace(
        "left_out(self): self.fail()", "w(self):"
    )
    library(project, environment).write(
        {"loans/test_varied.py": f"{varied}            {in_a_worker}"}
    )
    configure(project, "python manage.py test --parallel 2")
    add_settings(project, f"import multiprocessing as m; m.set_start_method({method!r}, True)")
    before = project.tree()

    report = project.run("--all")

    assert set(failures(report)) == {"test_raises", "test_fails_in_a_subtest"}, report["failures"]
    assert counts(report) == (7, 2, 2)
    assert failures(report)["test_raises"]["line"] == 11
    assert project.tree() == before


def test_a_plain_test_that_runs_alone_leaves_the_development_database_alone(
    project: Project,
) -> None:
    plain = """
        import unittest
        from loans.models import Shelf

        class Plain(unittest.TestCase):
            def test_writes(self):
                self.assertTrue(Shelf.objects.create(name="Maps").pk)
    """
    library(project).write({"loans/test_plain.py": plain})
    project.run("--all")
    next(state_dir(project.root).rglob("database-aliases.json")).unlink()
    assert manage(project, "migrate").returncode == 0
    before = project.tree()

    for _ in ("with nothing known of the other tests", "with their databases known"):
        assert counts(project.run("loans/test_plain.py")) == (1, 0, 0)

    assert project.tree() == before


@pytest.mark.parametrize(
    ("edit", "file", "words"),
    [
        (("loans/views.py", "def book(", "def book(("), "loans/views.py", "SyntaxError"),
        (("loans/models.py", "max_length=200", "max_length=-1"), "manage.py", "fields.E121"),
    ],
)
def test_what_stops_every_test_is_one_failure_until_it_is_fixed(
    project: Project, edit: tuple[str, str, str], file: str, words: str
) -> None:
    library(project).replace(*edit)
    [failure] = project.run("--all")["failures"]
    assert (failure["file"], failure["classification"]) == (file, "real_failure")
    assert words in failure["error_message"]

    project.replace(edit[0], edit[2], edit[1])
    project.run("--only-failed")
    assert not project.status()["failures"]


def test_a_script_with_a_runner_of_another_kind_gives_its_exit_code(project: Project) -> None:
    runner = """
        import os

        class Runner:
            def __init__(self, **options): pass
            def run_tests(self, labels): return os.path.exists("broken")
    """
    library(project).write({"config/runner.py": runner})
    add_settings(project, "TEST_RUNNER = 'config.runner.Runner'")
    assert project.mouse("run", "--all").exit_code == 0
    project.write({"broken": ""})
    assert project.mouse("run", "--all").exit_code == 1


def test_each_kind_of_edit_selects_its_tests(project: Project) -> None:
    recorded = Recorded(library(project, NEWEST), {})
    base = "loans/templates/loans/base.html"
    for path, old, new, failing, left_out in [
        (*VIEW_EDIT, {BORROWED}, {LOAN, SHELVES, ON_LOAN}),
        ("loans/models.py", "today +", "today -", {LOAN}, {SHELVES, ON_LOAN}),
        (base, "Town", "City", {BORROWED}, {LOAN, SHELVES}),
        ("loans/fixtures/books.json", "Middlemarch", "Romola", {CATALOGUE}, {LOAN, SHELVES}),
        ("config/urls.py", "borrow/", "lend/", {BORROWED}, set()),
        ("config/settings.py", "= 21", "= 22", {LOAN}, set()),
        ("loans/migrations/0002_shelves.py", '"Science"', '"A", "B"', {SHELVES}, set()),
    ]:
        project.replace(path, old, new)
        run = recorded.run({})
        assert run.failed == failing, path
        assert not run.executed & left_out, path
        project.replace(path, new, old)
        project.run("--only-failed")


@pytest.mark.parametrize("runner", ["django", pytest.param("pytest", marks=pytest.mark.thorough)])
def test_a_cached_template_is_an_input_of_each_file_that_renders_it(
    project: Project, runner: str
) -> None:
    library(project, runner=runner).environ["MOUSE_SELECTION"] = "imports"
    project.git("init", "-q")
    project.git("add", "-A")
    project.git("commit", "-qm", "a step")
    project.run("--all")

    project.replace("loans/templates/loans/base.html", "Town", "City")

    assert failed_ids(project.run()) == {BORROWED}
