"""Seeded one-line slips in function bodies."""

import ast
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.edits import Edit, replaced

_Function = ast.FunctionDef | ast.AsyncFunctionDef

_OPPOSITE_COMPARISONS: dict[type[ast.cmpop], type[ast.cmpop]] = {
    ast.Eq: ast.NotEq,
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.Is: ast.IsNot,
    ast.In: ast.NotIn,
}
_OPPOSITE_COMPARISONS |= {after: before for before, after in _OPPOSITE_COMPARISONS.items()}
_OPPOSITE_OPERATORS: dict[type[ast.operator], type[ast.operator]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
}


@dataclass(frozen=True)
class _Mutation:
    kind: str
    node: ast.expr | ast.stmt
    replacement: ast.expr | ast.stmt


def body_edits(root: Path, files: Iterable[str], seed: int) -> Iterator[Edit]:
    """One edit for each function that has a line to edit, in a uniformly random order."""
    functions = [
        (file, function.name, mutations)
        for file in files
        for function in ast.walk(ast.parse((root / file).read_bytes()))
        if isinstance(function, _Function) and (mutations := _mutations_in(function))
    ]
    generator = random.Random(seed)
    generator.shuffle(functions)
    for file, name, mutations in functions:
        # The kind is drawn first, or the commonest syntax would crowd out the rest.
        kind = generator.choice(sorted({mutation.kind for mutation in mutations}))
        mutation = generator.choice([each for each in mutations if each.kind == kind])
        yield _edit(root, file, name, mutation)


def harmless_edit(root: Path, files: Sequence[str], generator: random.Random) -> Edit:
    """A new statement in a function's body that changes no result."""
    for file in generator.sample(files, len(files)):
        source = (root / file).read_bytes()
        statements = [
            statement
            for function in ast.walk(ast.parse(source))
            if isinstance(function, _Function)
            for statement in function.body
            if isinstance(statement, ast.Return | ast.Assert)
            and statement.lineno == statement.end_lineno
        ]
        if statements:
            chosen = generator.choice(statements)
            text = f"_ = {generator.randrange(10**6)}; {ast.unparse(chosen)}"
            line, content = replaced(source, chosen, text)
            return Edit(kind="harmless", description=f"{file}: {line}", contents={file: content})
    raise LookupError("no function has a line to edit")


def _mutations_in(function: _Function) -> list[_Mutation]:
    return [
        mutation
        for node in _own_nodes(function.body)
        for mutation in _mutations_of(node)
        if mutation.node.lineno == mutation.node.end_lineno
    ]


def _own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        # Nested functions are drawn in their own right. Before Python 3.12, positions inside
        # an f-string are unreliable.
        if not isinstance(node, _Function | ast.ClassDef | ast.JoinedStr):
            yield node
            yield from _own_nodes(ast.iter_child_nodes(node))


def _mutations_of(node: ast.AST) -> Iterator[_Mutation]:
    match node:
        case ast.Compare(left=left, ops=[operator], comparators=right):
            opposite = _OPPOSITE_COMPARISONS[type(operator)]()
            yield _Mutation("flip comparison", node, ast.Compare(left, [opposite], right))
        case ast.If(test=test) | ast.IfExp(test=test):
            yield _Mutation("negate condition", test, ast.UnaryOp(ast.Not(), test))
        case ast.BoolOp(op=connective, values=values):
            other = ast.Or() if isinstance(connective, ast.And) else ast.And()
            yield _Mutation("swap and/or", node, ast.BoolOp(other, values))
        case ast.BinOp(left=left, op=arithmetic) if type(arithmetic) in _OPPOSITE_OPERATORS:
            inverse = _OPPOSITE_OPERATORS[type(arithmetic)]()
            yield _Mutation("swap arithmetic", node, ast.BinOp(left, inverse, node.right))
        case ast.Constant(value=bool(truth)):
            yield _Mutation("change constant", node, ast.Constant(not truth))
        case ast.Constant(value=int(number)):
            yield _Mutation("change constant", node, ast.Constant(number + 1))
        case ast.Return(value=ast.expr() as value) if ast.unparse(value) != "None":
            yield _Mutation("return None", node, ast.Return(ast.Constant(None)))
        case ast.Expr(value=ast.Call()) | ast.AugAssign() | ast.Raise():
            yield _Mutation("drop statement", node, ast.Pass())
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            yield _Mutation("drop statement", node, ast.Pass())


def _edit(root: Path, file: str, function: str, mutation: _Mutation) -> Edit:
    node = mutation.node
    text = ast.unparse(mutation.replacement)
    if isinstance(mutation.replacement, ast.BoolOp | ast.BinOp):
        text = f"({text})"  # The new operator may bind differently.
    line, content = replaced((root / file).read_bytes(), node, text)
    return Edit(
        kind=mutation.kind,
        description=f"{file}:{node.lineno} in {function}: {line}",
        contents={file: content},
    )
