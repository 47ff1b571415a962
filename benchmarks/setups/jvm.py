"""Maven and Gradle, with the list for Ruby."""

import os
from collections.abc import Sequence
from pathlib import Path

from benchmarks.setups import ruby
from benchmarks.setups.model import Changes, Replace, Setup, Shell, Step, Variables
from tests.jvm import projects
from tests.jvm.toolchains import EVERY_METHOD, JACOCO, QUICK_JVM, plugin, pom
from tests.runners import environments

_PRICE, _PRICE_TEST = "src/main/java/Price.java", "src/test/java/PriceTest.java"
_REPOSITORY = environments.CACHE / environments.MAVEN / "repository"
_BREAK: Changes = {_PRICE: Replace("n * 2", "n * 3")}
_BREAK_FOR_TWO: Changes = {_PRICE: Replace("n * 2", "n + 1")}
_UNTESTED: Changes = {_PRICE: Replace("{", "{ static int tax() { return 1; }")}
_EXPECTED = "src/test/resources/expected.md"
_READS_IT = 'new String(getClass().getResourceAsStream("/expected.md").readAllBytes()).equals("2")'
_FAILSAFE = ("failsafe", "integration-test", "verify")


def _test(name: str, condition: str) -> str:
    return f"""
        import org.junit.jupiter.api.*;
        class {name} {{
            static int tries;
            @Test void holds() throws Exception {{ Assertions.assertTrue({condition}); }}
        }}
    """


_SOURCES = {
    _PRICE: "interface Price { static int of(int n) { return n * 2; } }",
    _PRICE_TEST: _test("PriceTest", "Price.of(1) == 2"),
}
_PRICE_IT = {"src/test/java/PriceIT.java": _test("PriceIT", "Price.of(2) == 4")}


def _with_maven(root: Path) -> Variables:
    repository = environments.location(environments.MAVEN) / "repository"
    (root / ".mvn").mkdir()
    (root / ".mvn/maven.config").write_text(f"-o\n-Dmaven.repo.local={repository}\n")
    return Variables(shared={"MAVEN_OPTS": QUICK_JVM})


def _with_gradle(root: Path) -> Variables:
    path = f"{environments.location(environments.GRADLE)}/bin{os.pathsep}{os.environ['PATH']}"
    return Variables(shared={**projects.gradle_variables(), "PATH": path})


def _setup(
    command: str,
    name: str,
    files: Changes,
    *steps: Step,
    not_checked: Sequence[str] = (),
    in_ci: bool = False,
) -> Setup:
    is_maven = command.startswith("mvn")
    is_usual = command in ("mvn test", "gradle test")
    settings = {} if is_usual else {"mouse.toml": f'[[suite]]\ncommand = "{command}"\n'}
    first = {".gitignore": "target/\nbuild/\n.gradle/\n", **_SOURCES, **settings, **files}
    return Setup(
        name=name,
        runner="maven" if is_maven else "gradle",
        command=command,
        toolchain=_with_maven if is_maven else _with_gradle,
        steps=[Step(first, passes=True), *steps],
        writes=["target", "build", ".gradle"],
        not_checked=not_checked,
        in_ci=in_ci,
    )


SETUPS = [
    _setup(
        "mvn test",
        "another plug-in in phase test honours maven.test.failure.ignore",
        {"pom.xml": pom("app", plugins=plugin(*_FAILSAFE, phase="test")), **_PRICE_IT},
        Step(_BREAK_FOR_TWO, passes=False),
        in_ci=True,
    ),
    _setup(
        "mvn test",
        "a test reads a Markdown resource",
        {"pom.xml": pom("app"), _PRICE_TEST: _test("PriceTest", _READS_IT), _EXPECTED: "2"},
        Step({_EXPECTED: "3"}, passes=False),
        in_ci=True,
    ),
    _setup(
        "mvn test",
        "a resource is deleted, and its copy stays in target",
        {"pom.xml": pom("app"), _PRICE_TEST: _test("PriceTest", _READS_IT), _EXPECTED: "2"},
        Step({_EXPECTED: None}, passes=False),
    ),
    _setup(
        "mvn verify",
        "Failsafe runs in verify",
        {"pom.xml": pom("app", plugins=plugin("jar") + plugin(*_FAILSAFE)), **_PRICE_IT},
        Step(_BREAK_FOR_TWO, passes=False),
    ),
    _setup(
        "mvn verify",
        "JaCoCo checks coverage",
        {
            "pom.xml": pom(
                "app",
                plugins=plugin("jar")
                + plugin("jacoco", "prepare-agent", "check", settings=EVERY_METHOD),
            )
        },
        Step(_UNTESTED, passes=False, needs_full=True),
    ),
    _setup(
        "mvn test",
        "the POM sets testFailureIgnore",
        {"pom.xml": pom("app", surefire="<testFailureIgnore>true</testFailureIgnore>")},
        Step(_BREAK, passes=True),
    ),
    _setup(
        "mvn test",
        "maven.config asks Surefire to rerun failures",
        {
            "pom.xml": pom("app"),
            "options": Shell("echo -Dsurefire.rerunFailingTestsCount=2 >>.mvn/maven.config"),
            _PRICE_TEST: _test("PriceTest", "++tries > 1 && Price.of(1) == 2"),
        },
        Step(_BREAK, passes=False),
    ),
    _setup(
        "gradle test",
        "the test task sets ignoreFailures",
        {"build.gradle": projects.gradle_build(more="test.ignoreFailures = true")},
        Step(_BREAK, passes=True),
    ),
    _setup(
        "gradle test",
        "the test task is finalized by a coverage check",
        {
            "build.gradle": projects.gradle_build(
                more=f"""
                apply plugin: 'jacoco'
                jacoco.toolVersion = '{JACOCO}'
                repositories {{ maven {{ url = uri('{_REPOSITORY}') }} }}
                jacocoTestCoverageVerification.violationRules {{ rule {{ limit {{ minimum = 1.0 }} }} }}
                test.finalizedBy jacocoTestCoverageVerification
                """
            )
        },
        Step(_UNTESTED, passes=False, needs_full=True),
    ),
    _setup(
        "gradle check --build-cache",
        "check has a second test task, chosen by tag, and a task that reads the README",
        {
            "build.gradle": projects.gradle_build(
                more="""
                test { useJUnitPlatform { excludeTags 'slow' } }
                tasks.register('slowTest', Test) {
                    testClassesDirs = sourceSets.test.output.classesDirs
                    classpath = sourceSets.test.runtimeClasspath
                    useJUnitPlatform { includeTags 'slow' }
                }
                tasks.register('docs', Exec) { commandLine 'grep', 'Usage', 'README.md' }
                check.dependsOn 'slowTest', 'docs'
                """
            ),
            "README.md": "Usage\n",
            "src/test/java/SlowTest.java": _test("SlowTest", "Price.of(2) == 4").replace(
                "class ", '@Tag("slow") class '
            ),
        },
        Step({"README.md": "Use\n"}, passes=False),
        Step({"README.md": "Usage\n", **_BREAK_FOR_TWO}, passes=False),
    ),
    *ruby.SETUPS,
]
