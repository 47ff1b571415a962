"""Compiles the classes that JUnit finds on the tests' class path."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mouse.project.digests import digest_of
from mouse.runners.process.reaper import PROBES

_SERVICES = {
    "platform.launcher.TestExecutionListener": ("MouseProbe", "MouseStop"),
    "platform.launcher.PostDiscoveryFilter": ("MouseFilter",),
    "jupiter.api.extension.Extension": ("MouseStop$Condition",),
}
# As much of JUnit as the probe is compiled against: the project's own may not be downloaded yet.
_IMPORTS = "import java.util.*; import org.junit.platform.engine.*;"
_OUTLINES = {
    "platform.engine.TestSource": "interface TestSource {}",
    "platform.engine.TestDescriptor": "interface TestDescriptor { Optional<TestSource> getSource(); }",
    "platform.engine.Filter": "interface Filter<T> { FilterResult apply(T test); }",
    "platform.engine.FilterResult": """class FilterResult {
        public static native FilterResult includedIf(boolean included); }""",
    "platform.engine.TestExecutionResult": """class TestExecutionResult { public enum Status {}
        public native Status getStatus(); public native Optional<Throwable> getThrowable(); }""",
    "platform.engine.support.descriptor.ClassSource": """class ClassSource implements TestSource {
        public native String getClassName(); }""",
    "platform.engine.support.descriptor.MethodSource": """class MethodSource implements TestSource {
        public native String getClassName(); public native String getMethodName(); }""",
    "platform.launcher.PostDiscoveryFilter": """interface PostDiscoveryFilter
        extends Filter<TestDescriptor> {}""",
    "platform.launcher.TestExecutionListener": "interface TestExecutionListener {}",
    "platform.launcher.TestIdentifier": """class TestIdentifier { public native boolean isTest();
        public native Optional<TestSource> getSource();
        public native String getLegacyReportingName(); }""",
    "platform.launcher.TestPlan": """class TestPlan {
        public native Set<TestIdentifier> getChildren(TestIdentifier parent);
        public native Optional<TestIdentifier> getParent(TestIdentifier child); }""",
    "jupiter.api.extension.ExtensionContext": "interface ExtensionContext {}",
    "jupiter.api.extension.ExecutionCondition": """interface ExecutionCondition {
        ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context); }""",
    "jupiter.api.extension.ConditionEvaluationResult": """class ConditionEvaluationResult {
        public static native ConditionEvaluationResult enabled(String reason);
        public static native ConditionEvaluationResult disabled(String reason); }""",
}


def compiled_probe(scratch: Path, javac: Callable[[list[str]], bool]) -> Path | None:
    """The folder of its classes, which is kept. None if it does not compile."""
    sources = sorted(PROBES.glob("jvm/*.java"))
    kept = scratch / f"probe-{digest_of(b''.join(map(Path.read_bytes, sources)))}"
    if kept.exists():
        return kept
    with tempfile.TemporaryDirectory(dir=scratch) as work:
        classes = Path(work, "classes")
        services = classes / "META-INF/services"
        services.mkdir(parents=True)
        for service, names in _SERVICES.items():
            listed = "".join(f"mouse.probe.{name}\n" for name in names)
            (services / f"org.junit.{service}").write_text(listed)
        for name, outline in _OUTLINES.items():
            package, _, simple = f"org.junit.{name}".rpartition(".")
            sources.append(Path(work, f"{simple}.java"))
            sources[-1].write_text(f"package {package}; {_IMPORTS} public {outline}")
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-source", "8", "-target", "8"]
        if not javac([*options, "-d", str(classes), *map(str, sources)]):
            return None
        shutil.rmtree(classes / "org")
        with suppress(OSError):  # another process got there first
            os.rename(classes, kept)
    return kept
