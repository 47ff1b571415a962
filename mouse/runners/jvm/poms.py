"""A reactor's modules, read from its POMs: asking Maven would take seconds."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from mouse.model.units import Unit
from mouse.project.paths import is_under
from mouse.runners.jvm.sources import Sources

_SOURCE_SETTINGS = ("sourceDirectory", "testSourceDirectory", "source", "sourceDir", "directory")
_ELSEWHERE = re.compile(r"\.\./|\$\{[\w.]*(parent|[rR]oot|multiModule)")


class Pom(NamedTuple):
    folder: str  # from the project's root
    xml: Element

    def texts(self, path: str) -> list[str]:
        """`path` is ElementTree's, with no namespaces."""
        return [(each.text or "").strip() for each in self.xml.iterfind(_anywhere(path))]

    @property
    def name(self) -> str:
        return "".join(self.texts("artifactId"))

    @property
    def mentions(self) -> set[str]:
        """Every artifact that it may use: as a dependency, a plug-in, a processor or a parent."""
        named = self.texts(".//artifactId")
        for managed in self.texts("dependencyManagement/dependencies/dependency/artifactId"):
            named.remove(managed)
        return set(named)


def reactor(root: Path, directory: str) -> list[Pom]:
    """With the modules of every profile. Empty if one cannot be read."""
    poms: dict[str, Pom] = {}
    waiting = [directory]
    while waiting:
        if (folder := os.path.normpath(waiting.pop())) in poms:
            continue
        try:
            xml = ElementTree.fromstring((root / folder / "pom.xml").read_bytes())
        except (ElementTree.ParseError, OSError, ValueError, LookupError):
            return []
        pom = poms[folder] = Pom(folder, xml)
        listed = [*pom.texts("modules/module"), *pom.texts("profiles/profile/modules/module")]
        waiting += (f"{folder}/{name.removesuffix('pom.xml')}" for name in listed)
    return list(poms.values())


def lineage(poms: Sequence[Pom], repository: Path) -> list[Pom]:
    """These, and those of their ancestors that are outside the reactor and have been fetched."""
    found, seen = list(poms), {pom.name for pom in poms}
    for pom in found:
        with suppress(OSError, ValueError, LookupError, ElementTree.ParseError):
            [group], [name], [version] = (
                pom.texts(f"parent/{field}") for field in ("groupId", "artifactId", "version")
            )
            if name not in seen:
                seen.add(name)
                file = repository.joinpath(
                    *group.split("."), name, version, f"{name}-{version}.pom"
                )
                found.append(Pom(pom.folder, ElementTree.fromstring(file.read_bytes())))
    return found


def units_of(poms: list[Pom], sources: Sources) -> list[Unit]:
    folders = [
        text for pom in poms for name in _SOURCE_SETTINGS for text in pom.texts(f".//{name}")
    ]
    names = {pom.name for pom in poms}
    if any(map(_ELSEWHERE.search, folders)) or len(names) < len(poms):
        return []
    shares_tests = any({"test-jar", "tests"} & set(pom.texts(".//*")) for pom in poms)
    units = []
    for pom in poms:
        home = os.path.normpath(f"{pom.folder}/src")
        is_vague = any("${" in name for name in pom.mentions)
        tests = [path for path in sources.tests if is_under(path, home)]
        units.append(
            Unit(
                name=pom.name,
                folder=home,
                test_files=tests,
                private=() if shares_tests else tests,
                uses=sorted((names if is_vague else names & pom.mentions) - {pom.name}),
            )
        )
    return units


def _anywhere(path: str) -> str:
    return re.sub(r"\w+", r"{*}\g<0>", path)
