"""The RSpec adapter."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from mouse.model.foreground import ForegroundJob
from mouse.model.outcomes import Target
from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of, is_under
from mouse.runners.comparing import by_options
from mouse.runners.node.arguments import Arguments, without_options
from mouse.runners.node.tool import matcher
from mouse.runners.process.reaper import PROBES
from mouse.runners.protocol import RunnerKind
from mouse.runners.ruby.frameworks import uses_minitest
from mouse.runners.ruby.project import Command, tests_by_project
from mouse.runners.ruby.rakefile import rspec_task
from mouse.runners.ruby.runner import RubyRunner

_VALUED = """
    -I -r --require -O --options --order --seed -f --format -o --out --deprecation-out -P --pattern
    --exclude-pattern -e --example -E --example-matches -t --tag --default-path
    --failure-exit-code --error-exit-code
"""
_MODES = "--fail-fast --only-failures -n --next-failure --bisect"
_POSITION = re.compile(r"[\d:]+")


class RSpecRunner(RubyRunner):
    name = "rspec"

    def usual_words(self) -> list[str]:
        task = rspec_task(self.folder)
        return ["rake", task] if task and self.has_rake() else ["rspec"]

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        if path.endswith("_spec.rb"):
            return is_under(path, self.context.suite.directory)
        return bool(patterns) and path.endswith(".rb") and matcher(tuple(patterns))(path)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        return self.typed(self.selecting(tests, ["--order=defined"] if len(tests) > 1 else []))

    def seeded_rerun_command(self, tests: Sequence[Target], seed: int) -> str:
        """The seed also feeds `rand` in the usual helper, so it counts even for one example."""
        order = ["--order=defined"] if len(tests) > 1 else []
        return self.typed(self.selecting(tests, [f"--seed={seed}", *order]))

    def guards(self, job: ForegroundJob) -> list[str]:
        """A format on the command line replaces those of .rspec, which may write reports."""
        has_format = any(word.startswith(("-f", "--format")) for word in job.arguments)
        formats = [] if has_format else ["--format=documentation"]
        return [f"--require={PROBES / 'ruby/rspec_foreground.rb'}", *formats]

    def selecting(self, tests: Sequence[Target], options: list[str]) -> list[str]:
        command = self.command()
        if command.program == "rspec":
            given, paths = Arguments.of(command.arguments, valued=_VALUED)
            is_ordered = any(option.startswith(("--order", "--seed")) for option in options)
            kept = without_options(given, flags=_MODES, valued="--order --seed" * is_ordered)
            return [*kept, *options, *(map(self._place, tests) if tests else paths)]
        if command.program != "rake":
            return command.arguments
        # By description, since a file in SPEC would replace the pattern of every task.
        names = [test.test_id.removeprefix(test.file).partition("] ")[2] for test in tests]
        examples = [f"--example={name}" for name in names] if all(names) else []
        return self.with_rake_options(command, "SPEC_OPTS", [*options, *examples])

    def _place(self, test: Target) -> str:
        path = f"./{os.path.relpath(test.file, self.context.suite.directory)}"
        position = test.key.partition("::")[2]
        return f"{path}[{position}]" if _POSITION.fullmatch(position) else path


def _detect(root: Path, files: Snapshot) -> list[str]:
    """With a .rspec, specs may lie anywhere in its folder."""
    specs = [path for path in files if path.endswith(("_spec.rb", "/spec_helper.rb"))]
    found = tests_by_project(files, ("spec",), set(specs).__contains__)
    homes = {home for home, tests in found.items() if not uses_minitest(root, home, tests)}
    claimed = {path for home in homes for path in found[home]}
    for home in (folder_of(path) for path in files if specs and f"/{path}".endswith("/.rspec")):
        if "vendor/" not in home and any(is_under(p, home) for p in set(specs) - claimed):
            homes.add(home)
    return sorted(homes)


RSPEC = RunnerKind(
    name="rspec",
    language="ruby",
    detect=_detect,
    recognises=lambda command: Command.of(command).program == "rspec",
    looks_for="spec/**/*_spec.rb",
    make=RSpecRunner,
    compare=by_options(
        start=r"(bundle exec |bin/)?(rspec|rake spec)",
        harmless=r"spec\S*|--(color|backtrace|profile|fail-fast)|(-f|--format|-o|--out)[ =]?\S+",
    ),
)
