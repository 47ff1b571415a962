"""Makes a template an input of every test that renders it. Django reads it only for the first."""

from __future__ import annotations

from functools import wraps
from typing import Any

from ..observer import Observer
from ..patching import when_imported


def follow_templates(observer: Observer) -> None:
    def patch(module: Any) -> None:
        original = module.Loader.get_template
        known: dict[tuple[int, str], tuple[Any, list[str]]] = {}  # which keeps each loader alive

        @wraps(original)
        def get_template(loader: Any, template_name: Any, *args: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            key = id(loader), str(template_name)
            if key not in known:  # every place, since a new file in any may override it
                names = (str(each.name) for each in loader.get_template_sources(template_name))
                paths = (observer.places.in_project(n) for n in names if n.startswith("/"))
                known[key] = loader, list(filter(None, paths))
            for path in known[key][1]:
                observer.depends_on(path)
            return original(loader, template_name, *args, **options)

        module.Loader.get_template = get_template

    when_imported("django.template.loaders.cached", patch)
