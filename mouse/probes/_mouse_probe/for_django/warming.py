"""Does once, before any fork, what Django would do for the first request in each."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module


def warm_up() -> None:
    for step in (_urls, _middleware, _templates):
        with suppress(Exception):  # the tests will meet it
            step()


def _urls() -> None:
    from django.urls import get_resolver

    resolver = get_resolver()
    _ = resolver.reverse_dict


def _middleware() -> None:
    """Imported but not made, since tests override the settings that it reads then."""
    from django.conf import settings

    classes = (*settings.MIDDLEWARE, *settings.AUTHENTICATION_BACKENDS, settings.MESSAGE_STORAGE)
    for name in classes:
        import_module(name.rpartition(".")[0])
    import_module(settings.SESSION_ENGINE)


def _templates() -> None:
    from django.template import engines

    for backend in engines.all():
        _ = backend.engine.template_context_processors, backend.engine.template_loaders
