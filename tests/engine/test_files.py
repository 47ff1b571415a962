"""`Files` follows the disk change by change, with scans in a thread beside quick reads."""

import asyncio
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.engine.workspace.files import Files
from mouse.impact.source_cache import SourceCache
from mouse.model.sources import differences
from mouse.project.tree import EVERYTHING, Tree
from mouse.store.cache import Cache

PATHS = ["a", "b", "folder/c", "folder/inner/d"]
SAVES = st.tuples(st.sampled_from(PATHS), st.sampled_from(["1", "2", None]), st.integers(0, 20))


class HeldTree(Tree):
    """A scan reads the disk, and then does not return until it is let go."""

    def __init__(self, root: Path) -> None:
        super().__init__(root, [])
        self.has_read, self.let_go = threading.Event(), threading.Event()

    def look(self, paths, known, **options):
        found = super().look(paths, known, **options)
        if options.get("stop"):
            self.has_read.set()
            assert self.let_go.wait(60)
        return found


@contextmanager
def empty_project() -> Iterator[tuple[Path, Files]]:
    with tempfile.TemporaryDirectory() as folder, closing(Cache(Path(folder))) as cache:
        root = Path(folder, "project")
        root.mkdir()
        yield root, Files(HeldTree(root), SourceCache(root, cache), {})


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.lists(SAVES, min_size=12, max_size=25))
def test_changes_since_any_earlier_moment(saves: list[tuple[str, str | None, int]]) -> None:
    with empty_project() as (root, files):
        moments = []
        for name, content, choice in saves:
            moments.append((dict(files.digests), files.track()))
            if content:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_text(content)
            else:
                (root / name).unlink(missing_ok=True)
            assert files.is_quick([name])
            files.take_in(asyncio.run(files.look([name])))
            assert files.digests == {p: s.digest for p, s in Tree(root, []).scan({}).items()}
            for snapshot, changes in (moments[0], moments[choice % len(moments)]):
                paths = [edit.path for edit in changes.edits()]
                assert paths == list(changes.kinds()) == differences(snapshot, files.digests)


def test_a_slow_scan_does_not_bring_back_content_that_a_save_has_replaced() -> None:
    async def scenario(root: Path, files: Files) -> None:
        (root / "a").write_text("read by the scan")
        (root / "b").write_text("only the scan sees this one")
        scan = asyncio.create_task(files.look(EVERYTHING))
        await asyncio.to_thread(files.tree.has_read.wait)
        (root / "a").write_text("saved later")
        assert files.take_in(await files.look(["a"])) == ["a"]
        files.tree.let_go.set()
        assert files.take_in(await scan) == ["b"]

    with empty_project() as (root, files):
        asyncio.run(scenario(root, files))


def test_what_needs_a_walk_or_a_long_read_is_not_quick() -> None:
    with empty_project() as (root, files):
        (root / "gone").mkdir()
        (root / "gone/a").touch()
        files.take_in(asyncio.run(files.look(["gone/a"])))
        (root / "gone").rename(root / "new")
        (root / "large").write_bytes(bytes(5 << 20))
        for path in (".", "gone", "new", "large", ".gitignore"):
            assert not files.is_quick([path]), path
        assert files.is_quick(["new/a", "missing"])
