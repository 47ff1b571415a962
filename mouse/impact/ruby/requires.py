"""What a Ruby file requires, and the constants that it defines and mentions."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mouse.impact.nodes import parts, text
from mouse.impact.ruby.effects import TEST_CLASS, has_effects
from mouse.impact.ruby.syntax import NAMESPACES, field, own_name, parse, walk
from mouse.model.sources import Scan

if TYPE_CHECKING:
    from tree_sitter import Node

# The kinds of entry in a scan's `imports`.
REQUIRES, DEFINES, OPENS, MENTIONS = "ruby:", "defines:", "opens:", "mentions:"
REFLECTS = "reflects"  # it can come by a class without naming it
AUTOLOADS = "autoloads"

_LOADERS = ("require", "require_relative", "require_dependency", "load", "autoload")
_REFLECTION = re.compile(
    r"const_get|const_missing|constants|(safe_)?constantize|subclasses|descendants|ObjectSpace"
    r"|inherited|included|extended|prepended|(class_|module_|instance_)?eval|Marshal|unsafe_load"
    r"|ERB|Erubi|Tilt"
)
_AUTOLOADERS = re.compile(r"Zeitwerk|(::)?Rails::(Application|Engine)|ActiveSupport::Autoload")
_HERE = re.compile(r"__dir__|__FILE__|Dir\.pwd")
_PATH_METHODS = ("expand_path", "join", "dirname", "absolute_path", "realpath")
_JOINED = ("string", "interpolation", "parenthesized_statements")
_TEST = re.compile(rb"^\s*(def test_|(it|specify|test|scenario)\b)", re.M)


def scan(content: bytes) -> Scan:
    root = parse(content)
    entries: set[str] = set()
    is_computed = root.has_error  # a `require` may be lost in what did not parse
    for node in walk(root):
        entries.update(_names(node))
        if node.type == "call" and (argument := _loaded_by(node)):
            feature = _feature(argument)
            is_computed |= not feature
            entries.update([f"{REQUIRES}{feature}"] if feature else ())
    return Scan(
        imports=sorted(entries),
        imports_anything=is_computed,
        has_global_hooks=root.has_error or has_effects(root),
        test_count=len(_TEST.findall(content)),
    )


def entries_of(scan: Scan, kind: str) -> set[str]:
    return {entry.removeprefix(kind) for entry in scan.imports if entry.startswith(kind)}


def names_of(path: str) -> list[str]:
    """Any folder above it may be on the load path."""
    steps = path.removesuffix(".rb").split("/")
    return [REQUIRES + "/".join(steps[n:]) for n in range(len(steps))]


def defines_only_tests(scan: Scan) -> bool:
    return all(map(TEST_CLASS.fullmatch, entries_of(scan, DEFINES)))


def plain(name: str) -> str:
    """Libraries find `LineItem` from `:line_items`."""
    return name.replace("_", "").lower().rstrip("s")


def _names(node: "Node") -> Iterator[str]:
    kind = node.type
    if kind in ("constant", "simple_symbol", "identifier", "scope_resolution"):
        name = text(node).removeprefix(":")
        if _REFLECTION.fullmatch(name):
            yield REFLECTS
        if _AUTOLOADERS.fullmatch(text(node)):
            yield AUTOLOADS
        if kind in ("constant", "simple_symbol"):
            yield MENTIONS + plain(name)
    elif kind in ("string_content", "heredoc_content"):
        yield from (MENTIONS + plain(word) for word in re.findall(r"\b[A-Z]\w*", text(node)))
    elif kind in NAMESPACES:
        yield f"{OPENS}{kind} {field(node, 'name')}"
        if kind == "class" or not _is_mere_namespace(node):
            yield DEFINES + own_name(node)
    elif kind in ("assignment", "operator_assignment"):
        left = node.child_by_field_name("left")
        if left and left.type == "constant":
            yield DEFINES + text(left)


def _is_mere_namespace(module: "Node") -> bool:
    body = parts(module.child_by_field_name("body"))
    return bool(body) and all(
        each.type in NAMESPACES or (each.type == "assignment" and field(each, "left")[:1].isupper())
        for each in body
    )


def _loaded_by(call: "Node") -> "Node | None":
    name, receiver = field(call, "method"), field(call, "receiver")
    arguments = parts(call.child_by_field_name("arguments"))
    if name not in _LOADERS or not arguments:
        return None
    if name == "autoload":
        return arguments[-1]
    return arguments[0] if receiver in ("", "Kernel", "::Kernel") else None


def _feature(argument: "Node") -> str | None:
    """The end of its path, which is all that is certain of it."""
    path = _path(argument)
    if path is None:
        return None
    steps = posixpath.normpath(path).removesuffix(".rb").split("/")
    return "/".join(step for step in steps if step not in ("", ".", ".."))


def _path(node: "Node") -> str | None:
    """With nothing in place of the file's own folder; None if it is computed."""
    if _HERE.fullmatch(text(node)):
        return ""
    pieces, glue = parts(node), ""
    if node.type == "string_content":
        return text(node)
    if node.type == "call":
        if field(node, "receiver") != "File" or field(node, "method") not in _PATH_METHODS:
            return None
        pieces, glue = parts(node.child_by_field_name("arguments")), "/"
        if field(node, "method") == "dirname":
            return ""
        pieces = pieces if field(node, "method") == "join" else pieces[:1]
    elif node.type not in _JOINED and field(node, "operator") != "+":
        return None
    paths = list(map(_path, pieces))
    return None if None in paths else glue.join(filter(None, paths))
