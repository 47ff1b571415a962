"""Describes what Django builds a test database from, in the same words in every process."""

from __future__ import annotations

import enum
import os
import sys
import weakref
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cache
from importlib.util import find_spec
from pathlib import PurePath
from types import FunctionType, MethodType
from typing import Any

from ..places import Places
from .stored import digest

_PLAIN = (str, bytes, int, float, Decimal, PurePath, enum.Enum, type(None))
_NOT_IN_THE_DATABASE = ("choices", "error_messages", "help_text", "validators", "verbose_name")
_DEEPEST = 12


def is_own(file: str, places: Places) -> bool:
    """Also outside the project, as an editable package is."""
    return file.startswith("/") and file.endswith(".py") and not places.is_installed(file)


def content(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return digest(file.read())
    except OSError as error:
        return type(error).__name__


def basis(connection: Any) -> object:
    """The interpreter, its packages, the apps and the database's settings."""
    from django.apps import apps
    from django.db.models import signals

    folders = [each for each in sys.path if each.endswith("-packages") and os.path.isdir(each)]
    packages = [sorted(name for name in os.listdir(each) if "-" in name) for each in folders]
    own = {key: value for key, value in connection.settings_dict.items() if key != "PASSWORD"}
    own["TEST"] = {**own["TEST"], "NAME": None}  # pytest-django adds each worker's name
    receivers = [
        each[1] for s in (signals.pre_migrate, signals.post_migrate) for each in s.receivers
    ]
    receivers = [each() if isinstance(each, weakref.ref) else each for each in receivers]
    return (
        sys.version,
        packages,
        _plain([own, list(apps.app_configs), list(filter(None, receivers))]),
    )


def migrations(places: Places) -> tuple[dict[str, str], list[str]]:
    """The digests of the project's migrations, and the folders that have or could have some."""
    from django.apps import apps
    from django.db.migrations.loader import MigrationLoader

    files, folders = {}, []
    for app in apps.get_app_configs():
        name = MigrationLoader.migrations_module(app.label)[0]
        try:
            spec = find_spec(name) if name else None
        except (ImportError, ValueError):
            spec = None  # `migrate` will say what is wrong
        if name and not spec and is_own(package := f"{app.path}/migrations/__init__.py", places):
            files[package] = content(package)
        for folder in (spec and spec.submodule_search_locations) or ():
            if not places.is_installed(f"{folder}/"):
                folders.append(folder)
                paths = (f"{folder}/{each}" for each in sorted(os.listdir(folder)))
                files.update({path: content(path) for path in paths if path.endswith(".py")})
    return files, folders


def models() -> list[tuple[str, tuple[str, str]]]:
    """Each one's label, digest and file."""
    from django.apps import apps

    return [(each._meta.label, _model(each)) for each in apps.get_models(include_auto_created=True)]


def settings(names: Iterable[str]) -> dict[str, str]:
    from django.conf import settings

    # From behind the proxy, which warns of deprecated names.
    return {name: digest(_plain(getattr(settings._wrapped, name, KeyError))) for name in names}


def variables(names: Iterable[str], environment: Mapping[bytes, bytes]) -> dict[str, str]:
    return {name: digest(environment.get(os.fsencode(name))) for name in names}


@cache
def _model(model: Any) -> tuple[str, str]:
    meta = model._meta
    fields = [_field(field) for field in (*meta.local_fields, *meta.local_many_to_many)]
    options = [meta.original_attrs, meta.db_table, meta.verbose_name_raw, meta.swapped]
    file = getattr(sys.modules.get(model.__module__), "__file__", None)
    return digest(_plain([fields, options, model.__bases__])), file or ""


def _field(field: Any) -> object:
    try:
        name, kind, args, options = field.deconstruct()
    except Exception:  # only `makemigrations` needs it to work
        return field.name, type(field)
    return name, kind, args, {k: v for k, v in options.items() if k not in _NOT_IN_THE_DATABASE}


def _plain(value: Any, depth: int = 0) -> object:
    """Of any other object only the type, since its text may hold an address or the time."""
    kind = type(value)
    if issubclass(kind, _PLAIN):
        return repr(value)
    if issubclass(kind, (type, FunctionType, MethodType)):
        return f"{value.__module__}.{value.__qualname__}"
    if depth < _DEEPEST:
        if issubclass(kind, Mapping):
            return sorted(ascii(_plain(each, depth + 1)) for each in value.items())
        if issubclass(kind, (set, frozenset)):
            return sorted(ascii(_plain(each, depth + 1)) for each in value)
        if issubclass(kind, (list, tuple)):
            return [_plain(each, depth + 1) for each in value]
        if hasattr(kind, "deconstruct"):
            try:
                return _plain(value.deconstruct(), depth + 1)
            except Exception:
                pass
    return kind.__qualname__
