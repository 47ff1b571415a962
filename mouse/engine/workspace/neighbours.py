"""Whose business a file is, in a project with several suites."""

from collections.abc import Sequence
from contextlib import suppress

from mouse.engine.workspace.suite import Bench
from mouse.model.units import Compiler
from mouse.project.paths import is_under


def is_anothers(bench: Bench, path: str, benches: Sequence[Bench]) -> bool:
    """Whether a file is another suite's source or settings, or in a package that this one never uses."""
    known = bench.knowledge
    if bench.kind.runs_whole or bench.builds_on_save or bench.speaks(path):
        return False
    others = [other for other in benches if other is not bench]
    if any(other.speaks(path) or other.runner.is_config(path) for other in others):
        return not known.listers_of(path)
    home = _home_of(path, benches)
    if home is None or is_under(bench.suite.directory, home):
        return False
    return not any(
        is_under(file, home) for file in (*known.loaders, *known.readers, *known.listers)
    )


def is_near(bench: Bench, path: str, benches: Sequence[Bench]) -> bool:
    """Whether tests whose reads cannot be observed may read this file."""
    if not is_anothers(bench, path, benches):
        return True
    # Among these tests, another language's file is a fixture unless its own suite uses it.
    return _home_of(path, benches) == bench.suite.directory and not any(
        _uses(other, path) for other in benches if other is not bench
    )


def command_may_use(bench: Bench, path: str, benches: Sequence[Bench]) -> bool:
    """For a suite that runs whole. Its steps may use any file, unless they stay in its folder."""
    directory, home = bench.suite.directory, _home_of(path, benches)
    if home is None or is_under(path, directory) or not is_anothers(bench, path, benches):
        return True
    return "../" in (commands := _commands_of(bench)) or "cd .." in commands


def _commands_of(bench: Bench) -> str:
    folder, text = bench.setting.root / bench.suite.directory, bench.runner.reference().command
    for name in ("package.json", "Makefile"):
        with suppress(OSError):
            text += (folder / name).read_text(errors="replace")
    return text


def _home_of(path: str, benches: Sequence[Bench]) -> str | None:
    homes = [each.suite.directory for each in benches if is_under(path, each.suite.directory)]
    return max(homes, key=lambda folder: len(folder.removeprefix(".")), default=None)


def _uses(bench: Bench, path: str) -> bool:
    known = bench.knowledge
    is_compiled = isinstance(bench.runner, Compiler) and bench.speaks(path)
    return is_compiled or path in known.loaders or known.is_test_file(path)
