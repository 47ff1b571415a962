import os
import shutil
import time

import pytest

from mouse.model.errors import MouseError
from mouse.project import tree as tree_module
from mouse.project.tree import FileState, Tree, digest_of
from tests.project.support import write


@pytest.fixture
def tree(tmp_path):
    write(tmp_path / "shop", {"a.py": "a", "pkg/b.py": "b", "pkg/sub/c.py": "c", "pkg2/d.py": "d"})
    return Tree(tmp_path / "shop", [])


def digests(states):
    return {path: state and state.digest for path, state in states.items()}


def trusted_scan(tree):
    while any(state.stamp.endswith("?") for state in tree.scan({}).values()):
        time.sleep(0.01)
    return tree.scan({})


def test_scan_trusts_a_stamp_and_look_does_not(tree):
    known = trusted_scan(tree)
    known["a.py"] = FileState("planted", known["a.py"].stamp)
    assert tree.scan(known) == known
    assert digests(tree.look(["a.py"], known)) == {"a.py": digest_of(b"a")}


def test_an_edit_that_keeps_size_and_time_is_seen(tree):
    known = trusted_scan(tree)
    before = (tree.root / "a.py").stat()
    write(tree.root, {"a.py": "z"})
    os.utime(tree.root / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tree.scan(known)["a.py"].digest == digest_of(b"z")


def test_a_stamp_taken_just_after_a_write_is_never_trusted(tree, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: (tree.root / "a.py").stat().st_ctime_ns)
        stamp = tree.scan({})["a.py"].stamp
    assert tree.scan({"a.py": FileState("stale", stamp)})["a.py"].digest == digest_of(b"a")


def test_gone_and_untracked_files_are_none(tree):
    write(tree.root, {"a.py~": "", "../outside.py": ""})
    paths = ["gone.py", "a.py~", "../outside.py"]
    assert tree.look(paths, tree.scan({})) == dict.fromkeys(paths)


def test_a_folder_stands_for_what_is_and_was_in_it(tree):
    known = tree.scan({})
    (tree.root / "pkg").rename(tree.root / "new")
    assert digests(tree.look(["pkg", "new"], known)) == {
        "pkg/b.py": None,
        "pkg/sub/c.py": None,
        "new/b.py": digest_of(b"b"),
        "new/sub/c.py": digest_of(b"c"),
    }


def test_files_and_folders_trade_places(tree):
    known = tree.scan({})
    shutil.rmtree(tree.root / "pkg2")
    (tree.root / "a.py").unlink()
    write(tree.root, {"pkg2": "", "a.py/x": ""})
    assert digests(tree.look(["pkg2", "a.py"], known)) == {
        "pkg2/d.py": None,
        "a.py": None,
        "pkg2": digest_of(b""),
        "a.py/x": digest_of(b""),
    }


def test_a_changed_ignore_file_leads_to_the_whole_tree(tree):
    known = tree.scan({})
    write(tree.root, {"pkg/.gitignore": "sub"})
    states = tree.look(["pkg/.gitignore"], known)
    assert states["pkg/sub/c.py"] is None and states["a.py"]
    assert set(tree.look(["pkg/.gitignore"], tree.scan({}))) == {"pkg/.gitignore"}


def test_links_are_followed_without_looping(tree):
    write(tree.root.parent, {"shared/e.py": "e"})
    links = {"shared": "../shared", "e.py": "shared/e.py", "up": "..", "pkg/self": "."}
    links |= {"pkg/to2": "../pkg2", "pkg2/to1": "../pkg", "knot": "knot", "dangling": "gone"}
    before = set(tree.scan({}))
    for link, target in links.items():
        (tree.root / link).symlink_to(target)
    added = set(tree.scan({})) - before
    files = {"shared/e.py", "e.py", "pkg/to2/d.py", "pkg2/to1/b.py", "pkg2/to1/sub/c.py"}
    assert added == files | {"shared/", "pkg/to2/", "pkg2/to1/"}
    assert not tree.tracks("pkg/self/b.py")


def test_odd_entries_do_no_harm(tree):
    before = set(tree.scan({}))
    os.mkfifo(tree.root / "pipe")
    os.mkfifo(tree.root / ".gitignore")
    name, content = os.fsdecode(b"caf\xe9\n.bin"), b"0123456789" * 100_000
    (tree.root / name).write_bytes(content)
    states = tree.scan({})
    assert set(states) - before == {name}
    assert states[name].digest == digest_of(content)
    assert tree.look(["pipe"], states) == {"pipe": None}


def test_too_many_files_are_refused(tree, monkeypatch):
    monkeypatch.setattr(tree_module, "MAX_FILES", 3)
    with pytest.raises(MouseError, match="more than 3 files"):
        tree.scan({})
