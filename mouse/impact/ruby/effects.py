"""Whether loading a Ruby file does more than define constants and tests of its own.

Only what is known to be harmless is let through: any other call may register something.
"""

import re
from typing import TYPE_CHECKING, Literal

from mouse.impact.nodes import parts, text
from mouse.impact.ruby.syntax import METHODS, NAMESPACES, field, own_name

if TYPE_CHECKING:
    from tree_sitter import Node

Scope = Literal["top", "class", "tests"]

TEST_CLASS = re.compile(r"\w+(Tests?|Spec)|Test(?!Case)[A-Z]\w*")
_LOADING = re.compile(r"require(_relative)?|load|autoload|__dir__|__FILE__")
_DECLARING = re.compile(
    r"attr(_reader|_writer|_accessor)?|private(_constant|_class_method)?|protected|public|include"
    r"|extend|prepend|module_function|alias_method|def_delegators?|undef_method|ruby2_keywords"
)
_PURE = re.compile(
    r"freeze|each(_pair|_with_index)?|map|times|to_[a-z]+|inspect|join|split|keys|values|merge"
    r"|invert|(up|down)case|size|length|first|last|zip|dup|expand_path|dirname|\w+\?"
)
_PLAIN_CLASSES = re.compile(r"(::)?(Struct|Data|Class|Set|Hash|Array|Mutex|Regexp|Object|String)")
_GROUPS = re.compile(r"x?(describe|context|feature|example_group)")
_RUN_LATER = re.compile(
    r"x?(it|specify|example|scenario)|its|test|should|skip|pending|let!?|subject!?|before|after"
    r"|around|setup|teardown|define_method|lambda|proc"
)
# These change which tests of other files run.
_FOCUS = re.compile(r":?focus(ed)?|f(it|describe|context|specify|example|scenario)")
_STATEMENTS = ("program", "body_statement", "block_body", "then", "else", "begin")


def has_effects(root: "Node") -> bool:
    waiting: list[tuple[Node, Scope]] = [(root, "top")]
    while waiting:
        node, scope = waiting.pop()
        if _is_effect(node, scope):
            return True
        if node.type not in (*METHODS, "lambda"):
            waiting += _inside(node, scope)
    return False


def _inside(node: "Node", scope: Scope) -> list[tuple["Node", Scope]]:
    children = parts(node)
    if node.type in NAMESPACES:
        scope = "tests" if TEST_CLASS.fullmatch(own_name(node)) else "class"
    elif node.type == "call" and (block := node.child_by_field_name("block")):
        name, receiver = field(node, "method"), field(node, "receiver")
        outside = [(child, scope) for child in children if child != block]
        if _GROUPS.fullmatch(name):
            return [*outside, (block, "tests")]
        if _RUN_LATER.fullmatch(name) or receiver == "Hash":
            return outside
        if _PLAIN_CLASSES.fullmatch(receiver):
            return [*outside, (block, "class")]
    return [(child, scope) for child in children]


def _is_effect(node: "Node", scope: Scope) -> bool:
    match node.type:
        case "method" | "alias" | "undef":
            return scope == "top"
        case "singleton_method":
            return field(node, "object") != "self" or scope == "top"
        case "singleton_class":
            return field(node, "value") != "self" or scope == "top"
        case "assignment" | "operator_assignment":
            left = node.child_by_field_name("left")
            return not left or left.type not in ("identifier", "constant", "instance_variable")
        case "binary":
            return field(node, "operator") == "<<"
        case "simple_symbol" | "hash_key_symbol":
            return bool(_FOCUS.fullmatch(text(node)))
        case "identifier" if node.parent and node.parent.type in _STATEMENTS:
            return not _is_harmless(text(node), "", scope)
        case "call":
            return not _is_harmless(field(node, "method"), field(node, "receiver"), scope)
    return node.type in ("subshell", "begin_block", "end_block")


def _is_harmless(name: str, receiver: str, scope: Scope) -> bool:
    if _GROUPS.fullmatch(name) and receiver in ("", "RSpec", "::RSpec"):
        return True
    if receiver:
        is_plain = name in ("new", "define") and _PLAIN_CLASSES.fullmatch(receiver)
        return bool(is_plain or _PURE.fullmatch(name))
    if scope == "tests":
        return not _FOCUS.fullmatch(name)
    is_declaring = scope == "class" and (_DECLARING.fullmatch(name) or name == "define_method")
    return bool(is_declaring or _LOADING.fullmatch(name) or name in ("lambda", "proc"))
