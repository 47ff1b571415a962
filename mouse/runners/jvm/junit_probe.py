"""Compiles the listener that the JUnit Platform finds on the tests' class path."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mouse.project.digests import digest_of
from mouse.runners.jvm.runner import PROBES

_SERVICES = {"TestExecutionListener": "MouseProbe", "PostDiscoveryFilter": "MouseFilter"}
# As much of JUnit as the probe is compiled against: the project's own may not be downloaded yet.
_IMPORTS = "import java.util.*; import org.junit.platform.engine.*;"
_OUTLINES = {
    "engine.TestSource": "interface TestSource {}",
    "engine.TestDescriptor": "interface TestDescriptor { Optional<TestSource> getSource(); }",
    "engine.Filter": "interface Filter<T> { FilterResult apply(T test); }",
    "engine.FilterResult": """class FilterResult {
        public static native FilterResult includedIf(boolean included); }""",
    "engine.TestExecutionResult": """class TestExecutionResult { public enum Status {}
        public native Status getStatus(); public native Optional<Throwable> getThrowable(); }""",
    "engine.support.descriptor.ClassSource": """class ClassSource implements TestSource {
        public native String getClassName(); }""",
    "engine.support.descriptor.MethodSource": """class MethodSource implements TestSource {
        public native String getClassName(); public native String getMethodName(); }""",
    "launcher.PostDiscoveryFilter": "interface PostDiscoveryFilter extends Filter<TestDescriptor> {}",
    "launcher.TestExecutionListener": "interface TestExecutionListener {}",
    "launcher.TestIdentifier": """class TestIdentifier { public native boolean isTest();
        public native Optional<TestSource> getSource();
        public native String getLegacyReportingName(); }""",
    "launcher.TestPlan": """class TestPlan {
        public native Set<TestIdentifier> getChildren(TestIdentifier parent);
        public native Optional<TestIdentifier> getParent(TestIdentifier child); }""",
}


def compiled_probe(scratch: Path, javac: Callable[[list[str]], bool]) -> Path | None:
    """The folder of its classes, which is kept. None if it does not compile."""
    sources = [PROBES / f"{name}.java" for name in _SERVICES.values()]
    kept = scratch / f"probe-{digest_of(b''.join(map(Path.read_bytes, sources)))}"
    if kept.exists():
        return kept
    with tempfile.TemporaryDirectory(dir=scratch) as work:
        classes = Path(work, "classes")
        services = classes / "META-INF/services"
        services.mkdir(parents=True)
        for service, name in _SERVICES.items():
            (services / f"org.junit.platform.launcher.{service}").write_text(f"mouse.probe.{name}")
        for name, outline in _OUTLINES.items():
            package, _, simple = f"org.junit.platform.{name}".rpartition(".")
            sources.append(Path(work, f"{simple}.java"))
            sources[-1].write_text(f"package {package}; {_IMPORTS} public {outline}")
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-source", "8", "-target", "8"]
        if not javac([*options, "-d", str(classes), *map(str, sources)]):
            return None
        shutil.rmtree(classes / "org")
        with suppress(OSError):  # another process got there first
            os.rename(classes, kept)
    return kept
