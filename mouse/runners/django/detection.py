"""Finds the folders whose tests are for Django's runner, and the command that starts it."""

import os
import re
import shlex
from pathlib import Path

from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of, is_under
from mouse.runners.django.runner import TOOL
from mouse.runners.pytest import layout
from mouse.runners.python.django_settings import VARIABLE, are_chosen_by, named_in
from mouse.runners.reading import content_of, text_of
from mouse.runners.task_files import UNKNOWN, main_ones, task_files, tasks_in
from mouse.runners.unittest.detection import TEST_FILE, needs_pytest

_MANAGE = "manage.py"
_SCRIPT = re.compile(r"(tests/)?run_?tests\.py")
_STARTS_THE_RUNNER = re.compile(
    rb"\b(get_runner|DiscoverRunner)\(|\b(execute_from_command_line|call_command)\b"
)
_VERBOSITY = re.compile(r"-v\d|--verbosity=\d")
_HAS_TESTS = re.compile(rb"\bdef (test|load_tests)|^class \w+\(", re.MULTILINE)


def recognises(command: str) -> bool:
    parts = TOOL.parse(command)
    is_djangos = parts and os.path.basename(parts.script or _MANAGE) == _MANAGE
    return bool(parts and is_djangos and parts.words[:1] == ("test",))


def recognises_script(folder: Path, command: str) -> bool:
    parts = TOOL.parse(command)
    if not (parts and parts.script) or os.path.basename(parts.script) == _MANAGE:
        return False
    return _starts_the_runner(folder / parts.script)


def detect(root: Path, files: Snapshot) -> list[str]:
    return list(_suites(root, files))


def claims(root: Path, files: Snapshot) -> list[str]:
    return [path for tests in _suites(root, files).values() for path in tests]


def usual_command(root: Path, files: Snapshot, folder: str) -> str:
    """Django's own, for a suite that only names this runner."""
    prefix = "" if folder == "." else f"{folder}/"
    scripts = (p[len(prefix) :] for p in sorted(files) if p.startswith(prefix) and "tests.py" in p)
    for script in filter(_SCRIPT.fullmatch, scripts):
        if _starts_the_runner(root / folder / script):
            return f"{_settings_for(root / folder, script)}python {shlex.quote(script)}"
    if prefix + _MANAGE in files:
        return f"python {_MANAGE} test"
    return _declared_command(root / folder) or "python -m django test"


def _settings_for(folder: Path, script: str) -> str:
    """An assignment, for a script that leaves the choice of settings to whoever starts it."""
    named = [] if are_chosen_by(folder / script) else named_in(map(text_of, task_files(folder)))
    return f"{VARIABLE}={named[0]} " if named else ""


def _declared_command(folder: Path) -> str | None:
    """A reusable app has no manage.py. Its tox.ini, Makefile or CI file names the settings."""
    for file in task_files(folder):
        tasks = main_ones([task for task in tasks_in(file) if _starts_django(task.command)])
        if not tasks:
            continue
        if not (named := named_in([*(task.command for task in tasks), text_of(file)])):
            continue
        first, *others = {_plain(task.command): None for task in tasks}
        # One of several may run only some of the tests.
        command = "python -m django test" if others or UNKNOWN in first else first
        return command if "--settings" in command else f"{command} --settings={named[0]}"
    return None


def _starts_django(command: str) -> bool:
    parts = TOOL.parse(command)
    return bool(parts and not parts.script and parts.words[:1] == ("test",))


def _plain(command: str) -> str:
    parts = TOOL.parse(command)
    assert parts
    words = (word for word in parts.words if not _VERBOSITY.fullmatch(word))
    return " ".join([shlex.join(["python", *(parts.python_flags or ())]), "-m django", *words])


def _suites(root: Path, files: Snapshot) -> dict[str, list[str]]:
    """Each folder with its test files. Those of a project that uses pytest are left to that."""
    managed = (path for path in files if path.rpartition("/")[2] == _MANAGE)
    folders = {folder_of(path) for path in managed if b"django" in content_of(root / path).lower()}
    has_script = any(_starts_the_runner(root / path) for path in filter(_SCRIPT.fullmatch, files))
    if has_script or _declared_command(root):
        folders.add(".")
    suites: dict[str, list[str]] = {}
    for folder in sorted(folders, key=lambda each: (each != ".", len(each), each)):
        own = [path for path in files if path.endswith(".py") and is_under(path, folder)]
        tests = [path for path in own if TEST_FILE.search(path)]
        is_within_another = any(is_under(folder, other) for other in suites)
        if not (is_within_another or _uses_pytest(root, files, folder, own)):
            contents = {path: content_of(root / path) for path in tests}
            with_tests = [content for content in contents.values() if _HAS_TESTS.search(content)]
            # Django passes over a stray file for pytest, and so does the project's own command.
            if sum(map(needs_pytest, with_tests)) * 2 < len(with_tests):
                suites[folder] = tests
    return suites


def _uses_pytest(root: Path, files: Snapshot, folder: str, own: list[str]) -> bool:
    is_set_up = any(path.rpartition("/")[2] == "conftest.py" for path in own)
    return is_set_up or layout.is_configured(root, files, folder)


def _starts_the_runner(script: Path) -> bool:
    content = content_of(script)
    is_djangos = b"django" in content and _STARTS_THE_RUNNER.search(content)
    return bool(is_djangos) and b"pytest" not in content
