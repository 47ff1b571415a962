"""What Maven and Gradle share: wrappers, and the classes that a job comes to."""

import asyncio
import os
import random
import shlex
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Process,
    require_plain,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.project.paths import is_under
from mouse.project.threads import in_thread
from mouse.runners.jvm.junit_probe import compiled_probe
from mouse.runners.jvm.sources import EditedSources, Method, Sources, is_named_as_test
from mouse.runners.protocol import Environment, Listener, Reference, RunnerContext
from mouse.runners.scratch import finish_in_thread
from mouse.runners.tool import ToolRunner

PROBES = Path(__file__).parents[2] / "probes/jvm"
JUNIT_SEED = "junit.jupiter.execution.order.random.seed"


@dataclass(frozen=True, kw_only=True)
class Narrowing:
    """Files are chosen by leaving others out: naming a class would override the project's excludes."""

    excluded: list[str]  # classes
    only: list[Method]  # tests that have run before; one with no name is a whole class
    done: list[Method]

    @classmethod
    def of(cls, job: Job, sources: Sources) -> "Narrowing":
        files = set(sources.tests if job.files is None else job.files) - job.skip_files
        others = [path for path in sources.tests if path not in files]
        kept = set(map(sources.class_in, files)) if others else set()
        tests = job.tests or ()
        has_run = all(Method.of(test.key) for test in tests)
        done = {Method.of(key) for key in job.skip_tests if "::" in key}
        return cls(
            excluded=sorted(set(map(sources.class_in, others)) - kept),
            only=methods_of(tests, sources) if has_run else [],
            done=sorted(filter(None, done)),
        )


def methods_of(tests: Sequence[Target], sources: Sources) -> list[Method]:
    return list(
        dict.fromkeys(Method.of(t.key) or Method(sources.class_in(t.file), "") for t in tests)
    )


class BuildRunner(ToolRunner):
    observes_reads = False
    tool: str
    wrapper: str
    hint: str
    debug_flag: str  # with which the tests' JVM waits for a debugger
    user_settings: tuple[str, ...]  # from the home folder
    overridden: tuple[str, ...]  # flags that stop early, watch, or hide what Mouse reads

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context)
        self._one_build = asyncio.Lock()  # workers would share its output folders
        self._exchanges = context.scratch / "exchanges"
        self._probe: Path | None = None  # its classes, unless they do not compile
        self._run_sources = self._cold_sources = self.sources()
        self._changed: set[str] = set()  # since the last cold run began

    @abstractmethod
    def selecting(self, tests: Sequence[Target]) -> list[str]:
        """The arguments of a command that runs just these."""

    @abstractmethod
    def foreground_flags(self, job: ForegroundJob) -> list[str]: ...

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        return is_under(path, self.context.suite.directory) and is_named_as_test(path)

    def reference(self) -> Reference:
        return Reference(self.context.suite.command or shlex.join(self.typed(self.arguments)))

    def environment(self) -> Environment:
        variables = self.context.variables
        home = variables.get("JAVA_HOME")
        java = f"{home}/bin/java" if home else shutil.which("java", path=variables.get("PATH"))
        programs = [path for path in (self.launcher()[-1], java) if path]
        settings = (f"{variables.get('HOME', '')}/{name}" for name in self.user_settings)
        outside = [path for path in programs if not path.startswith(f"{self.context.root}/")]
        fingerprint_paths = [*outside, *map(os.path.realpath, outside), *settings]
        return Environment(shlex.join(self.typed(self.arguments)), fingerprint_paths, {})

    def check(self) -> None:
        home = self.context.variables.get("JAVA_HOME")
        self.program(
            f"{home}/bin/java" if home else "java", hint="install a JDK, or correct JAVA_HOME"
        )

    def forget(self, paths: Iterable[str]) -> None:
        self._changed.update(paths)

    async def run(self, job: Job, listener: Listener) -> RunResult:
        async with self._one_build:
            self._probe = await in_thread(compiled_probe, self.context.scratch, self._javac)
            if job.is_likely:
                self._run_sources = EditedSources(self._cold_sources, self._changed)
            else:
                self._run_sources = self._cold_sources = self.sources()
                self._changed = set()
            try:
                return await super().run(job, listener)
            finally:
                await finish_in_thread(shutil.rmtree, self._exchanges, ignore_errors=True)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        arguments = self.selecting(tests)
        return self.context.mask(self.context.from_the_root(shlex.join(self.typed(arguments))))

    def foreground(self, job: ForegroundJob) -> list[Process]:
        to_debug = f"give `mouse run` the test and `--runner-args={self.debug_flag}`"
        require_plain(job, self.tool, to_debug=to_debug)
        arguments = self.selecting(job.tests) if job.tests else self.arguments
        words = [*self.launcher(), *arguments, *self.foreground_flags(job), *job.arguments]
        return [Process(words, self.folder, self.context.variables)]

    def junit_seed(self, job: Job, sources: Sources) -> int | None:
        """JUnit does not print the seed of a random order, so Mouse chooses it."""
        settings = sources.junit_settings
        if JUNIT_SEED in settings or not ("$Random" in settings or sources.has_random_order):
            return None
        return random.randrange(1, 1 << 31) if job.seed is None else job.seed

    def sources(self) -> Sources:
        return Sources(self.context.root, self.context.suite.directory)

    def exchange(self) -> Path:
        """A new folder for what passes between Mouse and one build, with an empty `events` file."""
        self._exchanges.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self._exchanges))
        (folder / "events").touch()
        return folder

    @property
    def arguments(self) -> list[str]:
        words = shlex.split(self.context.suite.command or "")[1:]
        return [word for word in words if word not in self.overridden] or ["test"]

    def typed(self, arguments: Sequence[str]) -> list[str]:
        return [*self._shell, self._name, *arguments]

    def launcher(self) -> list[str]:
        return [
            *self._shell,
            self._name if self._shell else self.program(self._name, hint=self.hint),
        ]

    def _javac(self, arguments: list[str]) -> bool:
        home = self.context.variables.get("JAVA_HOME")
        with suppress(MouseError):  # the build's own error will say more
            javac = self.program(os.path.join(home, "bin/javac") if home else "javac", hint="")
            return self.ask(javac, *arguments).returncode == 0
        return False

    @property
    def _name(self) -> str:
        if command := self.context.suite.command:
            return shlex.split(command)[0]
        return f"./{self.wrapper}" if (self.folder / self.wrapper).is_file() else self.tool

    @property
    def _shell(self) -> list[str]:
        """A wrapper loses its mode in a zip file, or in a commit made on Windows."""
        script = self.folder / self._name
        is_inert = "/" in self._name and script.is_file() and not os.access(script, os.X_OK)
        return ["sh"] if is_inert else []
