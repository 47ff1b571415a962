"""Cargo's configuration files, as far as they say how tests are started."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from mouse.runners.cargo.manifests import table_in

_TOKEN = re.compile(r'\w+(?:\s*=\s*"[^"]*")?|[()]')
_OPERATORS: dict[str, Callable[[list[bool]], bool]] = {
    "cfg": all,
    "all": all,
    "any": any,
    "not": lambda operands: not any(operands),
}
_DEEPEST_INCLUDE = 8


class Config:
    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self._folder, self._variables = folder, variables
        home = Path(variables.get("CARGO_HOME") or f"{variables.get('HOME', '')}/.cargo")
        places = dict.fromkeys([*(each / ".cargo" for each in (folder, *folder.parents)), home])
        self.files: list[Path] = []  # all that cargo looks for
        self._layers: list[tuple[Path, dict[str, Any]]] = []  # the first one wins
        for place in places:
            older, newer = place / "config", place / "config.toml"
            self.files += older, newer
            self._load(older if older.is_file() else newer, 0)

    def words(self, *key: str) -> list[str]:
        """A setting that is a list or a string of words."""
        return self._find(*key)[1]

    def runner(self, target: str, cfg: Callable[[], Collection[str]]) -> list[str]:
        """What cargo would start the target's programs with."""
        base, words = self._find("target", target, "runner")
        for key in self._conditions():
            if (
                not words
                and (found := self._find("target", key, "runner"))[1]
                and holds(key, cfg())
            ):
                base, words = found
        return [_program(words[0], base), *words[1:]] if words else []

    def rustdoc(self) -> str:
        if given := self._variables.get("RUSTDOC") or self._variables.get("CARGO_BUILD_RUSTDOC"):
            return _program(given, self._folder)
        for file, table in self._layers:
            if isinstance(named := _within(table, "build", "rustdoc"), str):
                return _program(named, file.parent.parent)
        return "rustdoc"

    def _load(self, file: Path, depth: int) -> None:
        table = table_in(file)
        self._layers.append((file, table))
        included = table.get("include") if depth < _DEEPEST_INCLUDE else None
        for each in reversed(included) if isinstance(included, list) else ():
            name = each.get("path") if isinstance(each, dict) else each
            self.files.append(path := Path(os.path.normpath(file.parent / str(name))))
            self._load(path, depth + 1)

    def _find(self, *key: str) -> tuple[Path, list[str]]:
        """Its words, and the folder that a relative path in them starts from."""
        if given := self._variables.get(variable_for(*key)):
            return self._folder, given.split()
        for file, table in self._layers:
            if isinstance(value := _within(table, *key), str | list):
                words = value.split() if isinstance(value, str) else [*map(str, value)]
                return file.parent.parent, words
        return self._folder, []

    def _conditions(self) -> Iterator[str]:
        for _, table in self._layers:
            if isinstance(targets := table.get("target"), dict):
                yield from (key for key in targets if key.startswith("cfg("))


def variable_for(*key: str) -> str:
    return re.sub(r"[-.]", "_", "_".join(("CARGO", *key))).upper()


def holds(condition: str, cfg: Collection[str]) -> bool:
    """Whether a `cfg(...)` is true of a target, given the lines of `rustc --print cfg`."""
    tokens = _TOKEN.findall(condition)
    calls: list[tuple[str, list[bool]]] = [("cfg", [])]
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if following == "(":
            calls.append((token, []))
        elif token == ")" and len(calls) > 1:
            operator, operands = calls.pop()
            calls[-1][1].append(_OPERATORS.get(operator, all)(operands))
        elif token != "(":
            calls[-1][1].append(token == "true" or re.sub(r"\s*=\s*", "=", token, count=1) in cfg)
    return all(calls[0][1])


def _within(table: object, *key: str) -> object:
    for name in key:
        table = table.get(name) if isinstance(table, dict) else None
    return table


def _program(name: str, base: Path) -> str:
    return str(base / name) if "/" in name else name
