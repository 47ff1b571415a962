"""Maven and Gradle on a project of three modules, with every kind of JUnit test."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.daemon.support import spawn
from tests.harness import Project, counts, eventually, failed_ids
from tests.jvm import projects
from tests.jvm.toolchains import EVERY_METHOD, plugin, pom

PRICE = "core/src/main/java/ex/Price.java"
PRICE_TEST = "core/src/test/java/ex/PriceTest.java"
CART_TEST = "shop/src/test/java/ex/CartTest.java"
OLD_TEST = "old/src/test/java/ex/OldTest.java"
SOURCES = {
    PRICE: "package ex; public class Price { public static int of(int n) { return n * 2; } }",
    PRICE_TEST: """
        package ex;
        import static org.junit.jupiter.api.Assertions.*;
        import java.util.stream.Stream;
        import org.junit.jupiter.api.*;
        import org.junit.jupiter.params.*;
        import org.junit.jupiter.params.provider.*;
        @DisplayName("Prices") class PriceTest {
            @ParameterizedTest @ValueSource(ints = {0, 1}) void doubles(int n) {
                assertEquals(n + n, Price.of(n));
            }
            @TestFactory Stream<DynamicTest> made() {
                return Stream.of("a", "a").map(name -> DynamicTest.dynamicTest(name, () -> {}));
            }
            @Disabled @Test void off() {}
            @Nested class Inner { @Test @DisplayName("é") void one() { assertEquals(2, Price.of(1)); } }
        }
        class StowawayTest { @Test void hidden() {} }
    """,
    "core/src/test/java/ex/LeftOutTest.java": """
        package ex;
        class LeftOutTest { @org.junit.jupiter.api.Test void never() { throw new Error(); } }
    """,
    CART_TEST: """
        package ex;
        import org.junit.jupiter.api.*;
        class CartTest {
            @BeforeAll static void stock() { Assertions.assertEquals(6, Price.of(3)); }
            @Test void totals() {}
        }
    """,
    OLD_TEST: """
        package ex;
        import org.junit.*;
        import org.junit.runners.Parameterized;
        @org.junit.runner.RunWith(Parameterized.class) public class OldTest {
            @Parameterized.Parameters public static Object[] values() { return new Object[] {1, 2}; }
            @Parameterized.Parameter public int n;
            @Test public void small() {
                Assert.assertTrue(n < 3);
            }
        }
    """,
}


def _maven(project: Project) -> None:
    projects.use_maven(project)
    modules = "<module>core</module><module>shop</module><module>old</module>"
    excludes = "<excludes><exclude>**/LeftOut*</exclude></excludes>"
    project.write(
        {
            "pom.xml": pom("all", more=f"<packaging>pom</packaging><modules>{modules}</modules>"),
            "core/pom.xml": pom("core", surefire=excludes),
            "shop/pom.xml": pom("shop", uses="core"),
            "old/pom.xml": pom("old", junit=4),
        }
    )


def _gradle(project: Project) -> None:
    projects.use_gradle(project)
    uses_core = "dependencies { implementation project(':core') }"
    project.write(
        {
            "settings.gradle": "include 'core', 'shop', 'old'",
            "gradle.properties": "org.gradle.configuration-cache=true",
            "core/build.gradle": projects.gradle_build(
                more="test { exclude '**/LeftOut*'; failFast = true }"
            ),
            "shop/build.gradle": projects.gradle_build(more=uses_core),
            "old/build.gradle": projects.gradle_build(junit=4),
        }
    )


@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    "prepare",
    [
        pytest.param(_maven, marks=pytest.mark.thorough),
        pytest.param(_gradle, marks=projects.USES_GRADLE),
    ],
)
def test_modules_choose_the_tests_and_every_kind_is_counted_and_can_be_run_again(
    project: Project, prepare: Callable[[Project], None]
) -> None:
    prepare(project)
    project.write(SOURCES)
    assert counts(project.run("--all")) == (9, 0, 1)

    # As when an older copy is put back, which Maven by itself would not compile.
    project.replace(PRICE, "n * 2", "n * 3")
    os.utime(project.root / PRICE, (time.time() - 3600,) * 2)
    report = project.run(PRICE, "--retries=1")

    expected = {
        "core:ex.PriceTest#doubles(int)[2]": (PRICE_TEST, 9),
        "core:ex.PriceTest$Inner#one": (PRICE_TEST, 15),
    }
    if prepare is _gradle:  # Maven does not start a module that needs a failed one
        expected["shop:ex.CartTest"] = (CART_TEST, 4)
    assert counts(report) == (4, len(expected), 1)  # and none of the module that does not use it
    failures = {failure["test_id"]: failure for failure in report["failures"]}
    assert {name: (each["file"], each["line"]) for name, each in failures.items()} == expected
    for failure in failures.values():
        assert failure["classification"] == "real_failure"
    nested = failures["core:ex.PriceTest$Inner#one"]
    assert [retry["result"] for retry in nested["retry_results"]] == ["fail"]
    pasted = subprocess.run(
        ["sh", "-c", nested["rerun_command"]],
        cwd=project.root,
        env=project.environ,
        capture_output=True,
        text=True,
    )
    assert "Tests run: 1, Failures: 1" in pasted.stdout or "1 test completed, 1 f" in pasted.stderr

    project.replace(OLD_TEST, "n < 3", "n < 2")
    report = project.run("--all", "--filter=small", "--retries=0")

    assert (counts(report), failed_ids(report)) == ((1, 1, 0), {"old:ex.OldTest#small[1]"})
    assert report["failures"][0]["line"] == 8


def test_old_reports_are_no_results_and_a_junit_4_crash_lets_other_classes_run(
    project: Project,
) -> None:
    projects.use_maven(project)
    test = "public class {}Test {{ @org.junit.Test public void runs() {{ {} }} }}"
    project.write(
        {
            "pom.xml": pom("old", junit=4),
            "src/test/java/DeadlyTest.java": test.format("Deadly", "System.exit(3);"),
            "src/test/java/SoundTest.java": test.format("Sound", ""),
            "target/surefire-reports/TEST-Gone.xml": """
                <testsuite><testcase classname="Gone" name="passed"/></testsuite>
            """,
        }
    )

    report = project.run("--all", "--retries=0")

    assert (counts(report), failed_ids(report)) == ((1, 1, 0), {"src/test/java/DeadlyTest.java"})


@projects.USES_GRADLE
def test_a_test_that_exits_with_code_0_is_no_pass_under_gradle(project: Project) -> None:
    projects.use_gradle(project)
    test = "class ExitTest { @org.junit.jupiter.api.Test void leaves() { System.exit(0); } }"
    project.write({"build.gradle": projects.gradle_build(), "src/test/java/ExitTest.java": test})

    assert failed_ids(project.run("--all", "--retries=0")) == {"ExitTest#leaves"}


@projects.USES_GRADLE
def test_a_test_does_not_outlive_its_run_in_gradles_daemon(project: Project) -> None:
    projects.use_gradle(project)
    marker = project.root.parent / "pid"
    project.write(
        {
            "build.gradle": projects.gradle_build(),
            "src/test/java/SpinsTest.java": f"""
                import java.nio.file.*;
                class SpinsTest {{ @org.junit.jupiter.api.Test void spins() throws Exception {{
                    Files.writeString(Path.of("{marker}"), "" + ProcessHandle.current().pid());
                    while (true) Thread.sleep(100);
                }} }}
            """,
        }
    )
    command = project.command("run", "--all")
    with subprocess.Popen(command, env=project.environ, stdout=subprocess.DEVNULL) as mouse:
        try:
            pid = eventually(lambda: marker.exists() and marker.read_text())
        finally:
            mouse.kill()

    eventually(lambda: not Path(f"/proc/{pid}").exists())


@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    "tool", ["maven", pytest.param("gradle", marks=[pytest.mark.thorough, projects.USES_GRADLE])]
)
def test_a_stop_skips_the_next_test_and_all_clean_up_runs(project: Project, tool: str) -> None:
    if tool == "maven":
        projects.use_maven(project)
        project.write({"pom.xml": pom("app")})
    else:
        projects.use_gradle(project)
        project.write({"build.gradle": projects.gradle_build()})
    marks = project.root.parent
    test = f"""
        import java.io.File;
        import org.junit.jupiter.api.*;
        @TestMethodOrder(MethodOrderer.MethodName.class) class SlowTest {{
            static void mark(String name) throws Exception {{ new File("{marks}", name).createNewFile(); }}
            @Test void first() throws Exception {{
                if (Boolean.getBoolean("junit.jupiter.extensions.autodetection.enabled")) mark("seen");
                mark("began");
                while (!new File(System.getProperty("mouse.stop")).exists()) Thread.sleep(20);
            }}
            @Test void second() throws Exception {{ mark("second"); }}
            @AfterEach void each() throws Exception {{ mark("each"); }}
            @AfterAll static void all() throws Exception {{ mark("all"); }}
        }}
    """
    project.write({"src/test/java/SlowTest.java": test})

    project.mouse("start")
    with spawn(project, "wait", "--full") as waiter:
        try:
            # A cold build on a busy machine outlasts `eventually`. The test has its own timeout.
            while waiter.poll() is None and not (marks / "began").exists():
                time.sleep(0.1)
            project.mouse("pause")
        finally:
            waiter.kill()

    assert [name for name in ("seen", "second", "each", "all") if (marks / name).exists()] == [
        "each",
        "all",
    ]


_HALF_TESTED = {
    "src/main/java/Price.java": "class Price { static int of() { return 2; } }",
    "src/test/java/PriceTest.java": """
        import org.junit.jupiter.api.*;
        class PriceTest {
            static int tries;
            @Test void second() { Assertions.assertEquals(Price.of(), ++tries); }
        }
    """,
}


@pytest.mark.timeout(300)
def test_mavens_retries_and_coverage_check_both_count(project: Project) -> None:
    projects.use_maven(project)
    check = plugin("jacoco", "prepare-agent", "check", settings=EVERY_METHOD)
    retries = "<rerunFailingTestsCount>1</rerunFailingTestsCount>"
    project.write(
        _HALF_TESTED
        | {
            "pom.xml": pom("app", surefire=retries, plugins=plugin("jar") + check),
            "mouse.toml": '[[suite]]\ncommand = "mvn verify"',
        }
    )

    report = project.run("--all", "--retries=0")

    assert failed_ids(report) == {"mvn verify"}
    assert "Coverage checks have not been met" in report["failures"][0]["error_message"]
    assert [each["test_name"] for each in report["flaky_candidates"]] == ["second"]


@pytest.mark.thorough
@pytest.mark.timeout(300)
@projects.USES_GRADLE
def test_gradle_ignores_failures_as_it_is_told_but_not_a_finalizers(project: Project) -> None:
    projects.use_gradle(project)
    more = """
        tasks.register('docs', Exec) { commandLine 'grep', 'Usage', 'README.md' }
        test { ignoreFailures = true; finalizedBy 'docs' }
    """
    build = {"build.gradle": projects.gradle_build(more=more), "README.md": "Usage"}
    project.write(_HALF_TESTED | build)
    assert project.run("--all", "--retries=0")["status"] == "pass"

    project.write({"README.md": "Use"})

    assert "gradle test" in failed_ids(project.run("--all", "--retries=0"))
