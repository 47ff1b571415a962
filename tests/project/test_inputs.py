"""Changes that leave every file's content as it was, and changes that git hides."""

import threading

import pytest

from mouse.model.sources import differences
from mouse.project.digests import FileState, digest_of, stamp_of
from mouse.project.git import uncommitted_changes
from mouse.project.stat_scan import stat_scan
from mouse.project.tree import Tree
from tests.project.support import commit, git, write


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "shop").mkdir()
    git(root, "init")
    commit(root, {"a.py": "a", "b.py": "a", "pkg/c.py": "c", ".gitignore": "lib/\n.env*\n*.log"})
    return root


def changes(tree, change, named):
    """By a scan, which a look at the named path must agree with."""
    before = tree.scan({})
    change()
    looked, after = before | tree.look([named], before), tree.scan(before)
    old, new = ({path: state.digest for path, state in each.items()} for each in (before, after))
    assert {path: state.digest for path, state in looked.items() if state} == new
    return differences(old, new)


def test_modes_and_link_targets_are_changes(root):
    tree, link = Tree(root, []), root / "link.py"
    assert changes(tree, lambda: (root / "a.py").chmod(0o444), "a.py") == ["a.py"]
    assert changes(tree, lambda: (root / "a.py").chmod(0o755), "a.py") == ["a.py"]
    (root / "b.py").chmod(0o755)
    link.symlink_to("a.py")
    assert changes(tree, lambda: (link.unlink(), link.symlink_to("b.py")), "link.py") == ["link.py"]


def test_a_digest_from_before_modes_counted_is_not_trusted(root):
    (root / "a.py").chmod(0o755)
    stored = FileState(digest_of(b"a"), stamp_of((root / "a.py").stat()))
    assert Tree(root, []).scan({"a.py": stored})["a.py"].digest != stored.digest


def test_an_empty_folder_is_a_change_only_by_itself(root):
    tree, file = Tree(root, []), root / "new/d.py"
    assert changes(tree, file.parent.mkdir, "new") == ["new/"]
    assert changes(tree, file.touch, "new/d.py") == ["new/d.py"]
    assert changes(tree, file.unlink, "new/d.py") == ["new/d.py"]
    assert changes(tree, file.parent.rmdir, "new") == ["new/"]


def test_a_listing_covers_ignored_names_and_not_their_content(root):
    tree = Tree(root, [])
    tree.include(["lib/", "lib/*", "*"])
    assert changes(tree, (root / "lib").mkdir, "lib") == ["*", "lib/"]
    assert changes(tree, (root / "lib/x").touch, "lib/x") == ["lib/*"]
    assert changes(tree, lambda: write(root, {"lib/x": "1"}), "lib/x") == []
    assert changes(tree, (root / "lib/__pycache__").mkdir, "lib/*") == []


def test_ignored_files_that_git_tracks_or_runners_load(root):
    tree = Tree(root, ["pkg/.env"])
    write(root, dict.fromkeys(["pkg/lib/t.py", "pkg/lib/u.py", "lib/.env", "pkg/.env"], ""))
    assert changes(tree, lambda: git(root, "add", "-f", "pkg/lib/t.py"), ".") == ["pkg/lib/t.py"]
    assert changes(tree, (root / ".env.local").touch, ".env.local") == [".env.local"]
    assert tree.tracked(["lib/.env", "pkg/.env"]) == set()
    assert "pkg/lib/t.py" not in Tree(root, ["lib"]).scan({})


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_git_cannot_hide_a_change(root, flag):
    git(root, "update-index", flag, "a.py", "b.py")
    write(root, {"a.py": "edited"})
    assert uncommitted_changes(root) == {"a.py": "modified"}


def test_nor_can_a_submodule(root, tmp_path):
    git(tmp_path, "clone", "shop", "library")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "../library", "sub")
    git(root, "config", "-f", ".gitmodules", "submodule.sub.ignore", "dirty")
    commit(root, {})
    assert uncommitted_changes(root) == {}
    write(root, {"sub/a.py": "edited"})
    assert uncommitted_changes(root) == {"sub/a.py": "modified"}


def test_the_stat_scan_has_ignored_files_but_no_environments_or_caches(root):
    left_out = ["env/pyvenv.cfg", "node_modules/a.js", ".turbo/a", ".matrix/a", "big/a", "bus"]
    write(root, dict.fromkeys([*left_out, "lib/x"], ""))
    tree = Tree(root, ["big"], barred=lambda: frozenset({str(root / "bus")}))
    kept = {"a.py", "b.py", "pkg", "pkg/c.py", ".gitignore", "lib", "lib/x"}
    assert stat_scan(tree, threading.Event()).keys() == kept
