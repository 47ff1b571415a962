"""The test database stays warm, and is Mouse's own."""

import os
import shutil
import signal
from collections.abc import Callable

import pytest

from blackboard.location import state_dir
from mouse.daemon.client import Client
from tests.django.conftest import PASSWORD, Server
from tests.django.support import (
    BORROWED,
    LOAN,
    SHELVES,
    VIEW_EDIT,
    add_settings,
    builds,
    configure,
    library,
    manage,
)
from tests.harness import Project, counts, eventually, failed_ids
from tests.runners.environments import MIDDLE, NEWEST
from tests.runners.support import likely_after

MODELS, PAGES = "loans/tests/test_models.py", "loans/tests/test_pages.py"
thorough = pytest.mark.thorough
FIRST_ID = """
    from django.test import TestCase
    from loans.models import Book

    class Fresh(TestCase):
        def test_the_sequence_is_new(self):
            self.assertEqual(Book.objects.create(title="First").pk, 1)
"""
COMMITS_AND_DIES = """
    import os
    from django.test import TransactionTestCase
    from loans.models import Shelf

    class Dies(TransactionTestCase):
        def test_dies(self):
            Shelf.objects.all().delete()
            os._exit(3)
"""


@pytest.mark.parametrize(
    ("runner", "database", "environment"),
    [
        ("django", "sqlite", MIDDLE),
        ("pytest", "postgresql", NEWEST),
        pytest.param("django", "postgresql", NEWEST, marks=thorough),
        pytest.param("pytest", "sqlite", MIDDLE, marks=thorough),
    ],
)
def test_saves_reuse_the_database_until_a_migration_changes(
    project: Project, request: pytest.FixtureRequest, runner: str, database: str, environment: str
) -> None:
    library(project, environment, runner=runner)
    if database == "postgresql":
        project.environ |= request.getfixturevalue("server").variables
    assert counts(project.wait()) == (6, 0, 0)

    assert failed_ids(likely_after(project, VIEW_EDIT)) == {BORROWED}
    assert failed_ids(project.wait()) == {BORROWED}  # which has emptied every table
    assert project.status()["daemon"]["notes"] == []
    project.replace("loans/models.py", "today +", "today -")
    assert failed_ids(project.wait()) == {BORROWED, LOAN}
    assert len(builds(project)) == 1

    project.replace("loans/migrations/0002_shelves.py", '"Science"', '"Art", "Law"')
    assert failed_ids(project.wait()) == {BORROWED, LOAN, SHELVES}
    assert len(builds(project)) == 2
    project.wait("--full")
    assert len(builds(project)) == 3

    project.mouse("stop")
    assert not any((state_dir(project.root) / "databases").iterdir())
    if database == "postgresql":
        assert request.getfixturevalue("server").databases() == set()


def test_it_is_rebuilt_when_anything_that_built_it_changes(project: Project) -> None:
    library(project, NEWEST).write(
        {
            "loans/seed.py": """
                import os
                from django.conf import settings
                from loans.limits import MOST

                def names():
                    with open("loans/shelves.txt") as file:
                        listed = file.read().split()
                    return listed[:MOST] + settings.SHELVES + os.environ.get("MORE", "").split()

                def unused():
                    return 1
            """,
            "loans/limits.py": "MOST = 2\n",
            "loans/shelves.txt": "Fiction Science Law\n",
        }
    )
    migration = "loans/migrations/0002_shelves.py"
    project.replace(migration, '("Fiction", "Science")', "names()")
    project.replace(migration, "from django", "from loans.seed import names\nfrom django")
    add_settings(project, "SHELVES = []\nOTHER = 1")

    def has_rebuilt(path: str = "", old: str = "", new: str = "") -> bool:
        before = len(builds(project))
        if path:
            project.replace(path, old, new)
        assert counts(project.run(PAGES)) == (2, 0, 0)
        return len(builds(project)) > before

    project.run("--all")
    project.replace("loans/seed.py", "return 1", "return 2\ndef new(): pass")
    project.replace("loans/models.py", "today +", "today -")
    assert not has_rebuilt("config/settings.py", "OTHER = 1", "OTHER = 2")
    assert has_rebuilt("loans/limits.py", "2", "3")
    assert has_rebuilt("loans/shelves.txt", "Law", "Art")
    assert has_rebuilt("loans/seed.py", "split()\n", "split()[1:]\n")
    assert has_rebuilt("config/settings.py", "SHELVES = []", "SHELVES = ['Maps']")
    assert has_rebuilt("loans/models.py", "max_length=40", "max_length=41")
    project.environ["MORE"] = "Music"
    assert has_rebuilt()


def test_on_a_server_the_projects_databases_are_never_touched(
    project: Project, server: Server
) -> None:
    library(project).write({"loans/test_a.py": FIRST_ID, "loans/test_dies.py": COMMITS_AND_DIES})
    project.environ |= server.variables
    configure(project, "python manage.py test --keepdb --parallel 2")
    for name in ("library", "test_library"):
        server.run(f"CREATE DATABASE {name}")
        server.run("CREATE TABLE precious (id integer)", name)
    assert project.mouse("start", "--bus-only").exit_code == 0
    project.mouse("pause")

    assert failed_ids(project.run("--all")) == {"loans/test_dies.py::Dies::test_dies"}
    built = builds(project)
    for name, expected in [
        ("test_dies", (0, 1, 0)),
        ("ShelfTests", (1, 0, 0)),
        ("Fresh", (1, 0, 0)),
        ("Fresh", (1, 0, 0)),
        ("loans/tests/", (6, 0, 0)),
    ]:
        assert counts(project.run("--all", f"--filter={name}")) == expected

    assert builds(project) == built
    assert builds(project)[0].startswith("test_mouse_")
    project.mouse("stop")
    assert server.databases() == {"library", "test_library"}
    for name in server.databases():
        assert server.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", name) == [
            "precious"
        ]
    files = (path for path in state_dir(project.root).rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)


def test_each_checkout_has_its_own_and_pruning_drops_them(
    make_project: Callable[..., Project], server: Server
) -> None:
    kept, removed = projects = [library(make_project(name)) for name in ("kept", "removed")]
    for project in projects:
        project.environ |= server.variables | {"MOUSE_SELECTION": "imports"}
    kept.wait()
    kept.mouse("pause")
    of_the_kept = server.databases()
    removed.wait()
    assert len(set(builds(kept))) == 2
    client = Client(removed.root)
    os.kill(client.pid, signal.SIGKILL)
    eventually(lambda: client.pid is None)
    shutil.rmtree(removed.root)

    assert kept.mouse("daemons", "--prune").exit_code == 0

    assert server.databases() == of_the_kept


def test_a_file_that_the_project_keeps_for_its_tests_is_not_touched(project: Project) -> None:
    add_settings(library(project), "DATABASES['default']['TEST'] = {'NAME': 'kept.sqlite3'}")
    configure(project, "python manage.py test --keepdb")
    assert manage(project, "test", "--keepdb").returncode == 0  # which leaves it without shelves
    before = project.tree()

    assert counts(project.run("--all")) == (6, 0, 0)
    assert counts(project.run(MODELS)) == (3, 0, 0)

    assert project.tree() == before
    assert len(builds(project)) == 2


def test_a_server_that_is_down_is_an_environment_issue(project: Project, server: Server) -> None:
    library(project).environ |= server.variables | {"PGHOST": str(project.root)}
    [failure] = project.run("--all")["failures"]
    assert failure["classification"] == "environment_issue"
