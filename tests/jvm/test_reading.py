"""What Mouse makes of a JVM project's files and output, with no JVM."""

import os
from pathlib import Path

import pytest

from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.runners.jvm import GRADLE, MAVEN
from mouse.runners.jvm.poms import reactor, units_of
from mouse.runners.jvm.sources import Sources
from mouse.runners.jvm.staleness import Compiled
from mouse.runners.jvm.surefire import SurefireReader
from mouse.runners.jvm.traces import fault_in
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
def test_the_machines_faults_are_told_from_the_codes(
    project: Project, thrown: str, issue: str | None
) -> None:
    file = "my tests/src/test/java/ex/ATest.java"
    project.write({file: "\ufeffpackage ex;\r\nclass ATest {}"})
    trace = f"java.lang.RuntimeException: no{_IN_THE_TEST}\nCaused by: {thrown}{_IN_THE_JDK}"

    fault = fault_in(trace, file, "my tests", Sources(project.root, "."), install="mvn")

    assert (fault.message, fault.line) == ("java.lang.RuntimeException: no", 7)
    verdict = diagnose(fault, lambda name: False)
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


def test_a_failure_that_only_mavens_console_shows_is_no_pass(tmp_path: Path) -> None:
    reader = _read(tmp_path, "[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 0", 0)

    assert reader.messages[-1] == {"kind": "done", "exit_code": 1}


def test_a_build_that_leaves_modules_out_is_not_complete(tmp_path: Path) -> None:
    output = "[INFO] shop ....... SKIPPED\n[ERROR] Failed to execute goal: There are test failures."

    reader = _read(tmp_path, output, 1, has_failures=True)

    assert "left modules out" in reader.errors[0].message
    assert all(message["kind"] != "done" for message in reader.messages)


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
