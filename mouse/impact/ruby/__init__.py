"""Ruby: what its files require, and whether an edit stays within its file's own constants."""

from collections.abc import Iterable
from pathlib import Path

from mouse.impact.language import Graph, Language, Links, Resolver
from mouse.impact.ruby import requires, syntax
from mouse.impact.ruby.reach import reach_ruby
from mouse.model.edits import Depth, Edit
from mouse.model.jobs import Selection
from mouse.model.sources import Scan, Snapshot, Span
from mouse.model.suite_index import SuiteIndex


class _Resolver(Resolver):
    def links(self, path: str, scan: Scan) -> Links:
        names = [entry for entry in scan.imports if entry.startswith(requires.REQUIRES)]
        return Links(names, imports_anything=scan.imports_anything)


class Ruby(Language):
    name = "ruby"
    suffixes = (".rb",)

    def scan(self, path: str, content: bytes) -> Scan:
        return requires.scan(content)

    def resolver(self, root: Path, files: Snapshot) -> _Resolver:
        return _Resolver()

    def spans(self, path: str, content: bytes) -> list[Span]:
        return syntax.spans(content)

    def provides(self, path: str, files: Snapshot) -> Iterable[str]:
        return requires.names_of(path) if path.endswith(self.suffixes) else ()

    def reach(self, edits: list[Edit], graph: Graph, index: SuiteIndex) -> Selection:
        return reach_ruby(edits, graph, index)

    def compare(self, path: str, old: bytes, old_outline: str, new: bytes) -> Edit:
        """Even a comment can be code, as `frozen_string_literal` is, so no edit is mere layout."""
        before, after = requires.scan(old), requires.scan(new)
        is_contained = not (before.has_global_hooks or before.imports_anything) and all(
            requires.entries_of(before, kind) == requires.entries_of(after, kind)
            for kind in (requires.REQUIRES, requires.DEFINES, requires.OPENS)
        )
        return Edit(path=path, kind="modified", depth=Depth.CODE, is_contained=is_contained)
