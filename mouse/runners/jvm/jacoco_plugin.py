"""JaCoCo's plug-in for Maven: the project's own version, or the newest that is installed."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.runners.jvm.poms import Pom, lineage
from mouse.runners.reading import text_of

_NAME = "jacoco-maven-plugin"
_SUGGESTED = "0.8.13"
_NEEDED = (_NAME, "org.jacoco.agent", "org.jacoco.core", "org.jacoco.report")


def default_options(folder: Path, variables: Mapping[str, str]) -> str:
    homes = (folder, *folder.parents)
    configs = [home / ".mvn" / name for name in ("maven.config", "jvm.config") for home in homes]
    return "\n".join(
        [variables.get("MAVEN_ARGS", ""), *map(text_of, configs), variables.get("MAVEN_OPTS", "")]
    )


def local_repository(folder: Path, arguments: Sequence[str], variables: Mapping[str, str]) -> Path:
    home = Path(variables.get("HOME", ""))
    given = "\n".join([*arguments, default_options(folder, variables)])
    if named := re.search(r"-Dmaven\.repo\.local=(.+?)(?= +-|$)", given, re.MULTILINE):
        return folder / named[1].strip("\"' ")
    settings = re.sub(r"(?s)<!--.*?-->", "", text_of(home / ".m2/settings.xml"))
    if named := re.search(r"<localRepository>\s*(.+?)\s*<", settings):
        return folder / named[1].replace("${user.home}", str(home))
    return home / ".m2/repository"


class Plugin:
    def __init__(self, poms: Sequence[Pom], repository: Path) -> None:
        self._repository = repository
        self._poms = lineage(poms, repository)
        self._declared = [
            Pom(pom.folder, plugin)
            for pom in self._poms
            for plugin in pom.xml.iterfind(".//{*}plugin")
            if plugin.findtext("{*}artifactId", "").strip() == _NAME
        ]
        # The agents of two versions cannot share a JVM.
        self._version = self._own_version() or self._newest() or _SUGGESTED

    @property
    def is_installed(self) -> bool:
        return self._has(self._version)

    def goal(self, name: str) -> str:
        """With the settings of the project's first execution of it."""
        ids = [
            execution.findtext("{*}id", "default").strip()
            for plugin in self._declared
            for execution in plugin.xml.iterfind(".//{*}execution")
            if name in Pom(plugin.folder, execution).texts("goals/goal")
        ]
        return "@".join([f"org.jacoco:{_NAME}:{self._version}:{name}", *ids[:1]])

    def missing(self) -> MouseError:
        return MouseError(
            "JaCoCo is not in Maven's local repository",
            hint=f"run `mvn org.jacoco:{_NAME}:{self._version}:help`, which fetches it",
            code="command_not_found",
        )

    def _own_version(self) -> str | None:
        for version in (each for plugin in self._declared for each in plugin.texts("version")):
            if not (name := re.fullmatch(r"\$\{(.+)}", version)):
                return version
            for pom in self._poms:
                if value := pom.xml.findtext(f"{{*}}properties/{{*}}{name[1]}"):
                    return value.strip()
        return None

    def _newest(self) -> str | None:
        versions = (each.name for each in self._repository.glob(f"org/jacoco/{_NAME}/*"))
        return max(
            filter(self._has, versions),
            key=lambda version: [*map(int, re.findall(r"\d+", version))],
            default=None,
        )

    def _has(self, version: str) -> bool:
        group = self._repository / "org/jacoco"
        return all(any((group / name / version).glob("*.jar")) for name in _NEEDED)
