"""`Files` follows a snapshot change by change, and must agree with comparing it whole."""

import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.engine.workspace.files import Files
from mouse.impact.source_cache import SourceCache
from mouse.model.sources import differences
from mouse.project.tree import Tree
from mouse.store.cache import Cache

SAVES = st.tuples(st.sampled_from("abc"), st.sampled_from(["1", "2", None]), st.integers(0, 20))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(SAVES, min_size=12, max_size=25))
def test_edits_since_any_earlier_snapshot(saves: list[tuple[str, str | None, int]]) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Cache(Path(folder))) as cache:
        root = Path(folder, "project")
        root.mkdir()
        files = Files(Tree(root, []), SourceCache(root, cache), {})
        snapshots = []
        for name, content, choice in saves:
            snapshots.append(dict(files.digests))
            if content:
                (root / name).write_text(content)
            else:
                (root / name).unlink(missing_ok=True)
            files.take_in(files.look([name]))
            for snapshot in (snapshots[0], snapshots[choice % len(snapshots)]):
                paths = [edit.path for edit in files.edits_since(snapshot)]
                assert paths == differences(snapshot, files.digests)
