"""Ways to change a project, each seen through events alone."""

import os
import shutil
import sys

import pytest

from mouse.watch.portable import PortableSource
from tests.project.support import write
from tests.watch.support import is_watched, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="asks inotify what it watches")

either_source = pytest.mark.parametrize(
    "options", [{}, {"make_source": PortableSource}], ids=["native", "portable"]
)


@either_source
def test_saves_by_rename_and_by_truncation(root, watch, options):
    mirror = watch(**options)
    (root / "a.py.tmp.12").write_text("renamed")
    os.replace(root / "a.py.tmp.12", root / "a.py")
    mirror.sees("a.py", "renamed")
    (root / "a.py").rename(root / "a.py~")
    mirror.saves("a.py", "vim")
    with (root / "a.py").open("w") as file:
        mirror.sees("a.py", "")
        file.write("late")
    mirror.sees("a.py", "late")
    assert mirror.drain() == {"a.py"}


@either_source
def test_reads_lock_links_and_ignored_files_are_no_changes(root, watch, options):
    mirror = watch(**options)
    mirror.tree.scan({})
    (root / ".#a.py").symlink_to("ada@host.1234")
    write(root, {"out/x.py": "", "pkg/__pycache__/b.pyc": "", ".a.py.swp": ""})
    assert mirror.drain() == set()


@either_source
def test_folders_made_renamed_and_moved_in_and_out(root, watch, options):
    mirror = watch(**options)
    write(root, {"x/y/z/é c.py": "c", "../far/sub/d.py": "d"})
    mirror.sees("x/y/z/é c.py", "c")
    (root / "../far").rename(root / "near")
    mirror.sees("near/sub/d.py", "d")
    mirror.saves("near/sub/d.py", "edited")
    (root / "near").rename(root / "renamed")
    mirror.sees("near/sub/d.py", None)
    mirror.sees("renamed/sub/d.py", "edited")
    mirror.saves("renamed/sub/d.py", "again")
    (root / "renamed").rename(root / "../far")
    mirror.sees("renamed/sub/d.py", None)
    assert not is_watched(root / "../far/sub")
    assert "." not in mirror.drain()


def test_a_folder_replaced_again_and_again_stays_watched(root, watch):
    mirror = watch()
    for turn in range(20):
        shutil.rmtree(root / "pkg")
        write(root, {"pkg/sub/b.py": str(turn)})
    mirror.drain()
    mirror.saves("pkg/sub/b.py", "last")


@either_source
def test_linked_sources(root, watch, options):
    write(root.parent, {"lib/one.py": "1", "lib/other.py": "", "shared/two.py": "2"})
    (root / "one.py").symlink_to("../lib/one.py")
    (root / "shared").symlink_to("../shared")
    (root / "alias").symlink_to("pkg")
    mirror = watch(**options)
    write(root.parent, {"lib/other.py": "x", "lib/new": "one", "shared/two.py": "two"})
    os.replace(root / "../lib/new", root / "../lib/one.py")
    mirror.saves("pkg/b.py", "both")
    for path, text in {"one.py": "one", "shared/two.py": "two", "alias/b.py": "both"}.items():
        mirror.sees(path, text)


def test_links_made_repointed_and_removed_later(root, watch):
    write(root.parent, {"v1/m.py": "1", "v2/m.py": "2"})
    mirror = watch()
    for version in "12":
        (root / "next").symlink_to(f"../v{version}")
        os.replace(root / "next", root / "lib")
        mirror.sees("lib/m.py", version)
        mirror.saves("lib/m.py", "edited")
    assert not is_watched(root / "../v1")
    (root / "lib").unlink()
    mirror.sees("lib/m.py", None)
    (root / "late.py").symlink_to("../v1/late.py")
    mirror.drain()
    mirror.saves("late.py", "the target came last")


def test_no_watches_on_environments_old_or_new(root, watch):
    write(root, {".venv/lib/a.py": "", "out/a.py": ""})
    mirror = watch()
    write(root, {"node_modules/x/a.js": "", "env/lib/a.py": "a"})
    mirror.sees("env/lib/a.py", "a")
    write(root, {"env/pyvenv.cfg": ""})
    mirror.sees("env/lib/a.py", None)
    folders = [".venv", ".venv/lib", "out", "node_modules", "node_modules/x", "env", "env/lib"]
    assert [folder for folder in [*folders, "pkg"] if is_watched(root / folder)] == ["pkg"]


def test_watches_follow_the_ignore_file(root, watch):
    write(root, {"out/a.py": "a"})
    mirror = watch()
    mirror.saves(".gitignore", "pkg/")
    until(lambda: is_watched(root / "out") and not is_watched(root / "pkg"))
    mirror.sees("pkg/b.py", None)
    mirror.saves("out/a.py", "edited")


def test_watches_follow_included_files(root, watch):
    write(root, {"out/deep/read.json": "1"})
    mirror = watch()
    mirror.tree.include(["out/deep/read.json"])
    mirror.watcher.refresh()
    mirror.sees("out/deep/read.json", "1")
    mirror.drain()
    write(root, {"out/deep/unread.json": ""})
    mirror.saves("out/deep/read.json", "2")
    assert mirror.drain() == {"out/deep/read.json"}
