"""A Maven repository and a Gradle, from which the tests' projects are built offline."""

import subprocess
from pathlib import Path

JUNIT_4, JUNIT_5, PLATFORM = "4.13.2", "5.14.2", "1.14.2"
JACOCO = "0.8.13"
GRADLE = "gradle=9.3.1"
QUICK_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xshare:auto -XX:-UsePerfData"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)
EVERY_METHOD = (  # JaCoCo's rule that no method is left untested
    "<rules><rule><element>BUNDLE</element><limits><limit><counter>METHOD</counter>"
    "<value>MISSEDCOUNT</value><maximum>0</maximum></limit></limits></rule></rules>"
)
_PLUGINS = {"resources": "3.3.1", "compiler": "3.13.0", "surefire": "3.5.3"}
_FOR_VERIFY = {"jar": "3.4.1", "failsafe": "3.5.3"}
_LIBRARIES = {
    4: ("junit", "junit", JUNIT_4),
    5: ("org.junit.jupiter", "junit-jupiter", JUNIT_5),
}
MAVEN = repr((_PLUGINS, _FOR_VERIFY, _LIBRARIES, JACOCO))


def pom(
    name: str,
    *,
    junit: int = 5,
    uses: str = "",
    more: str = "",
    surefire: str = "",
    plugins: str = "",
) -> str:
    needs = [(*_LIBRARIES[junit], "test"), *(("ex", each, "1", "compile") for each in uses.split())]
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
        f"<version>{version}</version><scope>{scope}</scope></dependency>"
        for group, artifact, version, scope in needs
    )
    usual = "".join(
        f"<plugin><artifactId>maven-{plugin}-plugin</artifactId><version>{version}</version>"
        f"<configuration>{surefire if plugin == 'surefire' else ''}</configuration></plugin>"
        for plugin, version in _PLUGINS.items()
    )
    return (
        '<project xmlns="http://maven.apache.org/POM/4.0.0"><modelVersion>4.0.0</modelVersion>'
        f"<groupId>ex</groupId><artifactId>{name}</artifactId><version>1</version>{more}"
        f"<properties><argLine>{QUICK_JVM}</argLine>"
        "<project.build.sourceEncoding>UTF-8</project.build.sourceEncoding></properties>"
        f"<dependencies>{dependencies}</dependencies>"
        f"<build><plugins>{usual}{plugins}</plugins></build></project>\n"
    )


def plugin(name: str, *goals: str, phase: str = "", settings: str = "") -> str:
    """JaCoCo, or one of the plug-ins that `verify` needs, with an execution of these goals."""
    identity = (
        f"<groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId><version>{JACOCO}"
        if name == "jacoco"
        else f"<artifactId>maven-{name}-plugin</artifactId><version>{_FOR_VERIFY[name]}"
    )
    listed = "".join(f"<goal>{goal}</goal>" for goal in goals)
    execution = (
        f"<execution>{phase and f'<phase>{phase}</phase>'}<goals>{listed}</goals></execution>"
    )
    return (
        f"<plugin>{identity}</version><configuration>{settings}</configuration>"
        f"<executions>{execution if goals else ''}</executions></plugin>"
    )


def build_maven(folder: Path) -> None:
    """Surefire fetches what runs a framework only once it meets a test."""
    for junit, annotation in ((4, "org.junit.Test"), (5, "org.junit.jupiter.api.Test")):
        seed = folder / f"seed{junit}"
        (seed / "src/test/java").mkdir(parents=True, exist_ok=True)
        (seed / "pom.xml").write_text(pom("seed", junit=junit))
        test = f"public class SeedTest {{ @{annotation} public void passes() {{}} }}"
        (seed / "src/test/java/SeedTest.java").write_text(test)
        options = [f"-Dmaven.repo.local={folder}/repository", "-Dmaven.artifact.threads=8"]
        subprocess.run(["mvn", "-B", "-q", *options, "test"], cwd=seed, check=True)
    # Gradle's report needs JaCoCo's tasks for Ant, which a build that depends on them fetches.
    ant = f"<groupId>org.jacoco</groupId><artifactId>org.jacoco.ant</artifactId><version>{JACOCO}</version>"
    with_ant = pom("seed").replace(
        "<dependencies>", f"<dependencies><dependency>{ant}</dependency>"
    )
    (seed / "pom.xml").write_text(with_ant)
    agent = f"org.jacoco:jacoco-maven-plugin:{JACOCO}:prepare-agent"
    subprocess.run(["mvn", "-B", "-q", *options, agent, "compile"], cwd=seed, check=True)
    plugins = plugin("jar") + plugin("failsafe", "integration-test", "verify")
    (seed / "pom.xml").write_text(pom("seed", plugins=plugins))
    subprocess.run(["mvn", "-B", "-q", *options, "verify"], cwd=seed, check=True)


def build_gradle(folder: Path) -> None:
    """Without conda-forge's own JDK: the system's serves both tools."""
    create = ["micromamba", "create", "-qy", "--no-deps", "--override-channels", "-c"]
    subprocess.run([*create, "conda-forge", "-p", folder, GRADLE], check=True)
