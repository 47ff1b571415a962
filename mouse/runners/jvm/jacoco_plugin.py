"""JaCoCo's plug-in for Maven: the project's own version, or the newest that is installed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from defusedxml import ElementTree

from mouse.model.errors import MouseError
from mouse.runners.jvm.poms import Pom

_NAME = "jacoco-maven-plugin"
_SUGGESTED = "0.8.13"
_NEEDED = (_NAME, "org.jacoco.agent", "org.jacoco.core", "org.jacoco.report")


def local_repository(folder: Path, arguments: Sequence[str], variables: Mapping[str, str]) -> Path:
    home = Path(variables.get("HOME", ""))
    configs = [each / ".mvn/maven.config" for each in (folder, *folder.parents)]
    given = [*arguments, variables.get("MAVEN_ARGS", ""), *map(_text, configs)]
    if named := re.search(
        r"-Dmaven\.repo\.local=(.+?)(?= +-|$)",
        "\n".join([*given, variables.get("MAVEN_OPTS", "")]),
        re.MULTILINE,
    ):
        return folder / named[1].strip("\"' ")
    settings = re.sub(r"(?s)<!--.*?-->", "", _text(home / ".m2/settings.xml"))
    if named := re.search(r"<localRepository>\s*(.+?)\s*<", settings):
        return folder / named[1].replace("${user.home}", str(home))
    return home / ".m2/repository"


class Plugin:
    def __init__(self, poms: Sequence[Pom], repository: Path) -> None:
        self._repository = repository
        self._poms = [*poms, *(each for pom in poms[:1] for each in self._ancestors(pom))]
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

    def _ancestors(self, pom: Pom) -> Iterator[Pom]:
        seen = set()
        with suppress(OSError, ValueError, ElementTree.ParseError):
            while True:
                [group], [name], [version] = (
                    pom.texts(f"parent/{field}") for field in ("groupId", "artifactId", "version")
                )
                file = self._repository.joinpath(*group.split("."), name, version)
                if file in seen:
                    return
                seen.add(file)
                xml = ElementTree.fromstring((file / f"{name}-{version}.pom").read_bytes())
                yield (pom := Pom(pom.folder, xml))


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace") if file.is_file() else ""
