"""The graph that is updated file by file equals one built afresh."""

import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mouse.impact.graph import ImportGraph, chain
from mouse.impact.source_cache import SourceCache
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

    def put(self, path: str, text: str | None) -> None:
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
            graph = ImportGraph(SourceCache(tree.root, cache))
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
