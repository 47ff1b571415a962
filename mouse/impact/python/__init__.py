"""Python: its imports, and what an edit changed."""

from collections.abc import Iterable

from mouse.impact.python import compare, imports, outline
from mouse.model.edits import Edit
from mouse.model.sources import Scan, Snapshot, Span


class Python:
    name = "python"
    suffixes: tuple[str, ...] = (".py",)

    def scan(self, path: str, content: bytes) -> Scan:
        return imports.scan(path, content)

    def outline(self, content: bytes) -> str:
        return outline.dumps(outline.functions_in(content))

    def spans(self, content: bytes) -> list[Span]:
        return [Span(f.name, f.first, f.last) for f in outline.functions_in(content) or ()]

    def provides(self, path: str, files: Snapshot) -> Iterable[str]:
        return imports.names_of(path, files)

    def renames_others(self, path: str) -> bool:
        return path.endswith("__init__.py")

    def compare(self, path: str, old: bytes, old_outline: str, new: bytes) -> Edit:
        return compare.compare(path, old, outline.loads(old_outline), new)
