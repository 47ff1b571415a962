"""What RSpec's and minitest's adapters do alike."""

import os
import re
import shlex
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Process,
    require_plain,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import WHOLE_COMMAND, RunResult, Target
from mouse.project.paths import folder_of, is_under
from mouse.project.threads import in_thread
from mouse.runners.memo import Memo
from mouse.runners.process.child import Message
from mouse.runners.process.reaper import PROBES
from mouse.runners.process.supervision import supervise
from mouse.runners.protocol import Environment, Listener, Reference, RunnerContext
from mouse.runners.reading import text_of
from mouse.runners.ruby import project
from mouse.runners.ruby.processes import Processes
from mouse.runners.ruby.project import Command
from mouse.runners.tool import Toolbox

_PROBE = PROBES / "ruby" / "mouse_probe.rb"
_CONFIG = re.compile(
    r"Gemfile.*|gems\.(rb|locked)|[Rr]akefile(\.rb)?|.*\.gemspec|\.rspec(-local)?|\.simplecov"
    r"|\.ruby-version|\.tool-versions|\.env(\..+)?"
)
_NOT_INSTALLED = re.compile(
    r"Could not find (gem '[^']+'|.+ in (any of the sources|locally installed gems)|'bundler' \S+)"
    r"|The git source \S+ is not yet checked out"
)
_NOT_IN_THE_BUNDLE = re.compile(
    r"bundler: command not found: (\S+)|(\S+) is not currently included in the bundle"
)
_NEEDS_RAKE = re.compile(r"""^([^#\n]*["']rake["']| {4}rake \()""", re.M)
_MAY_CHOOSE_THE_COMMAND = re.compile(r"\.(rake|gemspec)$|(^|/)(tests?|spec)/")
_SHELL = "/bin/sh"
_OVERRIDES = {
    "BUNDLE_AUTO_INSTALL": "false",
    "DISABLE_SPRING": "1",  # it would run the tests in a server that has old code
    "PARALLEL_WORKERS": "1",  # Rails would run them in forks, which the probe cannot follow
}


class RubyRunner(Toolbox, ABC):
    name: ClassVar[str]
    warm = None
    isolates_files = False

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context)
        self._command = Memo(self._find_command)
        self._measured_processes = 0

    @abstractmethod
    def usual_words(self) -> list[str]:
        """The command for a suite that has none set, without Bundler."""

    @abstractmethod
    def selecting(self, tests: Sequence[Target], options: list[str]) -> list[str]:
        """The arguments of a command that runs just these, with these options for the runner."""

    def guards(self, job: ForegroundJob) -> list[str]:
        """Options that keep a run in the foreground from writing in the project."""
        return []

    def typed(self, arguments: list[str]) -> str:
        return self.context.mask(self.context.from_the_root(self.command().typed(arguments)))

    def foreground(self, job: ForegroundJob) -> list[Process]:
        to_debug = "put `binding.irb` in it, and run it with `mouse run --show-output`"
        require_plain(job, self.name, to_debug=to_debug)
        command = self.command()
        start = self._words(command)[: 2 * command.is_bundled + 1]
        variables = {**self.context.variables, **command.assignments, **_OVERRIDES}
        arguments = self.selecting(job.tests, [*self.guards(job), *job.arguments])
        return [Process([*start, *arguments], self.folder, variables)]

    def is_config(self, path: str) -> bool:
        directory = self.context.suite.directory
        related = is_under(path, directory) or is_under(directory, folder_of(path))
        return related and bool(_CONFIG.fullmatch(path.rpartition("/")[2]))

    def setup_scope(self, path: str) -> str | None:
        return None  # helpers are required by name, or observed

    def forget(self, paths: Iterable[str]) -> None:
        """Ruby keeps no compiled code."""
        if any(self.is_config(path) or _MAY_CHOOSE_THE_COMMAND.search(path) for path in paths):
            self._command.clear()

    def command(self) -> Command:
        return self._command.get()

    def reference(self) -> Reference:
        command = self.command()
        typed = self.context.suite.command or command.typed(command.arguments)
        if command.words[0] == _SHELL:
            return Reference(typed, runs_whole="its command is a shell script")
        steps = text_of(self._other_steps)
        return Reference(typed, runs_whole=f"rake also runs {steps}" if steps else None)

    def has_rake(self) -> bool:
        if not (gemfile := self._gemfile({})):
            return bool(shutil.which("rake", path=self.context.variables.get("PATH")))
        lists = (gemfile, project.lock_of(gemfile), *gemfile.parent.glob("*.gemspec"))
        return any(_NEEDS_RAKE.search(text_of(file)) for file in lists)

    def with_rake_options(self, command: Command, name: str, options: list[str]) -> list[str]:
        """Rake's arguments, with these options added to those that the variable has."""
        given = dict(word.split("=", 1) for word in command.arguments if "=" in word)
        before = {**self.context.variables, **command.assignments, **given}.get(name, "")
        value = f"{before} {shlex.join(options)}".strip()
        others = [word for word in command.arguments if not word.startswith(f"{name}=")]
        return [*others, f"{name}={value}"] if value else others

    def environment(self) -> Environment:
        """A program that is not installed is still watched for; `run` reports it."""
        command, variables = self._command.refresh(), self.context.variables
        folders = os.get_exec_path(variables)
        ruby = shutil.which("ruby", path=os.pathsep.join(folders))
        fingerprint_paths = [
            f"{home}/{name}" for home in folders for name in ("ruby", command.words[0])
        ]
        fingerprint_paths += project.gem_lists(ruby, self.folder, variables) if ruby else ()
        facts = {"Ruby": "".join(self.ask(ruby, "-v").stdout.split()[1:2])} if ruby else {}
        if gemfile := self._gemfile(command.assignments):  # often ignored, and so not in the tree
            fingerprint_paths += [str(project.lock_of(gemfile)), f"{gemfile.parent}/.bundle/config"]
            facts |= project.locked_gems(gemfile)
        typed = command.typed(command.arguments)
        return Environment(typed, [*filter(os.path.isabs, fingerprint_paths)], facts)

    def check(self) -> None:
        command = self.command()
        program = self._words(command)[0]
        if (
            command.is_bundled
            and self.ask(program, "check", "--dry-run", **command.assignments).returncode
        ):
            raise MouseError(
                "the bundle is not installed",
                hint=f"run `{self.context.from_the_root('bundle install')}`",
                code="command_not_found",
            )

    async def run(self, job: Job, listener: Listener) -> RunResult:
        command = await in_thread(self._command.refresh)
        words = self._words(command)
        started: list[Processes] = []
        with tempfile.TemporaryDirectory(dir=self.context.scratch) as scratch:
            job_file = Path(scratch, "job")

            async def launch(job: Job) -> tuple[Processes, Message]:
                def with_link(link: int) -> list[str]:
                    fields = self._described(job, link, scratch)
                    job_file.write_bytes(b"\0".join(map(os.fsencode, fields)))
                    return words

                variables = self._variables(command, job, job_file)
                child = Processes.spawn(
                    with_link, cwd=self.folder, variables=variables, low_priority=job.low_priority
                )
                child.is_a_script = command.words[0] == _SHELL
                started.append(child)
                return child, {}

            own = self.reference().command
            result = await supervise(launch, job, listener, self.context, command=own)
        if job.coverage:
            self._measured_processes = sum(child.began for child in started)
        if started[-1].began or started[-1].other_steps is not None:
            self._other_steps.write_text(", ".join(started[-1].other_steps or ()), "utf-8")
        if not result.complete and all(each.key == WHOLE_COMMAND for each in result.outcomes):
            self._explain(result, command)
        return result

    def coverage(self, folder: Path) -> Measurement:
        from mouse.runners.ruby.coverage import measurement_in

        return measurement_in(folder, self._measured_processes)

    @property
    def _other_steps(self) -> Path:
        """As of the last run. An edit to the Rakefile runs everything, and so renews it."""
        return self.context.scratch / "rake-steps"

    def _find_command(self) -> Command:
        if not (line := self.context.suite.command):
            bundled = ["bundle", "exec"] if self._gemfile({}) else []
            return Command({}, [*bundled, *self.usual_words()])
        command = Command.of(line)
        return command if command.words else Command({}, [_SHELL, "-c", line])

    def _words(self, command: Command) -> list[str]:
        first, *rest = command.words
        self.program("ruby", hint="install Ruby 2.7 or later")
        gem = "bundler" if command.is_bundled else command.program
        return [self.program(first, hint=f"run `gem install {gem}`"), *rest]

    def _explain(self, result: RunResult, command: Command) -> None:
        """Raises MouseError if it is known why no test ran."""
        if missing := _NOT_INSTALLED.search(result.raw_output):
            raise MouseError(
                f"the bundle is not installed ({missing[0]})",
                hint=f"run `{self.context.from_the_root('bundle install')}`",
                code="command_not_found",
            )
        if absent := _NOT_IN_THE_BUNDLE.search(result.raw_output):
            gem = absent[1] or absent[2]
            raise MouseError(
                f"{gem} is not in the bundle",
                hint=f"run `{self.context.from_the_root(f'bundle add {gem}')}`",
                code="command_not_found",
            )
        if result.exit_code == 0 and all(error.type != "timeout" for error in result.errors):
            raise MouseError(
                f"`{self.context.mask(command.typed(command.arguments))}` ran no tests of {self.name}",
                hint='correct `command`, or set `runner = "command"` to run it as it is',
            )

    def _gemfile(self, assignments: dict[str, str]) -> Path | None:
        variables = {**self.context.variables, **assignments}
        return project.gemfile_of(self.context.root, self.folder, variables)

    def _variables(self, command: Command, job: Job, job_file: Path) -> dict[str, str]:
        variables = {**self.context.variables, **command.assignments, **_OVERRIDES}
        if job.serial:
            variables["MT_CPU"] = "1"  # minitest's threads
        probe = str(_PROBE)
        if len(probe.split()) > 1:  # RUBYOPT has no quoting
            folders = [str(_PROBE.parent), variables.get("RUBYLIB")]
            probe, variables["RUBYLIB"] = _PROBE.stem, os.pathsep.join(filter(None, folders))
        if gemfile := self._gemfile(command.assignments):
            variables["MOUSE_GEMFILE"] = str(gemfile)
        return variables | {
            "RUBYOPT": f"-r{probe} {variables.get('RUBYOPT', '')}".strip(),
            "MOUSE_RUBY_JOB": str(job_file),
            "MOUSE_WORKER": str(job.worker),
        }

    def _described(self, job: Job, link: int, scratch: str) -> Iterator[str]:
        """Names and values by turns: the probe cannot load a JSON library ahead of Bundler."""
        fields: dict[str, Iterable[object]] = {
            "runner": [self.name],
            "root": [os.path.realpath(self.context.root)],
            "link": [link],
            "inode": [os.fstat(link).st_ino],
            "scratch": [scratch],
            "stop_file": [job.stop_file] if job.stop_file else (),
            "file": job.files or (),
            "test": [test.key for test in job.tests or ()],
            "skip_test": job.skip_tests,
            "skip_file": job.skip_files,
            "filter": [job.filter] if job.filter else (),
            "seed": () if job.seed is None else [job.seed],
            "coverage": [job.coverage] if job.coverage else (),
        }
        for name, values in fields.items():
            for value in values:
                yield from (name, str(value))
