"""Looks into any object without running its code."""

from __future__ import annotations

import functools
import types
import weakref
from collections import deque
from gc import get_referents
from typing import Any, Callable, NamedTuple

SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, range, type(...)})
LRU_CACHE: Any = type(functools.lru_cache(None)(len))
CODE = "__code__"

_OPAQUE_TYPES = (
    types.ModuleType, types.CodeType, types.FrameType, types.TracebackType,
    types.GetSetDescriptorType, types.MemberDescriptorType, types.WrapperDescriptorType,
    types.MethodDescriptorType, types.BuiltinFunctionType, types.GenericAlias, weakref.ref,
)  # fmt: skip
# Their objects belong to the runner or the interpreter, or are watched in another way.
_OPAQUE_PACKAGES = frozenset({
    "_pytest", "pluggy", "_mouse_probe", "_frozen_importlib", "_frozen_importlib_external",
    "_abc", "_io", "asyncio", "hypothesis", "logging", "re", "sqlite3", "threading",
    "typing",
})  # fmt: skip
# What changes in their objects is filled in on demand, by whichever test comes first.
_OPAQUE_MODULES = ("django.db.models.options", "django.template.engine", "django.urls.resolvers")
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8
_namespace_of = type.__dict__["__dict__"].__get__
_mro_of = type.__dict__["__mro__"].__get__
_flags_of = type.__dict__["__flags__"].__get__


class Contents(NamedTuple):
    keys: list[Any] | None  # None for a sequence
    values: list[Any]
    holders: list[Any]  # their referents change when the values do


Reader = Callable[[Any], Contents]
_readers: dict[type, Reader | None] = dict.fromkeys(SCALARS)


def reader_for(kind: type) -> Reader | None:
    """None if objects of this type are not looked into."""
    try:
        return _readers[kind]
    except KeyError:
        reader = _readers[kind] = _choose_reader(kind)
        return reader
    except TypeError:  # its metaclass compares classes, and cannot hash them
        return None


def class_namespace(kind: type) -> dict[str, Any]:
    namespace: dict[str, Any] = get_referents(_namespace_of(kind))[0]
    return namespace


def module_of(kind: type) -> str:
    name = type.__dict__["__module__"].__get__(kind)
    return name if type(name) is str else ""


def name_of(kind: type) -> str:
    return f"{module_of(kind)}.{type.__dict__['__qualname__'].__get__(kind)}"


def is_written_in_python(kind: type) -> bool:
    return bool(_flags_of(kind) & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE)


def read_dict(target: dict[Any, Any]) -> Contents:
    copy = list(dict.items(target))  # in one step, since another thread may be at work
    return Contents([key for key, _ in copy], [value for _, value in copy], [target])


def _choose_reader(kind: type) -> Reader | None:
    mro = _mro_of(kind)
    package = module_of(kind).partition(".")[0]
    is_a_mark = module_of(kind).startswith("_pytest.mark")  # it holds a test's parameters
    if issubclass(kind, (type, *_OPAQUE_TYPES)) or (package in _OPAQUE_PACKAGES and not is_a_mark):
        return None
    if module_of(kind) in _OPAQUE_MODULES:
        return None
    if kind is types.FunctionType:
        return _read_function
    if kind is LRU_CACHE:
        return _read_lru_cache
    native = next(base for base in mro if not is_written_in_python(base))
    items: Reader | None = None
    if issubclass(kind, dict):
        items = read_dict
    elif issubclass(kind, (set, frozenset)):
        items = _read_set
    elif issubclass(kind, (list, tuple, deque)):
        items = functools.partial(_read_sequence, native.__iter__)
    elif native is not object and native not in SCALARS:
        items = _read_native
    if items and native is kind:
        return items
    namespaces = [_namespace_of(base) for base in mro if base is not native]
    attributes = next((each["__dict__"] for each in namespaces if "__dict__" in each), None)
    slots = [
        value
        for each in namespaces
        for value in each.values()
        if type(value) is types.MemberDescriptorType
    ]
    has_dict = type(attributes) is types.GetSetDescriptorType
    return functools.partial(_read_instance, items, attributes if has_dict else None, slots)


def _read_set(target: Any) -> Contents:
    native: Any = set if issubclass(type(target), set) else frozenset
    members = list(native.__iter__(target))
    return Contents(members, members, [target])


def _read_sequence(iterate: Any, target: Any) -> Contents:
    return Contents(None, list(iterate(target)), [target])


def _read_native(target: Any) -> Contents:
    values = get_referents(target)
    return Contents(list(range(len(values))), values, [target])


def _read_instance(
    items: Reader | None, attributes: Any, slots: list[Any], target: Any
) -> Contents:
    keys: list[Any] = []
    values: list[Any] = []
    holders = [target]
    if attributes:
        own = attributes.__get__(target)
        keys, values, _ = read_dict(own)  # type: ignore[assignment]
        holders.append(own)
    for slot in slots:
        try:
            values.append(slot.__get__(target))
            keys.append(slot.__name__)
        except AttributeError:
            pass
    if items:
        inner = items(target)
        if not keys:
            return Contents(inner.keys, inner.values, holders)
        keys += range(len(inner.values)) if inner.keys is None else inner.keys
        values += inner.values
    return Contents(keys, values, holders)


def _read_function(target: Any) -> Contents:
    own, cells = target.__dict__, target.__closure__ or ()
    keys: list[Any] = [CODE, "__defaults__", "__kwdefaults__", *own, *range(len(cells))]
    values = [target.__code__, target.__defaults__, target.__kwdefaults__, *own.values()]
    values += ((get_referents(cell) or [None])[0] for cell in cells)
    return Contents(keys, values, [target, own, *cells])


def _read_lru_cache(target: Any) -> Contents:
    """Its type comes first, then any links of a bounded cache, then the cache and the function."""
    referents = get_referents(target)
    function = target.__dict__.get("__wrapped__")
    end = max((at for at, each in enumerate(referents) if each is function), default=0) - 1
    cache = referents[end] if end > 0 and type(referents[end]) is dict else {}
    keys, results, _ = read_dict(cache)
    if keys and end > 1:
        links, stride = referents[1:end], (end - 1) // len(keys)
        keys, results = links[::stride], links[1::stride]
    return Contents(["__wrapped__", *(keys or ())], [function, *results], [target, cache])
