"""The graph that is updated file by file equals one built afresh."""

import asyncio
import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mouse.impact.chains import chain
from mouse.impact.graph import ImportGraph
from mouse.impact.source_cache import MAX_INLINE_BYTES, SourceCache
from mouse.model.edits import Depth
from mouse.project.digests import digest_of
from mouse.store.cache import Cache

PATHS = [
    "a.py",
    "b.py",
    "a.json",
    "p/__init__.py",
    "p/a.py",
    "p/q/__init__.py",
    "p/q/b.py",
    "src/p/b.py",
]
STATEMENTS = [
    "import a",
    "import b",
    "import p.q.b",
    "from p import a, b",
    "from p import *",
    "from q import b",
    "from . import a",
    "from ..a import x",
    "patch('p.a.x')",
    "__import__(name)",
    "def half(",
]
Step = tuple[str, str | None, int]  # a file, its text, and how far an abandoned update then gets
texts = st.lists(st.sampled_from(STATEMENTS), max_size=3).map("\n".join)
steps = st.tuples(st.sampled_from(PATHS), st.none() | texts, st.sampled_from([0, 1, 99, 99]))


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.digests: dict[str, str] = {}
        self._touched: list[str] = []

    def touched(self) -> list[str]:
        paths, self._touched = self._touched, []
        return paths

    def put(self, path: str, text: str | None) -> None:
        self._touched.append(path)
        file = self.root / path
        if text is None:
            file.unlink(missing_ok=True)
            self.digests.pop(path, None)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
            self.digests[path] = digest_of(text.encode())


def edges(graph: ImportGraph, tree: Tree) -> object:
    graph.update(tree.digests)
    found = {}
    for path in PATHS:
        routes = graph.dependents([path], widen=True)
        assert all(chain(routes, file)[-1] == path for file in routes)
        found[path] = set(routes), set(graph.dependents([path])), set(graph.dependencies([path]))
    return found, graph.scans


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(steps, min_size=4, max_size=20))
@example(
    [
        ("b.py", "import a", 99),
        ("p/a.py", "", 99),
        ("a.py", "", 0),
        ("p/__init__.py", "", 1),
        ("p/__init__.py", None, 0),
    ]
)
def test_updates_equal_a_fresh_build(history: list[Step]) -> None:
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as state:
        tree = Tree(Path(root))
        with closing(Cache(Path(state))) as cache, closing(Cache(tree.root)) as empty:
            graph = ImportGraph(SourceCache(tree.root, cache), tree.touched)
            for path, text, progress in history:
                tree.put(path, text)
                list(islice(graph.updating(tree.digests), progress))
            afresh = edges(ImportGraph(SourceCache(tree.root, empty)), tree)
            assert edges(graph, tree) == afresh
            assert edges(ImportGraph(SourceCache(tree.root, cache)), tree) == afresh


@pytest.mark.parametrize(
    "text",
    [
        "import p.a as x",
        "from . import a",
        "from p import *",
        "\ufefffrom p import (\r\n    a,\r\n)\r\n",
        "class C:\n\tdef f(self):\n\t\twith x:\n\t\t\tfrom .a import y\n",
        "try:\n    pass\nexcept* E:\n    import p.a\n",
        "match x:\n    case 1:\n        import p.a\n",
        "from p import \\\r\n    a\r\ndef half(",
        "APP = 'p.a:app'",
    ],
)
def test_each_way_to_import_is_an_edge(tmp_path: Path, text: str) -> None:
    tree = Tree(tmp_path)
    for path, content in {
        "src/p/__init__.py": "",
        "src/p/a.py": "",
        "src/p/b.py": text,
        "c.py": "",
    }.items():
        tree.put(path, content)
    with closing(Cache(tmp_path)) as cache:
        graph = ImportGraph(SourceCache(tmp_path, cache))
        graph.update(tree.digests)
    assert set(graph.dependents(["src/p/a.py"])) == {"src/p/a.py", "src/p/b.py"}


PADDING = "#" * MAX_INLINE_BYTES + "\n"


def test_a_background_update_follows_saves_and_outlives_a_cancelled_one(tmp_path: Path) -> None:
    tree = Tree(tmp_path)
    for path, text in {"a.py": PADDING + "import b", "b.py": "", "c.py": "import a"}.items():
        tree.put(path, text)

    async def update(graph: ImportGraph) -> None:
        updates = [asyncio.create_task(graph.update_in_background(tree.digests)) for _ in range(3)]
        await asyncio.sleep(0)
        assert "a.py" not in graph.scans
        updates.pop(0).cancel()
        tree.put("a.py", PADDING + "import d")
        tree.put("d.py", "")
        await asyncio.gather(*updates)

    with closing(Cache(tmp_path)) as cache:
        graph = ImportGraph(SourceCache(tmp_path, cache), tree.touched)
        asyncio.run(update(graph))
    assert list(graph.dependents(["d.py"])) == ["d.py", "a.py", "c.py"]
    assert list(graph.dependents(["b.py"])) == ["b.py"]


def test_a_save_that_is_undone_unseen_is_scanned_again(tmp_path: Path) -> None:
    tree = Tree(tmp_path)
    tree.put("a.py", "import b")
    tree.put("b.py", "")
    with closing(Cache(tmp_path)) as cache:
        graph = ImportGraph(SourceCache(tmp_path, cache), tree.touched)
        for text in ("", "import b"):
            (tmp_path / "a.py").write_text(text)
            graph.update(tree.digests)
    assert "a.py" in graph.dependents(["b.py"])


@pytest.mark.parametrize("padding", ["", PADDING], ids=["small", "large"])
def test_only_a_large_file_is_compared_while_other_tasks_run(tmp_path: Path, padding: str) -> None:
    tree = Tree(tmp_path)
    tree.put("a.py", padding + "def f():\n    return 1\n")
    old = dict(tree.digests)

    async def lets_others_run(sources: SourceCache) -> bool:
        started: list[bool] = []
        asyncio.get_running_loop().call_soon(started.append, True)
        await sources.compare_ahead(old, tree.digests, ["a.py"])
        return bool(started)

    with closing(Cache(tmp_path)) as cache:
        sources = SourceCache(tmp_path, cache)
        sources.keep("a.py")
        tree.put("a.py", padding + "def f():\n    return 2\n")
        assert asyncio.run(lets_others_run(sources)) == bool(padding)
        (tmp_path / "a.py").unlink()  # so that the answer can only be the one worked out ahead
        [edit] = sources.edits(old, tree.digests, ["a.py"])
    assert (edit.depth, edit.functions) == (Depth.BODIES, ("f",))
