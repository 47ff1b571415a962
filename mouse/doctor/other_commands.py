"""Test commands in a Makefile or a CI file that differ from the one that Mouse goes by."""

import re
from collections.abc import Iterator
from pathlib import Path

from mouse.runners.node.scripts import steps_of
from mouse.runners.protocol import RunnerKind
from mouse.runners.task_files import main_ones, task_files, tasks_in

# These change how a command is spelt, or how much it prints, but not its result.
_IGNORED_WORDS = re.compile(
    r"python3?|-m|run|npx|p?npm|yarn|uv|-(v+\d?|q+|B)|--(verbose|quiet|batch-mode)"
)
_TEST_SCRIPT = re.compile(r"(p?npm|yarn)( run)? test")
_BUILDS_WITHOUT_TESTS = re.compile(
    r"\S*(mvnw?|gradlew?)\b(?!.*\b(test|check|build|verify|package|install|deploy)\b)"
    r"|.*(-DskipTests|-x test)\b"
)


def other_commands(root: Path, reference: str, kind: RunnerKind) -> Iterator[tuple[str, str]]:
    """The first in each file, with its `file:line`. A file that also has the reference has none.

    In a file with a `test` target, only that counts.
    """
    called = {name for step in steps_of(reference, root) for name in step.scripts[1:]}
    for file in task_files(root):
        found = main_ones([task for task in tasks_in(file) if _runs_tests(task.command, kind)])
        found = [task for task in found if not _calls_one_of(called, task.command)]
        if found and all(_words(task.command) != _words(reference) for task in found):
            yield f"{file.relative_to(root)}:{found[0].line}", found[0].command


def _runs_tests(command: str, kind: RunnerKind) -> bool:
    is_a_script = kind.language == "javascript" and _TEST_SCRIPT.match(command)
    return bool(is_a_script or kind.recognises(command)) and not _BUILDS_WITHOUT_TESTS.match(
        command
    )


def _calls_one_of(scripts: set[str], command: str) -> bool:
    return bool(_TEST_SCRIPT.match(command)) and command.split()[-1] in scripts


def _words(command: str) -> set[str]:
    words = re.sub(r"( -[WX]) ", r"\1", command).split()
    return {word for word in words if not _IGNORED_WORDS.fullmatch(word)}
