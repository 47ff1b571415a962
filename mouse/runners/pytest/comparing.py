"""What a Makefile or a CI file adds to pytest's command."""

import re

from mouse.runners.comparing import VALUE, Comparison, Declared, take
from mouse.runners.pytest.layout import settings_in
from mouse.runners.pytest.runner import TOOL
from mouse.runners.python.comparing import comparer, coverage_threshold
from mouse.runners.reading import text_of

# `--runslow` is the option that pytest's manual teaches projects to add.
_STRICTER = r"--strict(-markers|-config)?|--runxfail|--((run|with|include)-?)?slow(-?tests)?"
_WARNINGS = rf"(-W|--pythonwarnings)[ =]?{VALUE}"
_DOCTESTS = rf"--doctest-modules|--doctest-glob[ =]{VALUE}"
_COVERAGE = rf"--cov([ =](?!-){VALUE})?"
_HARMLESS = (
    r"-[vqxsl]+|-r ?\w+|--(verbose|quiet|exitfirst|showlocals|no-header|no-cov|cov-append"
    r"|cov-branch|cache-clear|disable-[\w-]+|benchmark-(skip|disable)|(reuse|create)-db)"
    r"|(-n|--(basetemp|capture|color|cov-(report|config|context)|dist|durations[\w-]*"
    r"|html|junit[\w-]*|log[\w-]*|maxfail|numprocesses|reruns[\w-]*|tb|timeout))"
    rf"[ =]?{VALUE}|--cov-report=|-p ?no:\w+"
)
_NARROWS = rf"""(-k|--deselect|--ignore(-glob)?)[ =]?{VALUE}|-m ?["']not \w+( and not \w+)*["']"""
_BELOW_A_TOP_FOLDER = re.compile(r"(?<!\S)(\./)?\w[^\s/]*/\S")


def _split(declared: Declared, words: str) -> tuple[list[str], str]:
    """A check is not taken for tests that the command leaves out: it may do so with reason."""
    taken, words = take(_STRICTER, words)
    filters, words = take(_WARNINGS, words)
    taken += filters if any(re.search(r"""[W =]["']?error""", each) for each in filters) else []
    narrowing, words = take(_NARROWS, take(_HARMLESS, words)[1])
    if declared.usual:  # which names the only settings of Django's that the files do
        words = take(rf"--ds[ =]{VALUE}", words)[1]
    if not coverage_threshold(declared.folder):
        words = take(_COVERAGE, words)[1]
    left = [word for word in words.split() if not _is_tested_anyway(declared, word)]
    if narrowing or _BELOW_A_TOP_FOLDER.search(words):
        return [], " ".join([*taken, *left])
    doctests, others = take(_DOCTESTS, words)
    # Beyond the paths that it names, doctests would import files such as setup.py.
    if not others and declared.file.is_relative_to(declared.folder):
        return taken + doctests, ""
    return taken, " ".join(left)


def _is_tested_anyway(declared: Declared, word: str) -> bool:
    if word.startswith("-"):
        return False
    settings = settings_in(declared.folder)
    listed = settings and re.search(r"^testpaths.*(\n[ \t].*)*", text_of(settings), re.M)
    top = word.removeprefix("./").partition("/")[0]
    return not listed or top in re.findall(r"[\w.-]+", listed[0])


_compare = comparer(TOOL, split=_split)


def compare(declared: Declared) -> Comparison | None:
    """With `-v`, pytest measures the terminal while a test's patches hold, and can crash on them."""
    comparison = _compare(declared)
    if comparison and re.search(r"\s(-v+|--verbose)(?!\S)", declared.command):
        command = comparison.stricter or declared.usual or "python -m pytest"
        return comparison._replace(verbose=f"{command} -v")
    return comparison
