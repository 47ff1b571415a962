"""The runners that Mouse knows, and the suites that a project has."""

from collections.abc import Iterator
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.sources import Snapshot
from mouse.model.suite import Suite
from mouse.project.settings import Settings, SuiteSettings
from mouse.runners.node.jest import JEST
from mouse.runners.protocol import RunnerKind
from mouse.runners.pytest import PYTEST

KINDS: dict[str, RunnerKind] = {
    kind.name: kind
    for kind in (
        PYTEST,
        JEST,
    )
}


def find_suites(root: Path, settings: Settings, files: Snapshot) -> list[Suite]:
    suites: dict[str, Suite] = {}
    for table in settings.suite or _detected(root, files, settings.workers):
        kind = _kind_of(table, root, files)
        name = table.name or (kind.name if table.directory == "." else table.directory)
        while name in suites:
            name = f"{name}-{kind.name}"
        suites[name] = Suite(
            name=name,
            runner=kind.name,
            language=table.language or kind.language,
            type=table.type,
            directory=table.directory,
            command=table.command,
            env=table.env,
            timeout=table.timeout,
            workers=table.workers,
            after=table.after,
            when=table.when,
        )
    if not suites:
        sought = "; ".join(kind.looks_for for kind in KINDS.values())
        raise MouseError(
            f"no tests were found in {root} (looked for {sought})",
            hint="add a test, or describe yours in a [[suite]] table in mouse.toml",
        )
    return list(suites.values())


def _detected(root: Path, files: Snapshot, workers: int) -> Iterator[SuiteSettings]:
    for kind in KINDS.values():
        for directory in kind.detect(root, files):
            yield SuiteSettings(runner=kind.name, directory=directory, workers=workers)


def _kind_of(table: SuiteSettings, root: Path, files: Snapshot) -> RunnerKind:
    if not (root / table.directory).is_dir():
        raise MouseError(
            f"the suite's directory {table.directory!r} does not exist", hint="correct `directory`"
        )
    known = ", ".join(KINDS)
    if table.runner:
        if table.runner.lower() not in KINDS:
            raise MouseError(
                f"{table.runner!r} is no runner", hint=f"set `runner` to one of {known}"
            )
        return KINDS[table.runner.lower()]
    if table.command:
        fitting = [kind for kind in KINDS.values() if kind.recognises(table.command)]
    else:
        fitting = [kind for kind in KINDS.values() if table.language in (None, kind.language)]
        fitting.sort(key=lambda kind: table.directory not in kind.detect(root, files))
    if not fitting:
        raise MouseError(
            f"no runner fits {table.command or table.language!r}",
            hint=f"set `runner` to one of {known}",
        )
    return fitting[0]
