"""What Mouse makes of a JVM project's files and output, with no JVM."""

import os
from pathlib import Path

import pytest

from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.runners.jvm import GRADLE, MAVEN
from mouse.runners.jvm.maven_build import MavenBuild
from mouse.runners.jvm.poms import reactor, units_of
from mouse.runners.jvm.sources import Sources
from mouse.runners.jvm.staleness import Compiled, remove_leftovers
from mouse.runners.jvm.surefire import SurefireReader
from mouse.runners.jvm.traces import error_in
from mouse.triage.environment import diagnose
from tests.harness import Project
from tests.jvm.toolchains import pom

_IN_THE_JDK = "\n\tat java.base/sun.nio.ch.Net.connect(Net.java:579)"
_IN_THE_TEST = "\n\tat app//ex.ATest.lambda$runs$0(ATest.java:7)"


@pytest.mark.parametrize(
    ("files", "maven", "gradle"),
    [
        ("pom.xml a/pom.xml build.gradle", ["."], []),
        ("settings.gradle.kts a/build.gradle.kts a/pom.xml", [], ["."]),
        ("api/pom.xml app/build.gradle app/src/test/java/ATest.java", ["api"], ["app"]),
        ("package.json android/build.gradle not-a-pom.xml", [], []),
    ],
)
def test_each_build_is_found_once(files: str, maven: list[str], gradle: list[str]) -> None:
    snapshot = dict.fromkeys(files.split(), "")

    assert list(MAVEN.detect(Path(), snapshot)) == maven
    assert list(GRADLE.detect(Path(), snapshot)) == gradle


def test_only_a_plain_command_is_recognised() -> None:
    assert MAVEN.recognises("./mvnw -Pfast '-Dtest=A$B' verify")
    assert GRADLE.recognises("gradle check")
    assert not any(map(MAVEN.recognises, ("mvn test && echo done", "mvnd test", "mvn '", "")))


@pytest.mark.parametrize(
    ("thrown", "issue"),
    [
        ("java.net.ConnectException: Connection refused", "refuses connections"),
        ("java.net.BindException: Address already in use", "port is already in use"),
        ("java.io.IOException: No space left on device", "disk is full"),
        ("java.lang.OutOfMemoryError: Java heap space", "out of memory"),
        ('java.io.IOException: Cannot run program "dot": error=2, No such file', "program dot"),
        ("java.lang.NoClassDefFoundError: org/slf4j/Logger", "org.slf4j.Logger"),
        ("java.lang.NoClassDefFoundError: ex/ATest", None),
        ("java.lang.NoClassDefFoundError: Could not initialize class org.a.B", None),
        ("org.opentest4j.AssertionFailedError: Connection refused", None),
        (f"java.net.ConnectException: thrown by the test{_IN_THE_TEST}", None),
    ],
)
def test_the_machines_errors_are_told_from_the_codes(
    project: Project, thrown: str, issue: str | None
) -> None:
    file = "my tests/src/test/java/ex/ATest.java"
    project.write({file: "\ufeffpackage ex;\r\nclass ATest {}"})
    trace = f"java.lang.RuntimeException: no{_IN_THE_TEST}\nCaused by: {thrown}{_IN_THE_JDK}"

    error_info = error_in(trace, file, "my tests", Sources(project.root, "."), install="mvn")

    assert (error_info.message, error_info.line) == ("java.lang.RuntimeException: no", 7)
    verdict = diagnose(error_info, lambda name: False)
    assert issue in str(verdict and verdict.issue) if issue else verdict is None


def test_modules_use_what_their_poms_name_unless_sources_lie_elsewhere(project: Project) -> None:
    managed = "<dependencies><dependency><artifactId>b</artifactId></dependency></dependencies>"
    parent = f"<dependencyManagement>{managed}</dependencyManagement>"
    modules = "<modules><module>a</module><module>b/pom.xml</module></modules>"
    project.write(
        {
            "pom.xml": pom("all", more=parent + modules),
            "a/pom.xml": pom("a"),
            "b/pom.xml": pom("b", uses="a"),
        }
    )

    def uses() -> dict[str, list[str]]:
        units = units_of(reactor(project.root, "."), Sources(project.root, "."))
        return {unit.name: list(unit.uses) for unit in units}

    assert uses() == {"all": [], "a": [], "b": ["a"]}
    project.replace("a/pom.xml", "<build>", "<build><sourceDirectory>../b/src</sourceDirectory>")
    assert uses() == {}
    project.write({"a/pom.xml": "<project"})
    assert uses() == {}


def test_an_edit_that_maven_cannot_be_made_to_compile_is_an_error(project: Project) -> None:
    source, record = "src/main/java/A.java", project.root.parent / "record"
    project.write({source: "class A {}", "target/classes/A.class": ""})
    os.utime(project.root / "target/classes/A.class", (1.5e9, 1.5e9))
    Compiled(record, Sources(project.root, ".")).keep()
    project.write({source: "class A { int b; }"})
    assert Compiled(record, Sources(project.root, ".")).options() == []

    os.utime(project.root / source, (1e9, 1e9))

    with pytest.raises(MouseError, match="would not compile it"):
        Compiled(record, Sources(project.root, ".")).options()


def _read(
    folder: Path, output: str, exit_code: int, *, has_failures: bool = False
) -> SurefireReader:
    (events := folder / "events").touch()
    reader = SurefireReader(
        Job(), Sources(folder, "."), folder, events, poms=[], on_compiled=lambda: None
    )
    reader.has_failures = has_failures
    for line in output.splitlines():
        reader.read(line)
    reader.end(exit_code)
    return reader


_SUREFIRE_FAILED = (
    "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-surefire-plugin:3.5.3:test"
    " (default-test) on project core: There are test failures."
)


def _kinds(reader: SurefireReader) -> set[str]:
    return {message["kind"] for message in reader.messages}


def test_a_failure_that_only_mavens_console_shows_is_no_pass(tmp_path: Path) -> None:
    reader = _read(tmp_path, _SUREFIRE_FAILED, 1)

    assert "command_failed" in _kinds(reader)
    assert reader.messages[-1]["exit_code"] == 1


def test_a_build_that_leaves_modules_out_has_stopped_early(tmp_path: Path) -> None:
    whole = _read(tmp_path, _SUREFIRE_FAILED, 1, has_failures=True)
    cut = _read(tmp_path, f"[INFO] shop ....... SKIPPED\n{_SUREFIRE_FAILED}", 1, has_failures=True)

    assert _kinds(cut) - _kinds(whole) == {"stopped_early"}
    assert "command_failed" not in _kinds(cut)


def test_failing_tests_do_not_explain_another_plug_ins_failure(tmp_path: Path) -> None:
    other = "[ERROR] Failed to execute goal org.codehaus.mojo:exec:3:exec (it) on project shop: No"

    reader = _read(tmp_path, f"{_SUREFIRE_FAILED}\n{other}", 1, has_failures=True)

    [failure] = (each for each in reader.messages if each["kind"] == "command_failed")
    assert failure["message"] == other.removeprefix("[ERROR] ")


def test_steps_that_install_upload_or_rewrite_sources_are_turned_off(project: Project) -> None:
    formatter = """<plugin><artifactId>spotless-maven-plugin</artifactId>
        <executions><execution><goals><goal>apply</goal></goals></execution></executions></plugin>"""
    project.write({"pom.xml": pom("app", plugins=formatter)})

    def guards(*goals: str) -> list[str]:
        build = MavenBuild(reactor(project.root, "."), project.root, list(goals), {})
        return [option for option, _ in build.guards()]

    assert guards("-P", "install", "test") == ["-Dspotless.skip=true"]
    assert guards("deploy")[1:] == ["-Dmaven.install.skip=true", "-Dmaven.deploy.skip=true"]


def test_what_was_built_from_a_deleted_file_is_removed(project: Project) -> None:
    gone = ("src/main/java/ex/A.java", "src/test/resources/data/a.txt")
    built = ("classes/ex/A.class", "classes/ex/A$1.class", "test-classes/data/a.txt")
    kept = "target/classes/ex/AB.class"
    project.write(dict.fromkeys([*gone, kept, *(f"target/{name}" for name in built)], ""))
    record = project.root.parent / "record"
    remove_leftovers(record, Sources(project.root, "."))
    for path in gone:
        (project.root / path).unlink()

    remove_leftovers(record, Sources(project.root, "."))

    assert [file.name for file in project.root.glob("target/*/*/*")] == ["AB.class"]
    assert not (project.root / "target/test-classes/data").exists()


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("[ERROR] Failed to execute goal on project a: Could not resolve dependencies", "mvn -U"),
        ("The JAVA_HOME environment variable is not defined correctly", "install a JDK"),
    ],
)
def test_what_is_missing_is_named_with_its_remedy(tmp_path: Path, output: str, words: str) -> None:
    [error] = _read(tmp_path, output, 1).errors

    assert (error.type, words in error.message) == ("command_not_found", True)


def test_a_wrapper_goes_first_and_build_output_is_not_scanned(project: Project) -> None:
    project.write(
        {
            "pom.xml": pom("app"),
            "mvnw": "echo '[ERROR] Failed to execute goal of the wrapper'; exit 1",
            "target/it/go/pom.xml": "",
            "target/test_generated.py": "def test_nothing(): pass",
        }
    )
    project.environ["JAVA_HOME"] = str(project.root / "none")

    report = project.run("--all")

    assert [suite["runner"] for suite in report["suites"]] == ["maven"]
    assert "of the wrapper" in report["errors"][0]["message"]
