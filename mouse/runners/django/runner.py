"""The adapter for Django's test runner."""

import os
from collections.abc import Sequence

from mouse.model.outcomes import Target
from mouse.runners.protocol import RunnerContext
from mouse.runners.python.command import Command
from mouse.runners.python.parsing import Tool
from mouse.runners.unittest.runner import UnittestRunner, dotted_name, top_of_packages

TOOL = Tool(
    name="django", probe="for_django.launch", programs=("django-admin",), takes_scripts=True
)
# These choose the settings and the runner. The others choose tests, or how they are run.
_KEPT_OPTIONS = ("--settings", "--pythonpath", "--testrunner", "--configuration")
_KEPT_FLAGS = ("--keepdb", "--debug-mode", "--noinput", "--no-input")


class DjangoRunner(UnittestRunner):
    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context, TOOL)

    def _path(self, tests: Sequence[Target]) -> str:
        return ""

    def _selecting(self, command: Command, tests: Sequence[Target]) -> list[str]:
        arguments, folder = command.arguments, self._folder
        words = arguments[:1] if arguments[:1] == ["test"] else []
        for before, word in zip(["", *arguments], arguments, strict=False):
            if word.partition("=")[0] in (*_KEPT_OPTIONS, *_KEPT_FLAGS) or before in _KEPT_OPTIONS:
                words.append(word)
        for test in tests:
            file = self._context.root / test.file
            if self.is_test_file(test.file, ["test*.py", "*_test*.py"]) or "::" in test.key:
                beside = (
                    command.script.parent if command.parts.script and command.script else folder
                )
                is_beside = file.is_relative_to(beside) and "-" not in os.path.relpath(file, beside)
                top = beside if is_beside else top_of_packages(file, folder)
                words.append(dotted_name(test, file, top))
        return list(dict.fromkeys(words))
