"""What a Makefile or a CI file adds to the command of one of Python's test tools."""

import re
import shlex
from collections.abc import Callable
from pathlib import Path

from mouse.runners.comparing import VALUE, Compare, Comparison, Declared, split_variables, take
from mouse.runners.python.parsing import Tool
from mouse.runners.reading import text_of

_ADDS_CHECKS = re.compile(r"-b+|-X(dev|warn_default_encoding)")
# Variables that add checks, and the values with which they do.
_STRICT_VALUES = {
    "PYTHONWARNINGS": r"\berror",
    "PYTHONDEVMODE": r".",
    "PYTHONWARNDEFAULTENCODING": r".",
}
_VALUE_IN_A_FILE = r"""["']? *[=:] *["']?(\w[\w:,.]*)(?=["'\s]|$)"""
_COVERAGE_SETTINGS = (".coveragerc", "setup.cfg", "tox.ini", "pyproject.toml")

# From a tool's arguments: those for the stricter command, and those that are left to look at.
Split = Callable[[Declared, str], tuple[list[str], str]]


def comparer(
    tool: Tool,
    *,
    harmless: str = "$^",
    split: Split = lambda declared, words: ([], words),
    discovers: bool = False,
) -> Compare:
    """`discovers` is for a tool whose bare command finds fewer tests than Mouse does with none."""

    def compare(declared: Declared) -> Comparison | None:
        variables, command = split_variables(declared.command)
        if re.match(r"(python\S* (-\S+ )+)?coverage report\b", command):
            given = re.search(r"--fail-under[ =]([\d.]+)", command)
            wanted = given[1] if given else coverage_threshold(declared.folder)
            advice = f"`mouse run --coverage --threshold {wanted}` checks coverage"
            return Comparison(has_more=bool(wanted), starts_the_runner=False, advice=advice)
        usual = tool.parse(declared.usual or f"python -m {tool.name}")
        parts = tool.parse(command)
        if not (parts and usual) or (parts.script and parts.words[:1] != usual.words[:1]):
            return None
        if parts.script and Path(parts.script).name != Path(usual.script or "manage.py").name:
            return None
        taken, rest = split(declared, " ".join(parts.words))
        flags = _strict_flags(parts.python_flags or ())
        strict = _strict_variables(declared.file)
        for name, pattern in _STRICT_VALUES.items():
            if name in strict or not re.search(pattern, variables.get(name, "")):
                variables.pop(name, None)
        others = set(re.findall(VALUE, take(harmless, rest)[1])) - set(usual.words)
        has_more = bool(others) or any(
            each.partition("=")[2] not in (declared.usual or "") for each in variables.values()
        )
        if not (taken or strict or set(flags) - set(usual.python_flags or ())):
            return Comparison(has_more=has_more)
        words = usual.words
        if discovers:
            if parts.words[:1] not in ((), ("discover",)):
                return Comparison(has_more=True)
            words, has_more = parts.words, bool(variables)
        python = shlex.join(["python", *dict.fromkeys([*(usual.python_flags or ()), *flags])])
        start = shlex.quote(usual.script) if usual.script else f"-m {tool.name}"
        assignments = (f"{k}={shlex.quote(v)}" for k, v in (usual.variables | strict).items())
        return Comparison(" ".join([*assignments, python, start, *words, *taken]), has_more)

    return compare


def coverage_threshold(folder: Path) -> str | None:
    """From coverage.py's settings. The plug-in covdefaults sets one too."""
    text = "\n".join(text_of(folder / name) for name in _COVERAGE_SETTINGS)
    if found := re.search(r"^fail_under *= *([\d.]+)", text, re.M):
        return None if found[1] == "0" else found[1]
    return "100" if re.search(r"^plugins *=(.|\n[ \t])*covdefaults", text, re.M) else None


def _strict_flags(flags: tuple[str, ...]) -> list[str]:
    """A filter that makes warnings errors comes with the exceptions that the others make."""
    raises = any(flag.startswith("-We") for flag in flags)
    return [f for f in flags if _ADDS_CHECKS.fullmatch(f) or (raises and f.startswith("-W"))]


def _strict_variables(file: Path) -> dict[str, str]:
    """They are usually set apart from the command, as in tox's `setenv`."""
    text, found = text_of(file), {}
    for name, pattern in _STRICT_VALUES.items():
        values = set(re.findall(name + _VALUE_IN_A_FILE, text))
        if len(values) == 1 and re.search(pattern, value := values.pop()):
            found[name] = value
    return found
