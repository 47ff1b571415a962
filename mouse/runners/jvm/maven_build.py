"""What a Maven build does besides running Surefire once, by its POMs and its options."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from defusedxml import ElementTree

from mouse.model.outcomes import Omission
from mouse.runners.jvm.jacoco_plugin import default_options, local_repository
from mouse.runners.jvm.poms import Pom, lineage

_VALUED = """-D --define -P --activate-profiles -pl --projects -f --file -s --settings -gs
    --global-settings -t --toolchains -T --threads -rf --resume-from -b --builder -l --log-file"""
_TEST_PLUGINS = ("maven-surefire-plugin", "maven-failsafe-plugin")
# Each plug-in, with its goal that rewrites sources and the property that turns it off.
_REWRITERS = {
    "spotless-maven-plugin": ("apply", "spotless.skip"),
    "formatter-maven-plugin": ("format", "formatter.skip"),
    "fmt-maven-plugin": ("format", "fmt.skip"),
    "impsort-maven-plugin": ("sort", "impsort.skip"),
    "sortpom-maven-plugin": ("sort", "sort.skip"),
    "spring-javaformat-maven-plugin": ("apply", "spring-javaformat.skip"),
}


class MavenBuild:
    """Every profile counts, since only Maven knows which are active."""

    def __init__(
        self, poms: list[Pom], folder: Path, arguments: list[str], variables: Mapping[str, str]
    ) -> None:
        self.poms = poms
        self.repository = local_repository(folder, arguments, variables)
        self._lineage = lineage(poms, self.repository)
        self._given = "\n".join([*arguments, default_options(folder, variables)])
        self.options, self.goals = split_options(arguments)

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._text))

    def is_given(self, option: str) -> bool:
        return option in self._given.split()

    @property
    def ends_with_surefire(self) -> bool:
        """Whether a module has nothing left to do after its first run of tests."""
        has_executions = any(plugin.texts(".//execution") for plugin in self._plugins())
        return set(self.goals) <= {"clean", "test"} and not has_executions

    @property
    def runs_tests_once(self) -> bool:
        """If not, `-Dtest` would run a test in executions that are not its own."""
        return not any(plugin.texts(".//execution") for plugin in self._plugins(*_TEST_PLUGINS))

    @property
    def has_failsafe(self) -> bool:
        return any(self._plugins("maven-failsafe-plugin")) and self.goals != ["test"]

    @property
    def can_be_narrowed(self) -> bool:
        """Mouse's list would replace the project's, and no property overrides a POM's setting."""
        return not self.mentions(r"excludesFile|<failIfNo(Specified)?Tests>\s*true")

    @property
    def sets_excludes(self) -> bool:
        surefire = self._plugins("maven-surefire-plugin")
        return any(each.texts(".//excludes") for each in surefire) or self.mentions(
            r"surefire\.excludes\b"
        )

    @property
    def retries(self) -> bool:
        return self.mentions(r"rerunFailingTestsCount[>=]\s*(?!0\b)")

    @property
    def checks_coverage(self) -> bool:
        return self._runs("jacoco-maven-plugin", "check") or "jacoco:check" in self.goals

    def guards(self) -> Iterator[tuple[str, Omission]]:
        """Each is an option that keeps a step from changing things outside `target`."""
        for name, (goal, skip) in _REWRITERS.items():
            if self._runs(name, goal):
                yield f"-D{skip}=true", Omission(what=name, why="it rewrites source files")
        if not {"install", "deploy"}.isdisjoint(self.goals):
            yield "-Dmaven.install.skip=true", Omission(what="the install phase", why="it installs")
        if "deploy" in self.goals:
            yield "-Dmaven.deploy.skip=true", Omission(what="the deploy phase", why="it uploads")

    @cached_property
    def _text(self) -> str:
        texts = (ElementTree.tostring(pom.xml, encoding="unicode") for pom in self._lineage)
        return "\n".join([self._given, *(re.sub(r"(</?)ns\d+:", r"\1", each) for each in texts)])

    def _runs(self, name: str, goal: str) -> bool:
        return any(goal in plugin.texts(".//goal") for plugin in self._plugins(name))

    def _plugins(self, *names: str) -> Iterator[Pom]:
        """A plug-in that is only managed does nothing, unless the life cycle has it anyway."""
        used = {"maven-surefire-plugin"}
        for pom in self._lineage:
            used.update(pom.texts(".//build/plugins/plugin/artifactId"))
        for pom in self._lineage:
            for element in pom.xml.iterfind(".//{*}plugin"):
                plugin = Pom(pom.folder, element)
                if plugin.name in (names or used) and plugin.name in used:
                    yield plugin


def split_options(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The options, with their values, and the goals."""
    options: list[str] = []
    goals: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        (options if word.startswith("-") or before in _VALUED.split() else goals).append(word)
    return options, goals
