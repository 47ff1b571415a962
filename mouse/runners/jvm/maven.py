"""Runs Surefire's tests through Maven."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Purpose,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import Omission, Target
from mouse.model.units import Unit
from mouse.runners.jvm import jacoco
from mouse.runners.jvm.jacoco_plugin import Plugin
from mouse.runners.jvm.maven_build import MavenBuild
from mouse.runners.jvm.poms import Pom, reactor, units_of
from mouse.runners.jvm.runner import JUNIT_SEED, BuildRunner, Narrowing, methods_of
from mouse.runners.jvm.sources import Method, Sources
from mouse.runners.jvm.staleness import Compiled, remove_leftovers
from mouse.runners.jvm.surefire import SurefireReader
from mouse.runners.memo import Memo
from mouse.runners.protocol import RunnerContext
from mouse.runners.tool import Invocation

_MAY_MATCH_NOTHING = ("-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
_FAILSAFE_MAY_MATCH_NOTHING = (
    "-Dfailsafe.failIfNoSpecifiedTests=false",
    "-Dit.failIfNoSpecifiedTests=false",  # its name before 3.0
)
_EVERY_TEST_RUNS = ("-Dsurefire.skipAfterFailureCount=0", "-Dmaven.build.cache.enabled=false")
_NESTED_CLASSES = "**/*$*"  # Surefire's default exclusion, which any other replaces
_USUAL_NAMES = ("Test*", "*Test", "*Tests", "*TestCase")
_INTEGRATION_TEST = re.compile(r"(.*\.)?(IT\w*|\w*IT|\w*ITCase)(\$.*)?")
_COVERAGE_CHECK = Omission(what="JaCoCo's check", why="it needs every test", only_below_full=True)


class MavenRunner(BuildRunner):
    tool, wrapper = "mvn", "mvnw"
    debug_flag = "-Dmaven.surefire.debug"
    hint = "install Maven (`apt install maven`), or add its wrapper to the project"
    user_settings = (".m2/settings.xml", ".m2/toolchains.xml", ".mavenrc")
    overridden = ("-q", "--quiet", "-ff", "--fail-fast")

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(context)
        self._build = Memo(
            lambda: MavenBuild(self._poms(), self.folder, self.arguments, context.variables)
        )
        self._seeds_junit = True  # as of the last run

    def is_config(self, path: str) -> bool:
        return bool(re.search(r"(^|/)(pom\.xml$|mvnw$|\.mvn/|lombok\.config$)", path))

    def forget(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        super().forget(paths)
        if any(map(self.is_config, paths)):
            self._build.clear()

    def units(self) -> Sequence[Unit]:
        return units_of(self._poms(), self.sources())

    def invocation(self, job: Job) -> Invocation:
        launcher, sources, build = self.launcher(), self._run_sources, self._build.refresh()
        narrowing, exchange = Narrowing.of(job, sources), self.exchange()
        guards = dict(build.guards())
        options = ["-B", *_EVERY_TEST_RUNS, *guards]
        if not any(map(build.is_given, ("-fn", "--fail-never"))):
            options.append("--fail-at-end")
        arguments = self.arguments
        is_by_name = bool(narrowing.only) and build.runs_tests_once and build.can_be_narrowed
        if is_by_name:
            arguments = self.selecting(job.tests or ())
        if not job.is_full:
            options += _MAY_MATCH_NOTHING
            options += () if is_by_name else _leaving_out(job, narrowing, sources, build, exchange)
        options += self._for_the_probe(job, narrowing, build, exchange)
        options += self._for_jacoco(job, build)
        if job.coverage and (plugin := self._jacoco()).is_installed:
            arguments = [plugin.goal("prepare-agent"), *arguments]
        seed = self.junit_seed(job, sources)
        self._seeds_junit = seed is not None
        seed = None if build.mentions(JUNIT_SEED) else seed
        options += _seeding(build, job.seed if seed is None else seed, is_junits=seed is not None)
        remove_leftovers(self.context.scratch / "copied.json", sources)
        compiled = Compiled(self.context.scratch / "compiled.json", sources)
        options += compiled.options()
        reader = SurefireReader(
            job,
            sources,
            self.folder,
            exchange / "events",
            poms=build.poms,
            on_compiled=(lambda: None) if is_by_name else compiled.keep,
            ends_with_surefire=build.ends_with_surefire,
        )
        reader.retries, reader.seed = build.retries, seed
        reader.fails_fast = build.mentions(r"<skipAfterFailureCount>\s*[1-9]")
        for omission in [*guards.values(), *[_COVERAGE_CHECK] * build.checks_coverage]:
            reader.omit(omission)
        return Invocation([*launcher, *arguments, *options], reader)

    def seeded_rerun_command(self, tests: Sequence[Target], seed: int) -> str:
        options = _seeding(self._build.get(), seed, is_junits=self._seeds_junit)
        return f"{self.rerun_command(tests)} {shlex.join(options)}".strip()

    def coverage(self, folder: Path) -> Measurement:
        """A build of its own, so that a report that fails takes no results with it."""
        plugin, options = self._jacoco(), self._build.get().options
        if not plugin.is_installed:
            raise plugin.missing()
        for _, old in self._built("jacoco.xml"):
            old.unlink(missing_ok=True)
        goal = plugin.goal("report")
        answer = self.ask(*self.launcher(), "-B", *options, "-Djacoco.formats=XML", goal)
        if answer.returncode:
            said = re.findall(r"^\[ERROR] (.+)", self.context.mask(answer.stdout), re.MULTILINE)
            raise jacoco.no_report(answer, "".join(said[:1]))
        if not (reports := self._built("jacoco.xml")):
            raise MouseError(
                "JaCoCo's agent counted nothing",
                hint="begin Surefire's `argLine` with `@{argLine}`, and do not set `jacoco.skip`",
            )
        return jacoco.measurement_in(reports, self.sources())

    def foreground_flags(self, job: ForegroundJob) -> list[str]:
        shown = job.flags(Purpose.SHOW_OUTPUT, "-Dmaven.test.redirectTestOutputToFile=false")
        return [*_EVERY_TEST_RUNS, *dict(self._build.get().guards()), *shown]

    def selecting(self, tests: Sequence[Target]) -> list[str]:
        build, methods = self._build.get(), methods_of(tests, self.sources())
        arguments = [w for w in self.arguments if not w.startswith(("-Dtest=", "-Dit.test="))]
        late = [m for m in methods if build.has_failsafe and _INTEGRATION_TEST.fullmatch(m.owner)]
        early = [method for method in methods if method not in late]
        arguments.append(f"-Dtest={','.join(map(_selector, early)) or 'None'}")
        if late:
            arguments += [
                f"-Dit.test={','.join(map(_selector, late))}",
                *_FAILSAFE_MAY_MATCH_NOTHING,
            ]
        if len(poms := build.poms) > 1 or not early:
            arguments += _MAY_MATCH_NOTHING
        if len(poms) > 1:
            folders = {f"{pom.folder}/src/".removeprefix("./"): pom.name for pom in poms}
            homes = {folders.get("".join(test.file.partition("src/")[:2])) for test in tests}
            is_narrowed = any(word.startswith(("-pl", "--projects")) for word in arguments)
            if not is_narrowed and all(home and "$" not in home for home in homes):
                arguments += ["-pl", ",".join(sorted(f":{home}" for home in homes)), "-am"]
        return arguments

    def _poms(self) -> list[Pom]:
        return reactor(self.context.root, self.context.suite.directory)

    def _jacoco(self) -> Plugin:
        build = self._build.get()
        return Plugin(build.poms, build.repository)

    def _for_the_probe(
        self, job: Job, narrowing: Narrowing, build: MavenBuild, exchange: Path
    ) -> list[str]:
        if build.mentions(r"maven\.test\.additionalClasspath") or not self._probe:
            return []
        options = [
            f"-Dmaven.test.additionalClasspath={self._probe}",
            f"-Dmouse.events={exchange / 'events'}",
        ]
        options += [f"-Dmouse.stop={job.stop_file}"] if job.stop_file else []
        for name, methods in {"done": narrowing.done, "only": narrowing.only}.items():
            if methods and build.can_be_narrowed:
                listed = _listed(exchange / name, ["#".join(method) for method in methods])
                options.append(f"-Dmouse.{name}={listed}")
        return options

    def _for_jacoco(self, job: Job, build: MavenBuild) -> list[str]:
        if job.coverage or (job.is_full and build.checks_coverage):
            for _, counts in self._built("*.exec"):  # the agent would add to them
                counts.unlink(missing_ok=True)
        if job.is_full or not build.checks_coverage:
            return []
        is_fixed = build.mentions(r"<haltOnFailure>\s*true") and not job.coverage
        return ["-Djacoco.skip=true" if is_fixed else "-Djacoco.haltOnFailure=false"]

    def _built(self, name: str) -> list[tuple[str, Path]]:
        """Each with the folder of its module. A copied resource is not among them."""
        return [
            (pom.folder, file)
            for pom in self._poms()
            for target in [self.context.root / pom.folder / "target"]
            for file in sorted(target.rglob(name))
            if file.is_file() and not file.relative_to(target).parts[0].endswith("classes")
        ]


def _leaving_out(
    job: Job, narrowing: Narrowing, sources: Sources, build: MavenBuild, exchange: Path
) -> list[str]:
    if job.filter and not narrowing.only:
        return [f"-Dtest={_filter(job.filter, narrowing, sources)}"]
    if not (narrowing.excluded and build.can_be_narrowed):
        return []
    paths = [re.escape(name.replace(".", "/")) for name in narrowing.excluded]
    # Surefire puts `**/` before a plain pattern, which would take in longer packages too.
    patterns = [rf"%regex[{path}(\$.*)?\.class]" for path in paths]
    listed = _listed(
        exchange / "excluded", patterns + [_NESTED_CLASSES] * (not build.sets_excludes)
    )
    # Failsafe's tests reach code through a server or a jar, so a settled run keeps them all.
    plugins = ("surefire", "failsafe") if job.is_likely or job.tests else ("surefire",)
    return [f"-D{plugin}.excludesFile={listed}" for plugin in plugins]


def _seeding(build: MavenBuild, seed: int | None, *, is_junits: bool) -> list[str]:
    names = [JUNIT_SEED] * is_junits
    if build.mentions(r"runOrder[>=]\s*random") and not build.mentions(r"runOrder\.random\.seed"):
        names += ("surefire.runOrder.random.seed", "failsafe.runOrder.random.seed")
    return [] if seed is None else [f"-D{name}={seed}" for name in names]


def _selector(method: Method) -> str:
    name = re.sub(r"[,+!]", "?", method.name)
    # JUnit 4 numbers the runs of a parameterised method in its name.
    return f"{method.owner}#{name}+{name}[*]" if name else method.owner


def _filter(text: str, narrowing: Narrowing, sources: Sources) -> str:
    """Part of the name of a class or a method, or else a pattern of Surefire's own."""
    if re.fullmatch(r"\w+", text):
        patterns = [f"{name}#*{text}*" for name in _USUAL_NAMES]
        patterns += (sources.class_in(p) for p in sources.tests if text in os.path.basename(p))
    else:
        patterns = [text]
    return ",".join([*patterns, *(f"!{name}" for name in narrowing.excluded)])


def _listed(file: Path, lines: list[str]) -> Path:
    file.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return file
