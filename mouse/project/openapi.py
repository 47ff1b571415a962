"""Finds a project's OpenAPI 3 and Swagger 2 files, and reads their operations."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mouse.model.routes import METHODS, Operation
from mouse.model.sources import Snapshot

_MAX_BYTES = 5 * 1024 * 1024
_MAX_OPENED = 300
_HEAD_BYTES = 4096
_MAX_DEPTH = 200
_MAX_REFERENCES = 10
_SUFFIXES = (".yaml", ".yml", ".json", ".YAML", ".YML", ".JSON")
_NOT_ITS_OWN = re.compile(
    r"(^|/)(\.(?!well-known/)[^/]+|_*fixtures_*|testdata|vendor|third_party)/"
)
_NAMED_SO = re.compile(r"(^|[/._-])(openapi|swagger)([._-]?v?[\d.]+)?\.\w+$", re.IGNORECASE)
_SAYS_SO = re.compile(
    rb"""(^(\xef\xbb\xbf)?|[{,]\s*)["']?(openapi["']?\s*:\s*["']?3|swagger["']?\s*:\s*["']?2)""",
    re.MULTILINE,
)
_ORIGIN = re.compile(r"^([^/]*//)?[^/]*")


class Specifications:
    """Each version of a file is read once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: Snapshot = {}
        self._heads: dict[str, tuple[str, bool]] = {}
        self._documents: dict[str, tuple[str, Any]] = {}

    def read(self, files: Snapshot) -> tuple[list[Operation], list[str]]:
        """The operations, and a warning for each file that gives none or only some."""
        self._files = files
        operations: list[Operation] = []
        warnings = []
        for path in self._candidates():
            try:
                for operation in self._operations(path):
                    operations.append(operation)
            except ValueError as error:
                warnings.append(f"Routes are left out: {error}.")
        return operations, warnings

    def _candidates(self) -> list[str]:
        data = (path for path in self._files if path.endswith(_SUFFIXES))
        own = [path for path in data if not _NOT_ITS_OWN.search(path)]
        own.sort(key=lambda path: (not _NAMED_SO.search(path), path.count("/"), path))
        return [p for p in own[:_MAX_OPENED] if _NAMED_SO.search(p) or self._says_so(p)]

    def _says_so(self, path: str) -> bool:
        if self._heads.get(path, ("",))[0] != self._files[path]:
            head = b""
            with suppress(OSError), (self._root / path).open("rb") as file:
                head = file.read(_HEAD_BYTES)
            self._heads[path] = self._files[path], bool(_SAYS_SO.search(head))
        return self._heads[path][1]

    def _operations(self, path: str) -> Iterator[Operation]:
        document = _mapping(self._document(path))
        if not document.keys() & {"openapi", "swagger"}:
            return  # a tool's settings, say
        paths = self._followed(document.get("paths") or {}, path)
        if not isinstance(paths[0], dict):
            raise ValueError(f"`paths` in {path} is not a mapping")
        servers = document.get("servers")
        urls = [_mapping(each).get("url") for each in servers] if isinstance(servers, list) else []
        bases = tuple(
            _ORIGIN.sub("", url).rstrip("/")
            for url in (*urls, document.get("basePath"))
            if isinstance(url, str)
        )
        for route, item in paths[0].items():
            if route.startswith("/"):
                for method, operation in _mapping(self._followed(item, paths[1])[0]).items():
                    if method.lower() in METHODS:
                        name = _mapping(operation).get("operationId")
                        yield Operation(
                            method.lower(), route, name if isinstance(name, str) else "", bases
                        )

    def _followed(self, value: Any, path: str) -> tuple[Any, str]:
        """What a `$ref` names, and the file that holds it. Only the project's files are opened."""
        for _ in range(_MAX_REFERENCES):
            reference = _mapping(value).get("$ref")
            if not isinstance(reference, str):
                return value, path
            holder = path
            file, _hash, pointer = map(unquote, reference.partition("#"))
            if file:
                path = posixpath.normpath(posixpath.join(posixpath.dirname(path), file))
            value = self._document(path) if path in self._files else None
            for step in pointer.split("/")[1:]:
                value = _mapping(value).get(step.replace("~1", "/").replace("~0", "~"))
            if value is None:
                raise ValueError(f"{holder} refers to {reference[:200]}, which the project lacks")
        raise ValueError(f"a `$ref` in {path} leads back to itself")

    def _document(self, path: str) -> Any:
        if self._documents.get(path, ("",))[0] != self._files[path]:
            try:
                self._documents[path] = self._files[path], _parsed(self._root / path)
            except (OSError, ValueError, RecursionError) as error:
                why = error.strerror if isinstance(error, OSError) else str(error)
                self._documents[path] = (
                    self._files[path],
                    ValueError(f"{path} cannot be read ({why})"),
                )
        document = self._documents[path][1]
        if isinstance(document, ValueError):
            raise document.with_traceback(None)
        return document


def _parsed(file: Path) -> Any:
    if file.stat().st_size > _MAX_BYTES:
        raise ValueError("it is larger than 5 MiB")
    if file.suffix.lower() == ".json":
        return json.loads(file.read_bytes())
    import yaml

    # Every scalar stays a string, so no date or tag in an example can cause an error.
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    content, depth = file.read_bytes(), 0
    try:
        for event in yaml.parse(content, loader):  # loading would overflow the C stack
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise ValueError("it is nested too deeply")
        return yaml.load(content, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"bad YAML at line {mark.line + 1}" if mark else "bad YAML") from None


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
