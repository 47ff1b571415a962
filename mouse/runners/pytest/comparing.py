"""What a Makefile or a CI file adds to pytest's command."""

import re

from mouse.runners.comparing import VALUE, Declared, take
from mouse.runners.pytest.layout import settings_in
from mouse.runners.pytest.runner import TOOL
from mouse.runners.python.comparing import comparer, has_coverage_threshold
from mouse.runners.reading import text_of

# `--runslow` is the option that pytest's manual teaches projects to add.
_STRICTER = r"--strict(-markers|-config)?|--runxfail|--((run|with|include)-?)?slow(-?tests)?"
_WARNINGS = rf"(-W|--pythonwarnings)[ =]?{VALUE}"
_DOCTESTS = rf"--doctest-modules|--doctest-glob[ =]{VALUE}"
_COVERAGE = rf"--cov([ =](?!-){VALUE})?"
_HARMLESS = (
    r"-[vqxsl]+|-r ?\w+|--(verbose|quiet|exitfirst|showlocals|no-header|no-cov|cov-append"
    r"|cov-branch|cache-clear|disable-[\w-]+|benchmark-(skip|disable)|(reuse|create)-db)"
    r"|(-[kn]|--(basetemp|capture|color|cov-(report|config|context)|deselect|dist|durations[\w-]*"
    r"|html|ignore[\w-]*|junit[\w-]*|log[\w-]*|maxfail|numprocesses|reruns[\w-]*|tb|timeout))"
    rf"""[ =]?{VALUE}|--cov-report=|-m ?["']not \w+( and not \w+)*["']|-p ?no:\w+"""
)


def _split(declared: Declared, words: str) -> tuple[list[str], str]:
    taken, words = take(_STRICTER, words)
    filters, words = take(_WARNINGS, words)
    taken += filters if any(re.search(r"""[W =]["']?error""", each) for each in filters) else []
    words = take(_HARMLESS, words)[1]
    if not has_coverage_threshold(declared.folder):
        words = take(_COVERAGE, words)[1]
    doctests, others = take(_DOCTESTS, words)
    # Beyond the paths that it names, doctests would import files such as setup.py.
    if not others and declared.file.is_relative_to(declared.folder):
        return taken + doctests, ""
    return taken, " ".join(w for w in words.split() if not _is_tested_anyway(declared, w))


def _is_tested_anyway(declared: Declared, word: str) -> bool:
    if word.startswith("-"):
        return False
    settings = settings_in(declared.folder)
    listed = settings and re.search(r"^testpaths.*(\n[ \t].*)*", text_of(settings), re.M)
    top = word.removeprefix("./").partition("/")[0]
    return not listed or top in re.findall(r"[\w.-]+", listed[0])


compare = comparer(TOOL, split=_split)
