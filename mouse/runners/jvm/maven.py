"""Runs Surefire's tests through Maven."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import Target
from mouse.model.units import Unit
from mouse.runners.jvm import jacoco
from mouse.runners.jvm.jacoco_plugin import Plugin, local_repository
from mouse.runners.jvm.junit_probe import compiled_probe
from mouse.runners.jvm.poms import Pom, reactor, units_of
from mouse.runners.jvm.runner import BuildRunner, Narrowing, methods_of
from mouse.runners.jvm.sources import Method, Sources
from mouse.runners.jvm.staleness import Compiled
from mouse.runners.jvm.surefire import SurefireReader
from mouse.runners.tool import Invocation

_MAY_MATCH_NOTHING = ("-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
_EVERY_TEST_ONCE = (
    "-Dmaven.test.failure.ignore=true",  # or the modules after a failure would be left out
    "-Dsurefire.skipAfterFailureCount=0",
    "-Dsurefire.rerunFailingTestsCount=0",
    "-Dmaven.build.cache.enabled=false",
)
_NESTED_CLASSES = "**/*$*"  # Surefire's default exclusion, which any other replaces
_USUAL_NAMES = ("Test*", "*Test", "*Tests", "*TestCase")
_VALUED = """-D --define -P --activate-profiles -pl --projects -f --file -s --settings -gs
    --global-settings -t --toolchains -T --threads -rf --resume-from -b --builder"""


class MavenRunner(BuildRunner):
    tool, wrapper = "mvn", "mvnw"
    hint = "install Maven (`apt install maven`), or add its wrapper to the project"
    user_settings = (".m2/settings.xml", ".m2/toolchains.xml", ".mavenrc")
    overridden = ("-q", "--quiet")

    def is_config(self, path: str) -> bool:
        return bool(re.search(r"(^|/)(pom\.xml$|mvnw$|\.mvn/|lombok\.config$)", path))

    def units(self) -> Sequence[Unit]:
        return units_of(self._poms(), self.sources())

    def invocation(self, job: Job) -> Invocation:
        launcher, sources, poms = self.launcher(), self.sources(), self._poms()
        narrowing, exchange = Narrowing.of(job, sources), self.exchange()
        options = ["-B", *_EVERY_TEST_ONCE, *_MAY_MATCH_NOTHING]
        arguments = self.arguments
        if narrowing.only:
            arguments = self.selecting(job.tests or ())
        elif job.filter:
            options.append(f"-Dtest={_filter(job.filter, narrowing, sources)}")
        elif narrowing.excluded:
            paths = [re.escape(name.replace(".", "/")) for name in narrowing.excluded]
            # Surefire puts `**/` before a plain pattern, which would take in longer packages too.
            patterns = [rf"%regex[{path}(\$.*)?\.class]" for path in paths]
            patterns += [] if any(pom.sets_excludes for pom in poms) else [_NESTED_CLASSES]
            options.append(f"-Dsurefire.excludesFile={_listed(exchange / 'excluded', patterns)}")
        if narrowing.done:
            done = ["#".join(method) for method in narrowing.done]
            options.append(f"-Dmouse.done={_listed(exchange / 'done', done)}")
        is_taken = any("maven.test.additionalClasspath" in word for word in arguments)
        if not is_taken and (probe := compiled_probe(self.setting.scratch, self._javac)):
            options.append(f"-Dmaven.test.additionalClasspath={probe}")
            options.append(f"-Dmouse.events={exchange / 'events'}")
        if job.coverage:
            for _, counts in self._built("*.exec"):  # the agent would add to them
                counts.unlink(missing_ok=True)
            if (plugin := self._jacoco()).is_installed:
                arguments = [plugin.goal("prepare-agent"), *arguments]
            options.append("-Djacoco.haltOnFailure=false")
        compiled = Compiled(self.setting.scratch / "compiled.json", sources)
        options += compiled.options()
        reader = SurefireReader(
            job,
            sources,
            self.folder,
            exchange / "events",
            poms=poms,
            on_compiled=(lambda: None) if narrowing.only else compiled.keep,
        )
        return Invocation([*launcher, *arguments, *options], reader)

    def coverage(self, folder: Path) -> Measurement:
        """A build of its own, so that a report that fails takes no results with it."""
        plugin, words = self._jacoco(), self.arguments
        if not plugin.is_installed:
            raise plugin.missing()
        for _, old in self._built("jacoco.xml"):
            old.unlink(missing_ok=True)
        options = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.startswith("-") or before in _VALUED.split()
        ]
        goal = plugin.goal("report")
        answer = self.ask(*self.launcher(), "-B", *options, "-Djacoco.formats=XML", goal)
        if answer.returncode:
            said = re.findall(r"^\[ERROR] (.+)", self.setting.mask(answer.stdout), re.MULTILINE)
            raise jacoco.no_report(answer, "".join(said[:1]))
        if not (reports := self._built("jacoco.xml")):
            raise MouseError(
                "JaCoCo's agent counted nothing",
                hint="begin Surefire's `argLine` with `@{argLine}`, and do not set `jacoco.skip`",
            )
        return jacoco.measurement_in(reports, self.sources())

    def selecting(self, tests: Sequence[Target]) -> list[str]:
        arguments = [word for word in self.arguments if not word.startswith("-Dtest=")]
        methods = methods_of(tests, self.sources())
        arguments.append(f"-Dtest={','.join(map(_selector, methods))}")
        if len(poms := self._poms()) > 1:
            arguments += _MAY_MATCH_NOTHING
            folders = {f"{pom.folder}/src/".removeprefix("./"): pom.name for pom in poms}
            homes = {folders.get("".join(test.file.partition("src/")[:2])) for test in tests}
            is_narrowed = any(word.startswith(("-pl", "--projects")) for word in arguments)
            if not is_narrowed and all(home and "$" not in home for home in homes):
                arguments += ["-pl", ",".join(sorted(f":{home}" for home in homes)), "-am"]
        return arguments

    def _poms(self) -> list[Pom]:
        return reactor(self.setting.root, self.setting.suite.directory)

    def _jacoco(self) -> Plugin:
        repository = local_repository(self.folder, self.arguments, self.setting.variables)
        return Plugin(self._poms(), repository)

    def _built(self, name: str) -> list[tuple[str, Path]]:
        """Each with the folder of its module. A copied resource is not among them."""
        return [
            (pom.folder, file)
            for pom in self._poms()
            for target in [self.setting.root / pom.folder / "target"]
            for file in sorted(target.rglob(name))
            if file.is_file() and not file.relative_to(target).parts[0].endswith("classes")
        ]

    def _javac(self, arguments: list[str]) -> bool:
        home = self.setting.variables.get("JAVA_HOME")
        with suppress(MouseError):  # Maven's own error will say more
            javac = self.program(os.path.join(home, "bin/javac") if home else "javac", hint="")
            return self.ask(javac, *arguments).returncode == 0
        return False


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
