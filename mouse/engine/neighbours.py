"""Whose business a file is, in a project with several suites."""

from collections.abc import Sequence

from mouse.engine.bench import Bench
from mouse.project.paths import is_under


def is_anothers(bench: Bench, path: str, benches: Sequence[Bench]) -> bool:
    """Whether a file is another suite's source or settings, or in a package that this one never uses."""
    known = bench.knowledge
    if bench.kind.runs_whole or bench.builds_on_save or bench.speaks(path):
        return False
    others = [other for other in benches if other is not bench]
    if any(other.speaks(path) or other.runner.is_config(path) for other in others):
        return not known.listers_of(path)
    homes = [each.suite.directory for each in benches if is_under(path, each.suite.directory)]
    home = max(homes, key=lambda folder: len(folder.removeprefix(".")), default=None)
    if home is None or is_under(bench.suite.directory, home):
        return False
    return not any(
        is_under(file, home) for file in (*known.loaders, *known.readers, *known.listers)
    )
