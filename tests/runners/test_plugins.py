"""The common plug-ins, all loaded in one project."""

import pytest

from tests.harness import Project, counts, failed_ids
from tests.runners.environments import MIDDLE, NEWEST
from tests.runners.support import (
    BODY_EDIT,
    CONSTANT_EDIT,
    REPORTS_ITS_PATH,
    SHOP,
    configure,
    failures,
    likely_after,
    paths_taken,
    plain_counts,
    use,
)

WITH_PLUGINS = """
    import asyncio, datetime, os, pytest
    from freezegun import freeze_time
    from hypothesis import given, settings, strategies
    from shop import price

    @pytest.mark.asyncio
    async def test_asyncio():
        await asyncio.sleep(0)
        assert price(1) == 2

    @settings(max_examples=5, deadline=None)
    @given(strategies.integers(1, 9))
    def test_hypothesis(number):
        assert price(number) == 2 * number

    def test_fake_files(fs):
        fs.create_file("/fake/file", contents="x")
        assert not os.path.exists(__file__)
        assert price(1) == 2

    @pytest.fixture
    def frozen():
        with freeze_time("2001-01-01"):
            yield

    def test_frozen(frozen):
        assert price(datetime.date.today().year) == 4002

    @pytest.mark.flaky(reruns=2)
    def test_retried():
        assert price(1) == 2
"""
DJANGO = {
    "settings.py": """
        INSTALLED_APPS = ["store"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
    """,
    "store/__init__.py": "",
    "store/models.py": """
        from django.db import models

        class Item(models.Model):
            cents = models.IntegerField()
    """,
    "test_store.py": """
        import pytest
        from shop import price
        from store.models import Item

        @pytest.mark.django_db
        @pytest.mark.parametrize("amount", [0, 1])
        def test_item(amount):
            Item.objects.create(cents=price(amount))
            assert Item.objects.get().cents == 2 * amount
    """,
}


# Together these two start a thread, which rules the late checkpoint out.
@pytest.mark.parametrize(
    ("environment", "without"),
    [(MIDDLE, "xdist"), pytest.param(NEWEST, "rerunfailures", marks=pytest.mark.thorough)],
)
def test_the_plugins_on_every_path(project: Project, environment: str, without: str) -> None:
    use(project, environment)
    del project.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    project.environ["MOUSE_RETRIES"] = "0"
    project.write(
        SHOP | DJANGO | {"test_plugins.py": WITH_PLUGINS, "conftest.py": REPORTS_ITS_PATH}
    )
    configure(project, "DJANGO_SETTINGS_MODULE = settings", f"addopts = -p no:{without}")
    before = project.tree().keys()
    assert counts(project.wait()) == (9, 0, 0)
    late, early = (likely_after(project, edit) for edit in (BODY_EDIT, CONSTANT_EDIT))
    cold = project.wait()
    assert (paths_taken(late), paths_taken(early)) == ({"late"}, {"early"})
    assert failed_ids(late) == failed_ids(early) == failed_ids(cold)
    assert "assert price(1) == 2" in failures(cold)["test_fake_files"]["stack_trace"]
    assert project.tree().keys() == before
    assert counts(late) == counts(early) == counts(cold) == plain_counts(project) == (2, 7, 0)
