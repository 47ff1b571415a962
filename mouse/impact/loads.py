"""Turns what the probe saw of each module into what a recording keeps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from mouse.impact.bodies import Body, unused_places
from mouse.impact.languages import language_of
from mouse.model.file_recording import FileLog, Load, Script
from mouse.project.digests import digest_of

Loads = dict[str, frozenset[Load]]  # by module


def loads_in(logs: Mapping[str, FileLog], read: Callable[[str], bytes | None]) -> dict[str, Loads]:
    """By test file. `read` gives the source that was run. Safe in a thread."""
    outline_of = cache(_outline)

    @cache
    def bodies(module: str) -> Body | None:
        content, language = read(module), language_of(module)
        return language.bodies(module, content) if content and language else None

    @cache
    def load_of(script: Script) -> Load:
        outline = outline_of(script.module, script.compiler, script.code)
        module = bodies(script.module) if outline and script.unused else None
        return Load(outline, unused_places(module, script.unused) if module else frozenset())

    def by_module(scripts: Iterable[Script]) -> Loads:
        loads = defaultdict(set)
        for script in scripts:
            loads[script.module].add(load_of(script))
        return {module: frozenset(each) for module, each in loads.items()}

    return {file: by_module(log.scripts) for file, log in logs.items()}


def _outline(module: str, compiler: str, code: bytes | None) -> str:
    """Empty if it is not known."""
    language = language_of(module)
    outline = language.compiled_outline(code) if language and code else None
    return "" if outline is None else digest_of(b"\0".join([compiler.encode(), outline]))
