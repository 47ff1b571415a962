"""Recording beside the common plug-ins, and on the oldest and newest Python."""

import pytest

from tests.harness import Project, counts
from tests.reuse.support import Recorded
from tests.runners.environments import MIDDLE, NEWEST, OLDEST
from tests.runners.support import BODY_EDIT, SHOP, configure, use
from tests.runners.test_plugins import DJANGO, WITH_PLUGINS

CACHED = """
    import functools
    from shop import price

    @functools.lru_cache(maxsize=4)
    def cheapest():
        return price(1)

    def test_fills_the_cache():
        assert cheapest()

    def test_reads_the_cache():
        assert cheapest() == 2

    def test_bystander():
        pass
"""


@pytest.mark.parametrize("environment", [MIDDLE, NEWEST])
def test_inputs_are_recorded_beside_the_plugins(project: Project, environment: str) -> None:
    use(project, environment)
    del project.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    configure(project, "DJANGO_SETTINGS_MODULE = settings", "addopts = -p no:xdist -p no:randomly")
    files = SHOP | DJANGO | {"test_plugins.py": WITH_PLUGINS, "test_cached.py": CACHED}
    recorded = Recorded(project, files)
    assert not any("not recorded" in warning for warning in recorded.first["warnings"])
    assert counts(recorded.first) == (12, 0, 0)

    recorded.save({"test_cached.py": ("price(1)", "price(2)")})
    assert recorded.affected()["fall_back"] is None
    run = recorded.run({})
    assert run.failed == {"test_cached.py::test_reads_the_cache"}
    assert "test_cached.py::test_bystander" not in run.executed
    assert counts(recorded.run({BODY_EDIT[0]: BODY_EDIT[1:]}).report) == (4, 8, 0)


def test_an_old_python_is_selected_by_imports(project: Project) -> None:
    use(project, OLDEST)
    recorded = Recorded(project, SHOP)
    assert any("3.11 or later" in warning for warning in recorded.first["warnings"])
    assert recorded.run({BODY_EDIT[0]: BODY_EDIT[1:]}).failed == {"test_shop.py::test_price"}
