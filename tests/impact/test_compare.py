"""`compare` parses as little as it can, and must still agree with parsing both files whole."""

import ast
import warnings
from collections.abc import Iterator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.impact.python import Python, syntax
from mouse.model.edits import Depth, Edit

Definition = ast.FunctionDef | ast.AsyncFunctionDef

BLOCKS = [
    "LIMIT = 'é'",
    "def plain(a=1):\n    b = 1\n\n    # why\n    return b",
    "def short(): return 1",
    "@first\n# between\n@second(1)\nasync def decorated():\n    'Doc 1.'\n    return 1",
    "@(\n    wrapped\n)\ndef odd():\n    return 1",
    "@overload\ndef twice(a: int): ...\n@overload\ndef twice(a: str): ...\ndef twice(a):\n    return 1",
    "def text():\n    x = '''\ndef inside():\n    # 1\n'''\n    return x + \\\n'1'",
    "def outer():\n    def inner():\n        return 1\n    return inner",
    "class A(B):\n    size = 1\n    def one(self):\n        return 1\n    def two(self):\n        return 1",
    "class Out:\n    class In:\n        def deep(s):\n            return 1\n    def near(s): return 1",
    "if a:\n    def f():\n        f(1)\nelif b:\n    def f():\n        f(2)\nelse:\n    def f(): pass",
    "try:\n    def g():\n        return 1\nexcept E:\n    def g():\n        return 2\nfinally:\n    x = 1",
    "match a:\n    case 1:\n        def h():\n            return 1",
    "\f\ndef paged():\n    x = 1\n\f\n    return x",
    "\fdef fed():\n    return 1",
]
LINES = [
    "",
    "# note",
    "\f",
    "x = 2",
    "return 2",
    "'doc'",
    "@new",
    "def new(): pass",
    "else:",
    "(",
    "'''",
    "\\",
]
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "latin-1": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "wrong cookie": lambda text: f"# coding: latin-1\n{text}".encode(),
    "unterminated": lambda text: text.rstrip("\n").encode(),
}


def compared(old: bytes, new: bytes) -> Edit:
    return Python().compare("m.py", old, Python().outline(old), new)


def parsed(source: bytes | str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError:
        return None


def outermost(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Definition]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Definition):
            yield prefix + child.name, child
        else:
            yield from outermost(
                child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            )


def true_depth(old: bytes, new: bytes) -> Depth:
    before, after = parsed(old), parsed(new)
    if not (before and after):
        return Depth.CODE
    if ast.dump(before) == ast.dump(after):
        return Depth.LAYOUT
    for _, function in [*outermost(before), *outermost(after)]:
        function.body = function.body[: ast.get_docstring(function) is not None]
    return Depth.BODIES if ast.dump(before) == ast.dump(after) else Depth.CODE


def check_patch(edit: Edit, old: bytes, new: bytes) -> None:
    """Each function is either replaced by its true self, or moved to its true line."""
    assert edit.patch
    swapped = {body.old_line: body for body in edit.patch.bodies}
    changed = []
    for (name, was), (_, now) in zip(
        outermost(ast.parse(old)), outermost(ast.parse(new)), strict=True
    ):
        if ast.dump(was) != ast.dump(now):
            changed.append(name)
        first = min(node.lineno for node in [was, *was.decorator_list])
        if first in swapped:
            ((alone_name, was),) = outermost(ast.parse(swapped[first].new_source))
            assert alone_name == name
        else:
            ast.increment_lineno(was, [by for line, by in edit.patch.moves if line <= first][-1])
        assert ast.dump(was, include_attributes=True) == ast.dump(now, include_attributes=True)
    assert sorted(edit.functions) == sorted(changed)


@st.composite
def versions(draw: st.DrawFn) -> tuple[bytes, bytes]:
    old = "\n".join(draw(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=3))) + "\n"
    lines = old.split("\n")
    for _ in range(draw(st.sampled_from([1, 1, 2]))):
        at = draw(st.integers(0, len(lines) - 1))
        line = lines[at]
        indent = line[: len(line) - len(line.lstrip(" "))]
        added = st.builds(
            str.__add__, st.sampled_from([indent, indent, "", " " * 4]), st.sampled_from(LINES)
        )
        retyped = [
            line.replace("1", "2"),
            f"{line}  # note",
            f"    {line}",
            line.removeprefix("    "),
        ]
        lines[at : at + 1] = draw(
            st.sampled_from([[], *([text] for text in retyped)])
            | added.map(lambda new, line=line: [line, new])
        )
    forms = st.sampled_from(list(SAVED_AS))
    form = draw(forms)
    new_form = draw(forms) if draw(st.integers(0, 4)) == 4 else form
    return SAVED_AS[form](old), SAVED_AS[new_form]("\n".join(lines))


@settings(derandomize=True, database=None, deadline=None, max_examples=600)
@given(versions(), st.booleans())
def test_it_agrees_with_the_whole_syntax_trees(pair: tuple[bytes, bytes], backwards: bool) -> None:
    old, new = reversed(pair) if backwards else pair
    edit, truth = compared(old, new), true_depth(old, new)
    # A decorator in brackets or a stray backslash blurs where a function ends: more may run.
    if edit.depth is Depth.CODE and any(b"@(" in text or b"\\" in text for text in pair):
        return
    assert edit.depth is truth
    if truth is not Depth.CODE:
        check_patch(edit, old, new)


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize(
    ("old", "new", "depth", "functions", "users"),
    [
        ("* LIMIT", "*  LIMIT  # scaled", Depth.LAYOUT, (), ()),
        ("* LIMIT", "+ LIMIT", Depth.BODIES, ("Cart.total",), ()),
        ("n=1", "n=2", Depth.CODE, ("Cart.total",), ()),
        ("LIMIT = 1", "LIMIT = 2", Depth.CODE, (), ("Cart.total",)),
        ("* LIMIT", "* (LIMIT", Depth.CODE, (), ()),
    ],
)
def test_it_names_what_changed(
    form: str, old: str, new: str, depth: Depth, functions: tuple[str, ...], users: tuple[str, ...]
) -> None:
    text = "LIMIT = 1\nclass Cart:\n    def total(self, n=1):\n        return n * LIMIT\ndef e(): 'é'\n"
    edit = compared(SAVED_AS[form](text), SAVED_AS[form](text.replace(old, new)))
    assert (edit.depth, edit.functions, edit.users) == (depth, functions, users)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def test_a_large_file_is_parsed_in_pieces_to_the_same_tree(newline: str) -> None:
    string = 'TEXT = """\n' + f"def {'x' * 500}():\n" * 100 + '"""\n'
    decorated = f"@mark({'é' * 500!r})\ndef f():\n    return 1\n" * 100
    text = f"# coding: latin-1\n{string}{decorated}{string}"
    source = text.replace("\n", newline).encode("latin-1")
    pieced, whole = syntax.parse(source), ast.parse(source)
    assert pieced
    assert ast.dump(pieced, include_attributes=True) == ast.dump(whole, include_attributes=True)
    assert syntax.parse(source + b"def half(") is None
