from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from blackboard.location import state_dir
from mouse.model.sources import is_file
from mouse.project.ignore import is_tools_own
from mouse.project.tree import Tree
from tests.project.support import commit, git, write

FILES = [f"{d}{name}" for d in ("", "a/", "a/b/", "a/b/a/", "b/") for name in ("x.py", "y.log")]

segments = st.sampled_from(["a", "b", "*", "**", "*.log", "x.py", "[ab]", "?"])
patterns = st.builds(
    lambda sign, anchor, parts, end: sign + anchor + "/".join(parts) + end,
    st.sampled_from(["", "!"]),
    st.sampled_from(["", "/"]),
    st.lists(segments, min_size=1, max_size=3),
    st.sampled_from(["", "/", " "]),
)
ignore_files = st.lists(patterns, max_size=4).map("\n".join)


def listed(root, ignore=()):
    return set(filter(is_file, Tree(root, ignore).scan({})))


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    git(root, "init")
    write(root, dict.fromkeys(FILES, ""))
    return root, Tree(root, [])


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(ignore_files, ignore_files, ignore_files)
@example("", "*\n!*/\n!*.py", "")
@example("", "*.log\n!a", "")
@example("", "a/\n!a/x.py", "!x.py")
@example("", "\ufeff*.log\r\n\r\n# note\r\nb/\r\n[\r\n\\", "")
def test_one_tree_keeps_agreeing_with_git(repository, exclude, top, nested):
    root, tree = repository
    write(root, {".git/info/exclude": exclude, ".gitignore": top, "a/.gitignore": nested})
    expected = set(git(root, "ls-files", "--others", "--exclude-standard").split())
    assert set(filter(is_file, tree.scan({}))) == expected
    assert set(filter(tree.tracks, FILES)) == expected & set(FILES)


def test_ignore_files_above_the_project(tmp_path):
    git(tmp_path, "init")
    write(tmp_path, {".gitignore": "/apps/shop/out", "apps/.gitignore": "*.log"})
    write(tmp_path / "apps/shop", {"a.py": "", "a.log": "", "out/b.py": ""})
    assert listed(tmp_path / "apps/shop") == {"a.py"}
    write(tmp_path, {".gitignore": "*"})
    assert listed(tmp_path / "apps/shop") == {"a.py", "a.log", "out/b.py"}


def test_a_linked_work_tree_shares_the_exclude_file(tmp_path):
    git(tmp_path, "init", "main")
    commit(tmp_path / "main", {"a.py": ""})
    git(tmp_path / "main", "worktree", "add", "../linked")
    write(tmp_path, {"main/.git/info/exclude": "*.log", "linked/a.log": ""})
    assert listed(tmp_path / "linked") == {"a.py"}


def test_the_setting_outranks_git_but_not_the_settings_files(tmp_path):
    write(tmp_path, dict.fromkeys(["made/a.py", "docs/a.md", ".env.test", "mouse.toml"], ""))
    write(tmp_path, {".gitignore": ".*\nmade/"})
    kept = listed(tmp_path, ["docs", "!made/", "*.toml"])
    assert kept == {"made/a.py", ".env.test", "mouse.toml"}


def test_clutter_is_always_out(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    write(state_dir(tmp_path), {"board.db": ""})
    clutter = [
        *("env/pyvenv.cfg", "env/a.py", "conda/conda-meta/history", "conda/a.py"),
        *("web/node_modules/a.js", "__pycache__/a.pyc", ".ruff_cache/a", "a.egg-info/PKG-INFO"),
        *("a.py~", ".a.py.swp", "4913", ".#a.py", "#a.py#", "sedX1b2Qz", ".coverage"),
        *("a.py.tmp.1234", "a.py.tmp.1234.1767000000", "a.py___jb_tmp___"),
    ]
    sources = {"a.py", "sediments", "venv/__init__.py", ".coveragerc", "a.tmp.py"}
    write(tmp_path, dict.fromkeys([*clutter, *sources], ""))
    assert listed(tmp_path) == sources == Tree(tmp_path, []).tracked([*clutter, *sources])


def test_included_files_come_in_alone(tmp_path):
    never = ["env/lib/a.json", "node_modules/a.json", ".git/HEAD", "__pycache__/a.pyc"]
    write(
        tmp_path, dict.fromkeys(["out/x/read.json", "out/x/b.json", "env/pyvenv.cfg", *never], "")
    )
    tree = Tree(tmp_path, ["out", "env"])
    tree.include(["out/x/read.json", *never])
    assert set(tree.scan({})) == {"out/x/read.json"}
    assert tree.tracked(["out/x/read.json", "out/x/b.json", *never]) == {"out/x/read.json"}


def test_the_cache_of_a_rails_application_is_left_out(tmp_path: Path) -> None:
    (tmp_path / "site/config").mkdir(parents=True)
    (tmp_path / "site/config/application.rb").touch()

    folders = ("site/tmp/cache", "site/lib/cache", "other/tmp/cache")

    assert [is_tools_own(f"{tmp_path}/{each}", True) for each in folders] == [True, False, False]
