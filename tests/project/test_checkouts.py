"""A nested checkout is not part of the project. A submodule is."""

import shutil

import pytest

from mouse.project.tree import Tree
from mouse.watch.portable import PortableSource
from tests.harness import Project, counts, failed_ids
from tests.project.support import commit, git, write
from tests.watch.support import Mirror, is_watched, until

TEST = "def test_sum():\n    assert 1 + 1 == 2\n"


def repository(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    commit(folder, files)
    return folder


@pytest.fixture
def root(tmp_path):
    return repository(tmp_path / "shop", {"a.py": "a", "pkg/b.py": "b"})


def add_submodule(root, source, path):
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(source), path)


def files_of(tree):
    return {path for path in tree.scan({}) if not path.endswith(("/", ".gitmodules"))}


def test_worktrees_and_clones_are_only_named(root):
    git(root, "worktree", "add", ".worktrees/a1")
    git(root, "clone", ".", "pkg/my clône")
    git(root, "add", ".")  # which makes links of both, and no submodules
    tree = Tree(root, [])
    assert set(tree.scan({})) == {"a.py", "pkg/b.py", ".worktrees/a1/", "pkg/my clône/"}
    assert tree.changes_among(["a.py", ".worktrees/a1", ".worktrees/a1/a.py"]) == ["a.py"]
    assert files_of(Tree(root / ".worktrees/a1", [])) == {"a.py", "pkg/b.py"}


def test_submodules_belong_at_any_depth_and_under_any_name(root, tmp_path):
    library = repository(tmp_path / "library", {"c.py": "c"})
    add_submodule(root, library, "pkg/my lib#é")
    add_submodule(root / "pkg/my lib#é", library, "inner")
    modules = root / ".gitmodules"
    modules.write_bytes(modules.read_bytes().replace(b"\n", b"\r\n"))
    tree = Tree(root / "pkg", [])
    assert files_of(tree) == {"b.py", "my lib#é/c.py", "my lib#é/inner/c.py"}
    assert not tree.checkouts.met


def test_a_clone_belongs_if_the_user_says_so(root, tmp_path):
    for name in ("named", "suite", "../linked", "other"):
        repository(root / name, {"src/c.py": "c"})
    (root / "linked").symlink_to("../linked")
    inside = {path.partition("/")[0] for path in files_of(Tree(root, ["!named"], ["suite/src"]))}
    assert inside == {"a.py", "pkg", "named", "suite", "linked"}
    assert "shop/a.py" in files_of(Tree(tmp_path, []))  # a plain folder of several checkouts


def test_a_folder_that_git_tracks_stays_after_an_init_there(root):
    git(root / "pkg", "init")
    write(root, {"pkg/new.py": ""})
    tree = Tree(root, [])
    assert set(tree.own(files_of(tree))) == {"a.py", "pkg/b.py", "pkg/new.py"}


def test_one_that_tests_use_is_tracked_whole_but_is_not_the_projects_own(root):
    git(root, "worktree", "add", "a1")
    tree = Tree(root, [])
    tree.include(["a1/a.py"])
    assert files_of(tree) == {"a.py", "pkg/b.py", "a1/a.py", "a1/pkg/b.py"}
    assert set(tree.own(files_of(tree))) == {"a.py", "pkg/b.py"}
    assert tree.changes_among(["a1"]) == ["a1"]


@pytest.mark.parametrize("options", [{}, {"make_source": PortableSource}], ids=["native", "other"])
def test_the_watcher_follows_checkouts_that_come_and_go(root, options):
    write(root, {"lib/deep/c.py": "c"})
    mirror = Mirror(root, **options)
    mirror.watcher.start()
    try:
        git(root, "worktree", "add", ".worktrees/a1")
        git(root / "lib", "init")
        until(lambda: {".worktrees/a1/", "lib/"} <= mirror.known.keys())
        mirror.sees("lib/deep/c.py", None)
        mirror.drain()
        write(root, {".worktrees/a1/a.py": "edited", "lib/deep/c.py": "edited"})
        assert mirror.drain() == set()
        assert options or not is_watched(root / ".worktrees/a1/pkg")

        mirror.saves(".gitmodules", '[submodule "lib"]\n\tpath = lib\n')
        mirror.sees("lib/deep/c.py", "edited")
        mirror.saves("lib/deep/c.py", "again")
        shutil.move(root / ".worktrees/a1/.git", root.parent)
        mirror.sees(".worktrees/a1/a.py", "edited")
    finally:
        mirror.watcher.stop()


def test_a_worktree_fails_the_project_only_if_its_own_command_would(project: Project):
    files = {"pyproject.toml": "[tool.pytest.ini_options]\n", "mouse.toml": "retries = 0\n"}
    root = repository(project.root, files | {"tests/test_sum.py": TEST})
    git(root, "worktree", "add", ".worktrees/a1")
    project.replace(".worktrees/a1/tests/test_sum.py", "== 2", "== 3")
    report = project.run("--all")
    assert (counts(report), len(report["suites"])) == ((1, 0, 0), 1)
    assert project.run()["suites"] == []

    git(root, "worktree", "add", "visible")  # pytest refuses a second module of that name
    for _ in range(2):
        assert failed_ids(project.run()) == {"visible/tests/test_sum.py"}


def test_a_clone_is_watched_for_a_command_that_may_use_it(project: Project):
    root = repository(project.root, {"Makefile": "test:\n\tgrep -q 1 lib/version\n"})
    repository(root / "lib", {"version": "1"})
    assert project.run("--all")["status"] == project.status()["status"] == "pass"
    project.write({"lib/version": "2"})
    assert project.status()["changed_files"] == ["lib/version"]
    assert project.run("--retries=0")["status"] == "fail"
