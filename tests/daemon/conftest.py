import pytest

from tests.daemon.support import SHOP
from tests.harness import Project


@pytest.fixture
def shop(project: Project) -> Project:
    project.write(SHOP)
    return project
