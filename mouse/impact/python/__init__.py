"""Python: its imports, and what an edit changed."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

from mouse.impact.language import Finder, Language, Links, Resolver
from mouse.impact.python import compare, imports, locations, outline
from mouse.model.edits import Depth, Edit
from mouse.model.impact import Impact
from mouse.model.recording import Recording
from mouse.model.sources import Scan, Snapshot, Span
from mouse.model.suite_index import SuiteIndex


class _Resolver(Resolver):
    """A scan holds names already, whatever else is in the project."""

    def links(self, path: str, scan: Scan) -> Links:
        return Links(scan.imports, imports_anything=scan.imports_anything)


class Python(Language):
    name = "python"
    suffixes = (".py",)
    names_modules_by_path = True

    def scan(self, path: str, content: bytes) -> Scan:
        return imports.scan(path, content)

    def resolver(self, root: Path, files: Snapshot) -> _Resolver:
        return _Resolver()

    def outline(self, content: bytes) -> str:
        return outline.dumps(outline.functions_in(content))

    def spans(self, path: str, content: bytes) -> list[Span]:
        return [Span(f.name, f.first, f.last) for f in outline.functions_in(content) or ()]

    def provides(self, path: str, files: Snapshot) -> Iterable[str]:
        return imports.names_of(path, files) if path.endswith(self.suffixes) else ()

    def renames_others(self, path: str) -> bool:
        return path.endswith("__init__.py")

    def compare(self, path: str, old: bytes, old_outline: str, new: bytes) -> Edit:
        try:
            return compare.compare(path, old, outline.loads(old_outline), new)
        except RecursionError:  # a generated expression of a thousand terms
            return Edit(path=path, kind="modified", depth=Depth.CODE)

    def impact(
        self,
        edits: list[Edit],
        recording: Recording,
        index: SuiteIndex,
        old_sources: Mapping[str, bytes | None],
        read: Callable[[str], bytes | None],
    ) -> Impact:
        from mouse.impact.python.changed_inputs import ChangedInputs

        return ChangedInputs(recording, index, old_sources, read).impact(edits)

    def is_hook(self, function: str) -> bool:
        return function.startswith("pytest_")

    def test_defined_by(self, path: str, function: str) -> str | None:
        is_test = function.rpartition(".")[2].startswith("test")
        return f"{path}::{function.replace('.', '::')}" if is_test else None

    def finder_of_tests(self, path: str, content: bytes) -> Finder:
        return partial(locations.find, locations.definitions_in(content))

    def files_of_module(self, name: str, paths: list[str], files: Snapshot) -> list[str]:
        return imports.files_of_module(name, paths, files)
