"""Which suite a file belongs to, in a project with several suites."""

from collections.abc import Sequence
from contextlib import suppress

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.units import Compiler
from mouse.project.paths import is_under
from mouse.runners.conventions import MANIFESTS


def is_anothers(runtime: SuiteRuntime, path: str, runtimes: Sequence[SuiteRuntime]) -> bool:
    """Whether a file is another suite's source or settings, or in a package that this one never uses."""
    index = runtime.index
    if runtime.kind.runs_whole or runtime.builds_on_save or runtime.speaks(path):
        return False
    others = [other for other in runtimes if other is not runtime]
    if any(other.speaks(path) or other.runner.is_config(path) for other in others):
        return not index.listers_of(path)
    home = _home_of(path, runtimes)
    if home is None or is_under(runtime.suite.directory, home):
        return False
    return not any(
        is_under(file, home) for file in (*index.loaders, *index.readers, *index.listers)
    )


def is_near(runtime: SuiteRuntime, path: str, runtimes: Sequence[SuiteRuntime]) -> bool:
    """Whether tests whose reads cannot be observed may read this file."""
    if not is_anothers(runtime, path, runtimes):
        return True
    # Among these tests, another language's file is a fixture unless its own suite uses it.
    return _home_of(path, runtimes) == runtime.suite.directory and not any(
        _uses(other, path) for other in runtimes if other is not runtime
    )


def command_may_use(runtime: SuiteRuntime, path: str, runtimes: Sequence[SuiteRuntime]) -> bool:
    """For a suite that runs whole. Its steps may use any file, unless they stay in its folder."""
    directory, home = runtime.suite.directory, _home_of(path, runtimes)
    if home is None or is_under(path, directory) or not is_anothers(runtime, path, runtimes):
        return True
    return "../" in (commands := _commands_of(runtime)) or "cd .." in commands


def _commands_of(runtime: SuiteRuntime) -> str:
    folder, text = (
        runtime.context.root / runtime.suite.directory,
        runtime.runner.reference().command,
    )
    for name in (*MANIFESTS, "Makefile"):
        with suppress(OSError):
            text += (folder / name).read_text(errors="replace")
    return text


def _home_of(path: str, runtimes: Sequence[SuiteRuntime]) -> str | None:
    homes = [each.suite.directory for each in runtimes if is_under(path, each.suite.directory)]
    return max(homes, key=lambda folder: len(folder.removeprefix(".")), default=None)


def _uses(runtime: SuiteRuntime, path: str) -> bool:
    index = runtime.index
    is_compiled = isinstance(runtime.runner, Compiler) and runtime.speaks(path)
    return is_compiled or path in index.loaders or index.is_test_file(path)
