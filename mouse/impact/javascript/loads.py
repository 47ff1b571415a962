"""Turns what the probe saw of each module into what a recording keeps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from mouse.impact.javascript.bodies import Body, bodies_of, compiled_outline, unused_places
from mouse.model.file_recording import FileLog, Load, Script
from mouse.project.digests import digest_of

Loads = dict[str, frozenset[Load]]  # by module


def loads_in(logs: Mapping[str, FileLog], read: Callable[[str], bytes | None]) -> dict[str, Loads]:
    """By test file. `read` gives the source that was run. Safe in a thread."""
    outline_of = cache(_outline)

    @cache
    def bodies(module: str) -> Body | None:
        content = read(module)
        return None if content is None else bodies_of(module, content)

    @cache
    def load_of(script: Script) -> Load:
        outline = script.code is not None and outline_of(script.compiler, script.code)
        module = bodies(script.module) if outline and script.unused else None
        return Load(outline or "", unused_places(module, script.unused) if module else frozenset())

    def by_module(scripts: Iterable[Script]) -> Loads:
        loads = defaultdict(set)
        for script in scripts:
            loads[script.module].add(load_of(script))
        return {module: frozenset(each) for module, each in loads.items()}

    return {file: by_module(log.scripts) for file, log in logs.items()}


def _outline(compiler: str, code: bytes) -> str | None:
    outline = compiled_outline(code)
    return None if outline is None else digest_of(b"\0".join([compiler.encode(), outline]))
