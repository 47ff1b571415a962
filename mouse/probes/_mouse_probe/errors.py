"""Describes an exception cheaply: pytest's own rendering costs tens of milliseconds each."""

from __future__ import annotations

import linecache
from dis import opmap
from types import TracebackType
from typing import Any

from .places import Places

MAX_TEXT = 64 * 1024
_MAX_FRAMES = 40
_MAX_CAUSES = 8
_MOCKING_LIBRARIES = ("/unittest/mock.py", "/mock/", "/responses/", "/requests_mock/", "/respx/")


def clip(text: str, limit: int = MAX_TEXT) -> str:
    if len(text) <= limit:
        return text
    keep = limit // 2 - 32
    return f"{text[:keep]}\n[{len(text) - 2 * keep} characters left out]\n{text[-keep:]}"


def describe(error: BaseException, file: str, places: Places) -> dict[str, Any]:
    """The fields of an ErrorInfo; `line` is where it passed through `file`, if it did."""
    chain = _chain(error)
    frames = _frames(error, places)
    lines = [line for path, line, _ in frames if path == file]
    own = [f"{path}:{line}" for path, line, _ in frames if not path.startswith(("/", "<"))]
    if isinstance(error, SyntaxError) and error.filename:
        path = places.in_project(error.filename)
        own += [f"{path}:{error.lineno}"] if path else []
        lines += [error.lineno or 1] if path == file else []
    return {
        "message": clip(_headline(error)),
        "stack_trace": clip("\n\nwhich led to:\n\n".join(_render(e, places) for e in chain[::-1])),
        "line": lines[-1] if lines else None,
        "frames": own,
        "causes": [_cause(link, places) for link in chain],
    }


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while len(chain) < _MAX_CAUSES:
        last = chain[-1]
        earlier = last.__cause__ or (None if last.__suppress_context__ else last.__context__)
        if earlier is None and type(last).__name__.endswith("ExceptionGroup"):
            earlier = last.exceptions[0]  # type: ignore[attr-defined]
        if earlier is None or any(earlier is link for link in chain):
            break
        chain.append(earlier)
    return chain


def _text(error: BaseException) -> str:
    try:
        return clip(str(error), MAX_TEXT - 1024)  # before it is copied, with room for its type
    except Exception:
        return "<unprintable>"


def _headline(error: BaseException) -> str:
    text = _text(error)
    if isinstance(error, AssertionError) and text.startswith("assert "):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _entries(error: BaseException) -> list[TracebackType]:
    entries = []
    entry = error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries


def _frames(error: BaseException, places: Places) -> list[tuple[str, int, str]]:
    frames = []
    entries = _entries(error)
    if len(entries) > 4 * _MAX_FRAMES:
        entries = entries[: 3 * _MAX_FRAMES] + entries[-_MAX_FRAMES:]
    for entry in entries:
        code = entry.tb_frame.f_code
        filename = code.co_filename
        hidden = "__tracebackhide__" in code.co_varnames or "__unittest" in entry.tb_frame.f_globals
        importing = places.is_standard(filename) and "importlib" in filename
        if not (hidden or importing or places.is_runner(filename)):
            frames.append((places.in_project(filename) or filename, entry.tb_lineno, code.co_name))
    return frames


def _render(error: BaseException, places: Places) -> str:
    lines = []
    for path, line, function in _frames(error, places)[-_MAX_FRAMES:]:
        filename = path if path.startswith(("/", "<")) else places.root + path
        lines.append(f"{path}:{line}: in {function}")
        source = linecache.getline(filename, line or 0).strip()
        lines += [f"    {source}"] if source else []
    return "\n".join([*lines, _headline(error)])


def _cause(error: BaseException, places: Places) -> dict[str, Any]:
    number = error.errno if isinstance(error, OSError) else None
    subject = error.name if isinstance(error, ImportError) else None
    subject = error.filename if isinstance(error, OSError) else subject
    entries = _entries(error)
    return {
        "types": [f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__[:-2]],
        "message": clip(_text(error), 2000),
        "errno": number if isinstance(number, int) else None,
        "subject": None if subject is None else clip(str(subject), 2000),
        "raised_in": entries[-1].tb_frame.f_globals.get("__name__") or "" if entries else "",
        "staged": not entries or _is_staged(entries[-1], places),
    }


def _is_staged(innermost: TracebackType, places: Places) -> bool:
    """Whether the project or a mock made this error up, rather than meeting it."""
    code = innermost.tb_frame.f_code
    if places.in_project(code.co_filename):
        return code.co_code[innermost.tb_lasti] == opmap["RAISE_VARARGS"]
    return any(library in code.co_filename for library in _MOCKING_LIBRARIES)
