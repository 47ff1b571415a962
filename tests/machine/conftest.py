import pytest

from tests.harness import Project
from tests.machine.support import TINY


@pytest.fixture
def tiny(project: Project) -> Project:
    project.write(TINY)
    return project
