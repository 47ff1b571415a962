"""Maven and Gradle."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of, is_under
from mouse.runners.comparing import by_options
from mouse.runners.ecosystem import Ecosystem
from mouse.runners.jvm.suffixes import SUFFIXES
from mouse.runners.protocol import Runner, RunnerContext, RunnerKind

_MAVEN_FILES = ("pom.xml",)
_GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_FOR_A_SHELL = re.compile(r"[;&|<>`$\n]")


def _builds(files: Snapshot, names: tuple[str, ...]) -> list[str]:
    """The outermost folders that have such a file: those within them are their modules."""
    folders = {folder_of(p) for p in files if p.endswith(names) and os.path.basename(p) in names}
    outermost: list[str] = []
    for folder in sorted(folders, key=lambda folder: (folder != ".", folder)):
        if not any(is_under(folder, outer) for outer in outermost):
            outermost.append(folder)
    return outermost


def _detect_maven(root: Path, files: Snapshot) -> Iterable[str]:
    if not (found := _builds(files, _MAVEN_FILES)):
        return ()
    gradle = _builds(files, _GRADLE_FILES[:2])
    return [f for f in found if f in gradle or not any(is_under(f, each) for each in gradle)]


def _detect_gradle(root: Path, files: Snapshot) -> Iterable[str]:
    """Where both tools build the same code, its tests must not run twice."""
    if not (found := _builds(files, _GRADLE_FILES)):
        return ()
    maven = _detect_maven(root, files)
    # The Android shell of a React Native or Flutter app has a build file, and no tests.
    return [
        folder
        for folder in found
        if not any(is_under(folder, each) for each in maven)
        and (folder == "." or any("test" in p.lower() and _is_source_in(p, folder) for p in files))
    ]


def _is_source_in(path: str, folder: str) -> bool:
    return path.endswith(SUFFIXES) and is_under(path, folder)


def _starts_with(command: str, *programs: str) -> bool:
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    is_plain = bool(words) and not _FOR_A_SHELL.search(re.sub(r"'[^']*'", "", command))
    return is_plain and os.path.basename(words[0]) in programs


def _maven(context: RunnerContext) -> Runner:
    from mouse.runners.jvm.maven import MavenRunner

    return MavenRunner(context)


def _gradle(context: RunnerContext) -> Runner:
    from mouse.runners.jvm.gradle import GradleRunner

    return GradleRunner(context)


MAVEN = RunnerKind(
    name="maven",
    language="java",
    detect=_detect_maven,
    recognises=lambda command: _starts_with(command, "mvn", "mvnw"),
    looks_for="pom.xml",
    make=_maven,
    compare=by_options(
        start=r"\S*mvnw?(?=.* (test|package|verify|install)\b)(?!.*-DskipTests)",
        harmless=r"clean|test|-(B|V|U|e|q|ntp)|--(batch-mode|no-transfer-progress|show-version"
        r"|errors|quiet|update-snapshots)|(-f|--file) pom\.xml",
    ),
    suffixes=SUFFIXES,
)
GRADLE = RunnerKind(
    name="gradle",
    language="java",
    detect=_detect_gradle,
    recognises=lambda command: _starts_with(command, "gradle", "gradlew"),
    looks_for="build.gradle or settings.gradle",
    make=_gradle,
    compare=by_options(
        start=r"\S*gradlew?(?=.* (test|check|build)\b)(?!.*-x test)",
        harmless=r"clean|test|-[isS]|--(no-daemon|stacktrace|info|continue|scan|console=\w+)",
    ),
    suffixes=SUFFIXES,
)
JAVA = Ecosystem(language="java", code_suffixes=(".java", ".kt"))
