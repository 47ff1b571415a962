import os

import pytest

from mouse.model.errors import MouseError
from mouse.project.git import changes_since, content_at, uncommitted_changes
from tests.project.support import commit, git, write


@pytest.fixture
def root(tmp_path):
    """A project below the top of its repository."""
    git(tmp_path, "init", "-b", "main")
    commit(tmp_path / "shop", {"a.py": "a", "b.py": "b", "c.py": "c", ".gitignore": "*.log"})
    return tmp_path / "shop"


def test_uncommitted_changes_of_every_kind(root):
    git(root, "mv", "a.py", "moved.py")
    write(root, {"b.py": "B", "new/é b.py": "", "x.log": "", "../outside.py": "", "brief.py": ""})
    git(root, "add", "brief.py")
    (root / "brief.py").unlink()
    (root / "c.py").unlink()
    assert uncommitted_changes(root) == {
        "a.py": "deleted",
        "moved.py": "added",
        "b.py": "modified",
        "c.py": "deleted",
        "new/é b.py": "added",
    }


def test_a_repository_with_no_commit(tmp_path):
    git(tmp_path, "init")
    write(tmp_path, {"a.py": "", "b.py": ""})
    git(tmp_path, "add", "a.py")
    assert uncommitted_changes(tmp_path) == {"a.py": "added", "b.py": "added"}
    assert content_at(tmp_path, "a.py", None) is None


def test_since_the_merge_base(root):
    git(root, "branch", "trunk")
    commit(root, {"a.py": "A", "b.py": "B", "d.py": "d", "../outside.py": ""})
    git(root, "switch", "trunk")
    commit(root, {"a.py": "theirs", "c.py": "theirs"})
    git(root, "switch", "main")
    write(root, {"b.py": "b", "d.py": "D", "e.py": ""})
    assert changes_since(root, "trunk") == {"a.py": "modified", "d.py": "added", "e.py": "added"}
    assert [content_at(root, "a.py", ref) for ref in ("trunk", None)] == [b"a", b"A"]
    assert content_at(root, "d.py", "trunk") is None


def test_the_index_is_not_written(root):
    os.utime(root / "a.py", (1, 1))
    index = root.parent / ".git/index"
    before = index.read_bytes()
    assert uncommitted_changes(root) == changes_since(root, "HEAD") == {}
    assert index.read_bytes() == before


@pytest.mark.parametrize("ref", ["nowhere", "--all", "", "a\0"])
def test_an_unknown_ref(root, ref):
    with pytest.raises(MouseError, match="no commit"):
        changes_since(root, ref)


def test_outside_git(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    for ask in (
        lambda: uncommitted_changes(tmp_path),
        lambda: changes_since(tmp_path, "main"),
        lambda: content_at(tmp_path, "a.py", None),
    ):
        with pytest.raises(MouseError, match="git cannot tell"):
            ask()
