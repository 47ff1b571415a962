"""JavaScript and TypeScript, with the scripts of Vue and Svelte components."""

from collections.abc import Iterable
from pathlib import Path

from mouse.impact.javascript import functions, imports, manifests, names, syntax
from mouse.impact.javascript.resolver import JavaScriptResolver
from mouse.impact.language import Language, Resolver
from mouse.model.edits import Edit
from mouse.model.sources import Scan, Snapshot, Span


class JavaScript(Language):
    name = "javascript"
    suffixes = syntax.SUFFIXES
    runs_isolated = True

    def scan(self, path: str, content: bytes) -> Scan:
        if path.endswith(".min.js"):  # slow to parse, and common in projects of other languages
            return Scan(imports=[], imports_anything=True)
        return imports.scan(path, content)

    def resolver(self, root: Path, files: Snapshot) -> Resolver:
        return JavaScriptResolver(root, files)

    def spans(self, path: str, content: bytes) -> list[Span]:
        return functions.spans(path, content)

    def provides(self, path: str, files: Snapshot) -> Iterable[str]:
        return names.names_of(path)

    def compare(self, path: str, old: bytes, old_outline: str, new: bytes) -> Edit:
        return functions.compare(path, old, new)

    def is_manifest(self, path: str) -> bool:
        return manifests.is_manifest(path)

    def is_mock(self, path: str) -> bool:
        return names.MOCKS_FOLDER in path.split("/")

    def owner_of_snapshot(self, path: str) -> str | None:
        return names.owner_of_snapshot(path)
