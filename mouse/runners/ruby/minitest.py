"""The minitest adapter: through rake where there is a test task, and else by loading the files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from mouse.model.outcomes import Target
from mouse.model.sources import Snapshot
from mouse.project.paths import is_under
from mouse.runners.comparing import by_options
from mouse.runners.protocol import Runner, RunnerContext, RunnerKind
from mouse.runners.ruby.frameworks import TEST_FILE, has_minitest_specs, uses_minitest
from mouse.runners.ruby.project import Command, tests_by_project
from mouse.runners.ruby.rakefile import has_only_rspec_tasks, minitest_task
from mouse.runners.ruby.rspec import RSpecRunner
from mouse.runners.ruby.runner import RubyRunner

_FOLDERS = ("test", "tests", "spec")


class MinitestRunner(RubyRunner):
    name = "minitest"

    def usual_words(self) -> list[str]:
        if task := minitest_task(self.folder):
            return ["rake", task]
        has_specs = has_minitest_specs(self.folder)
        folders = [f for f in _FOLDERS if (self.folder / f).is_dir() and (f != "spec" or has_specs)]
        files = f"{{{','.join(folders or ['test'])}}}/**/{{test_*,spec_*,*_test,*_spec}}.rb"
        script = (
            f'require "minitest/autorun"; Dir["{files}"].sort.each {{ |f| require "./#{{f}}" }}'
        )
        return ["ruby", *(f"-I{folder}" for folder in ("lib", *folders)), "-e", script, "--"]

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        directory = self.context.suite.directory
        if not (is_under(path, directory) and TEST_FILE.search(path)):
            return False
        top = os.path.relpath(path, directory).partition("/")[0]
        return top in _FOLDERS and (top != "spec" or not (self.folder / ".rspec").exists())

    def rerun_command(self, tests: Sequence[Target]) -> str:
        return self.typed(self.selecting(tests, []))

    def seeded_rerun_command(self, tests: Sequence[Target], seed: int) -> str:
        return self.typed(self.selecting(tests, [f"--seed={seed}"]))

    def selecting(self, tests: Sequence[Target], options: list[str]) -> list[str]:
        """Every file is loaded, as in the run. Minitest takes no order but a seed's."""
        command = self.command()
        names = [test.key.partition("::")[2].rpartition("#")[0] for test in tests]
        arguments = command.arguments
        if names and all(names):
            options = [f"--name=/^(?:{'|'.join(map(_escaped, dict.fromkeys(names)))})$/", *options]
        if options and command.program == "rake":  # a test task hands its options to a shell
            arguments = self.with_rake_options(command, "TESTOPTS", options)
        elif command.program in ("ruby", "rails"):
            needs_a_break = (
                command.program == "ruby" and "-e" in arguments and "--" not in arguments
            )
            arguments = [*arguments, *["--"] * needs_a_break, *options]
        return arguments


def _escaped(name: str) -> str:
    return re.sub(r"[^\w:#\x80-\U0010ffff]", lambda char: f"\\x{ord(char[0]):02x}", name)


def _detect(root: Path, files: Snapshot) -> list[str]:
    homes = {
        home
        for folder in _FOLDERS
        for home, tests in tests_by_project(files, (folder,), _is_test_or_helper).items()
        if uses_minitest(root, home, tests)
    }
    return sorted(homes)


def _is_test_or_helper(path: str) -> bool:
    return bool(TEST_FILE.search(path)) or path.endswith("/test_helper.rb")


def _recognises(line: str) -> bool:
    command = Command.of(line)
    if command.program == "ruby":
        return any("minitest" in word or TEST_FILE.search(word) for word in command.arguments)
    tasks = [word for word in command.arguments if not re.match(r"-|\w+=", word)]
    is_testing = bool(tasks) and bool(re.fullmatch(r"test(:\w+)*", tasks[0]))
    return command.program in ("rake", "rails") and is_testing


def _make(context: RunnerContext) -> Runner:
    """A configured `rake test` is taken for minitest's before anything has read the Rakefile."""
    folder = context.root / context.suite.directory
    is_rake = Command.of(context.suite.command or "").program == "rake"
    is_rspec = is_rake and has_only_rspec_tasks(folder) and not any(folder.glob("test/**/*.rb"))
    return RSpecRunner(context) if is_rspec else MinitestRunner(context)


MINITEST = RunnerKind(
    name="minitest",
    language="ruby",
    detect=_detect,
    recognises=_recognises,
    looks_for="test/**/*_test.rb that uses minitest",
    make=_make,
    compare=by_options(
        start=r"(bundle exec |bin/)?(rake|rails)(?=.* test\b)",
        harmless=r"test|test/\S*|db:\S+|-v|--(verbose|trace)",
    ),
)
