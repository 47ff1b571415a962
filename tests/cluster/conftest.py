from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.cluster.support import Cluster
from tests.harness import Project


@pytest.fixture
def cluster(project: Project, tmp_path: Path) -> Iterator[Cluster]:
    """With no worker yet. The project's tests can note where they ran in the file LOG."""
    with Cluster(tmp_path / "cluster", project.environ) as cluster:
        (tmp_path / "log").touch()
        project.environ |= {"MOUSE_CLUSTER": cluster.address, "LOG": str(tmp_path / "log")}
        yield cluster
