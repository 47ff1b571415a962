"""JavaScript and TypeScript, with the scripts of Vue and Svelte components."""

from collections.abc import Iterable
from pathlib import Path

from mouse.impact.javascript import functions, imports, names, syntax
from mouse.impact.javascript.resolver import Resolver
from mouse.model.edits import Edit
from mouse.model.sources import Scan, Snapshot, Span


class JavaScript:
    name = "javascript"
    suffixes: tuple[str, ...] = syntax.SUFFIXES

    def scan(self, path: str, content: bytes) -> Scan:
        if path.endswith(".min.js"):  # slow to parse, and common in projects of other languages
            return Scan(imports=[], imports_anything=True)
        return imports.scan(path, content)

    def resolver(self, root: Path, files: Snapshot) -> Resolver:
        return Resolver(root, files)

    def outline(self, content: bytes) -> str:
        return ""

    def spans(self, path: str, content: bytes) -> list[Span]:
        return functions.spans(path, content)

    def provides(self, path: str, files: Snapshot) -> Iterable[str]:
        return names.names_of(path)

    def renames_others(self, path: str) -> bool:
        return False

    def compare(self, path: str, old: bytes, old_outline: str, new: bytes) -> Edit:
        return functions.compare(path, old, new)
