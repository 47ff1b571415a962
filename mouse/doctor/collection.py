"""Whether a suite's runner has any test to collect. No test file is loaded to find that out."""

import configparser
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from mouse.doctor import state
from mouse.doctor.checks import Check
from mouse.project.manifests import table_in
from mouse.project.paths import is_under
from mouse.runners.node.manifest import upwards
from mouse.runners.node.scripts import steps_of
from mouse.runners.protocol import Environment, Runner, RunnerContext
from mouse.runners.pytest.arguments import names_settings, split_paths
from mouse.runners.pytest.layout import settings_in
from mouse.runners.pytest.runner import TOOL
from mouse.runners.reading import text_of
from mouse.runners.tool import Toolbox

_NAMED_AS_A_TEST = re.compile(r"test|spec|\.feature$|\.rs$", re.IGNORECASE)  # Rust's are inline
_IS_CONFIG = re.compile(r"\.config\.|(^|/)(\.[^/]*|conftest\.py)$")


def examine(
    context: RunnerContext, runner: Runner, environment: Environment, files: Collection[str]
) -> Iterator[Check]:
    suite = context.suite
    fix = "add a test, or correct the runner's settings or the suite's `command` and `directory`"
    inside = [path for path in files if is_under(path, suite.directory)]
    tested, found_none = state.last_collection(context.root, suite.name)
    if suite.runner in ("jest", "vitest") and _lists_none(context, runner, environment):
        yield Check("tests", "fault", f"{suite.runner} lists no test file", fix, suite.name)
    elif found_none:
        yield Check("tests", "warning", "its last run collected no tests", fix, suite.name)
    elif suite.runner == "command" or not tested.isdisjoint(files):
        return
    elif lack := _lack_of_files(context, runner, inside):
        yield Check("tests", "warning", lack, fix, suite.name)


def _lists_none(context: RunnerContext, runner: Runner, environment: Environment) -> bool:
    """Both can list their files, for which they load only their settings."""
    name, tools = context.suite.runner, Toolbox(context)
    steps = [s for s in steps_of(runner.reference().command, tools.folder) if s.invocation]
    program = next(
        filter(os.path.isfile, (f / "node_modules/.bin" / name for f in upwards(tools.folder))),
        None,
    )
    if len(steps) != 1 or not program:
        return False
    step, major = steps[0], environment.facts.get(name, "").partition(".")[0]
    if step.folder != "." or step.program != name or step.loaders or runner.reference().runs_whole:
        return False
    words = step.arguments
    if any("passWithNoTests" in word for word in words):
        return False
    if name == "jest":
        question = ["--listTests", f"--cacheDirectory={context.scratch}", *words]
    elif major.isdigit() and int(major) >= 3:  # an older one would run the tests
        question = ["list", "--filesOnly", *words[words[:1] in (["run"], ["watch"]) :]]
    else:
        return False
    answer = tools.ask(str(program), *question, **step.assignments)
    return not (answer.returncode or answer.stdout.strip())


def _lack_of_files(context: RunnerContext, runner: Runner, files: list[str]) -> str | None:
    if context.suite.runner == "pytest":
        return _lack_for_pytest(context, runner, files)
    named = (
        path for path in files if _NAMED_AS_A_TEST.search(path) and not _IS_CONFIG.search(path)
    )
    if any(named) or any(runner.is_test_file(path, []) for path in files):
        return None
    return f"no file in {context.suite.directory} is named like a test"


def _lack_for_pytest(context: RunnerContext, runner: Runner, files: list[str]) -> str | None:
    directory = context.suite.directory
    folder, parts = context.root / directory, TOOL.parse(context.suite.command or "pytest")
    options, paths = split_paths(parts.arguments(folder) if parts else [], folder)
    file = next(filter(None, map(settings_in, upwards(folder))), None)
    settings = _pytest_settings(file) if file else {}
    added = " ".join([*options, *settings.get("addopts", [])])
    if names_settings(options) or re.search(r"--(doctest|pyargs|nb|override-ini)|(^| )-o", added):
        return None
    if not paths and file and file.parent == folder:
        paths = [each for each in settings.get("testpaths", []) if any(folder.glob(each))]
    places = [os.path.relpath(folder / each.partition("::")[0], context.root) for each in paths]
    if any(place in files or place.startswith("..") for place in places):
        return None  # a file that is named is collected whatever its name
    patterns = settings.get("python_files", [])
    for path in files:
        is_in_scope = not places or any(
            is_under(path, place) or fnmatch(path, f"{place}/*") or fnmatch(path, place)
            for place in places
        )
        if is_in_scope and runner.is_test_file(path, patterns):
            return None
    names = " or ".join(patterns or ("test_*.py", "*_test.py"))
    return f"pytest looks for {names} in {', '.join(places or [directory])}, and there is none"


def _pytest_settings(file: Path) -> dict[str, list[str]]:
    table: dict[str, object] = {}
    if file.suffix == ".toml":
        places = ("tool", "pytest", "ini_options"), ("tool", "pytest"), ("pytest",)
        table = next(filter(None, (table_in(file, *keys) for keys in places)), {})
    else:
        parser = configparser.ConfigParser(interpolation=None)
        with suppress(configparser.Error):
            parser.read_string(text_of(file))
        for section in filter(parser.has_section, ("pytest", "tool:pytest")):
            table = dict(parser[section])
    return {
        key: list(map(str, value)) if isinstance(value, list) else str(value).split()
        for key, value in table.items()
    }
