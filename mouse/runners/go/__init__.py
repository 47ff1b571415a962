"""`go test`, one suite a module."""

from pathlib import Path

from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of, is_under
from mouse.runners.comparing import by_options
from mouse.runners.ecosystem import Ecosystem
from mouse.runners.go.command import GoCommand
from mouse.runners.protocol import Runner, RunnerContext, RunnerKind


def _detect(root: Path, files: Snapshot) -> list[str]:
    """`./...` stops at a nested module, in a workspace too, so each is a suite."""
    modules = [folder_of(path) for path in files if path == "go.mod" or path.endswith("/go.mod")]
    if not modules:
        return []
    modules.sort(key=lambda folder: -len(folder.removeprefix(".")))
    tests = {folder_of(path) for path in files if path.endswith("_test.go")}
    tested = {next((each for each in modules if is_under(test, each)), "") for test in tests}
    return sorted(each for each in tested - {""} if not _is_a_fixture(each, modules))


def _is_a_fixture(module: str, modules: list[str]) -> bool:
    """Another module keeps it where go never looks for tests."""
    is_nested = any(module != other and is_under(module, other) for other in modules)
    return is_nested and not {"testdata", "vendor"}.isdisjoint(module.split("/"))


def _make(context: RunnerContext) -> Runner:
    from mouse.runners.go.runner import GoRunner

    return GoRunner(context)


GO = RunnerKind(
    name="go",
    language="go",
    detect=_detect,
    recognises=lambda command: GoCommand.of(command) is not None,
    looks_for="go.mod with *_test.go",
    make=_make,
    suffixes=(".go",),
    shards=False,
    compare=by_options(
        start="go test",
        # Mouse looks for data races anyway.
        harmless=r"\.\S*|-(v|race|json|short|cover|failfast)"
        r"|-(count|cover\w+|p|parallel|run|timeout|mod)[ =]\S*",
    ),
)
GOLANG = Ecosystem(language="go", code_suffixes=(".go",))
