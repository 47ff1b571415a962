"""Java projects that are built offline, with JVMs that start quickly."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile

import pytest

from tests.contract.stack import FAILING_LINE, Behaviour
from tests.harness import Project, need
from tests.jvm.toolchains import JUNIT_4, JUNIT_5, PLATFORM, QUICK_JVM
from tests.runners import environments

BROKEN_FILE = ("src/test/java/ex/BrokenTest.java", "class BrokenTest { int = ; }\n")
_FIRST_TIME = 'new java.io.File(System.getenv("MARKER")).createNewFile()'


def _marked(name: str) -> str:
    return f'new java.io.File(System.getenv("MARKER") + ".{name}")'


_BODIES = {
    "passes": "",
    "fails": f"Assertions.assertEquals(1, 2); // {FAILING_LINE}",
    "skipped": "Assumptions.assumeTrue(false);",
    "hangs": "Thread.sleep(600_000);",
    "crashes": "Runtime.getRuntime().halt(3);",
    "flaky": f"Assertions.assertFalse({_FIRST_TIME});",
    "tardy": f"if ({_FIRST_TIME}) Thread.sleep(600_000);",
    "cleans": f"{_marked('began')}.createNewFile(); while ({_marked('hold')}.exists()) Thread.sleep(20);",
}
_JARS = {
    4: (f"junit-{JUNIT_4}.jar", "hamcrest-core-1.3.jar"),
    5: (
        f"junit-jupiter-*-{JUNIT_5}.jar",
        f"junit-platform-*-{PLATFORM}.jar",
        "opentest4j-1.3.0.jar",
    ),
}


def contract_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    methods = "".join(
        f"@Test void {each}() throws Exception {{\n{_BODIES[each]}\n}}\n" for each in behaviours
    )
    if "cleans" in behaviours:
        methods += (
            f"@AfterEach void tidy() throws Exception {{ {_marked('cleaned')}.createNewFile(); }}\n"
        )
    owner = f"{name.title()}Test"
    text = f"package ex;\nimport org.junit.jupiter.api.*;\nclass {owner} {{\n{methods}}}\n"
    return f"src/test/java/ex/{owner}.java", text


def without_programs(project: Project, tool: str) -> str:
    project.environ["PATH"] = str(project.root.parent / "nothing")
    return tool


def use_maven(project: Project) -> None:
    need(shutil.which("mvn") and shutil.which("javac"), "Maven and a JDK")
    project.environ["MAVEN_OPTS"] = QUICK_JVM
    repository = environments.location(environments.MAVEN) / "repository"
    project.write({".mvn/maven.config": f"-o\n-Dmaven.repo.local={repository}\n"})


# So that one Gradle daemon is warmed up, not one for each of xdist's workers.
USES_GRADLE = pytest.mark.xdist_group("gradle")


def use_gradle(project: Project) -> None:
    need(shutil.which("javac"), "a JDK")
    environments.location(environments.MAVEN)  # the builds' jars are there
    gradle = environments.location(environments.GRADLE)
    project.environ |= gradle_variables()
    project.environ["PATH"] = f"{gradle}/bin:{project.environ['PATH']}"


def gradle_build(*, junit: int = 5, more: str = "") -> str:
    repository = environments.CACHE / environments.MAVEN / "repository"
    jars = sorted(str(jar) for pattern in _JARS[junit] for jar in repository.rglob(pattern))
    return (
        f"plugins {{ id 'java' }}\ndependencies {{ testImplementation files({jars}) }}\n"
        f"test {{ {'useJUnitPlatform()' if junit == 5 else ''}; jvmArgs({QUICK_JVM.split()}) }}\n{more}"
    )


@functools.cache
def gradle_variables() -> dict[str, str]:
    """One daemon serves this process's tests, and no others, and is stopped with it."""
    gradle, registry = environments.location(environments.GRADLE), tempfile.mkdtemp()
    variables = {
        "GRADLE_USER_HOME": str(gradle / "home"),
        "GRADLE_OPTS": f"{QUICK_JVM} '-Dorg.gradle.jvmargs={QUICK_JVM} -Xmx512m'"
        f" -Dorg.gradle.daemon.registry.base={registry} -Dorg.gradle.daemon.idletimeout=600000"
        " -Dorg.gradle.vfs.watch=false",
    }

    def stop() -> None:
        command = [str(gradle / "bin/gradle"), "--stop"]
        subprocess.run(command, env=os.environ | variables, capture_output=True, check=False)
        shutil.rmtree(registry, ignore_errors=True)

    atexit.register(stop)
    return variables
