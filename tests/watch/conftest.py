import pytest

from mouse.watch import watcher
from tests.project.support import write
from tests.watch.support import Mirror


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "shop", {"a.py": "a", "pkg/b.py": "b", ".gitignore": "out/"})
    return tmp_path / "shop"


@pytest.fixture
def watch(root, monkeypatch):
    monkeypatch.setattr(watcher, "POLL_INTERVAL_S", 0.05)
    mirrors = []

    def start(**options):
        mirrors.append(Mirror(root, **options))
        mirrors[-1].watcher.start()
        return mirrors[-1]

    yield start
    for mirror in mirrors:
        mirror.watcher.stop()
