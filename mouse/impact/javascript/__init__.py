"""JavaScript and TypeScript, with the scripts of Vue and Svelte components."""

from collections.abc import Iterable
from pathlib import Path

from mouse.impact.bodies import Body, BodyEdit
from mouse.impact.javascript import bodies, functions, imports, manifests, names, syntax
from mouse.impact.javascript.resolver import JavaScriptResolver
from mouse.impact.javascript.titles import Titles
from mouse.impact.language import Definition, Finder, Language, Resolver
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

    def bodies(self, path: str, content: bytes) -> Body | None:
        return bodies.bodies_of(path, content)

    def body_edit(self, path: str, old: bytes, new: bytes) -> BodyEdit:
        return bodies.body_edit(path, old, new)

    def compiled_outline(self, code: bytes) -> bytes | None:
        return bodies.compiled_outline(code)

    def is_manifest(self, path: str) -> bool:
        return manifests.is_manifest(path)

    def is_mock(self, path: str) -> bool:
        return names.MOCKS_FOLDER in path.split("/")

    def finder_of_tests(self, path: str, content: bytes) -> Finder:
        titles = Titles(path, content)

        def find(title: list[str]) -> Definition | None:
            found = titles.find(title)
            return found and Definition(found.line, found.is_a_group, found.is_literal)

        return find

    def owner_of_snapshot(self, path: str) -> str | None:
        return names.owner_of_snapshot(path)
