"""The suites that a project has: those that its settings describe, or else those that are found."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.sources import Snapshot
from mouse.model.suite import Suite
from mouse.project.paths import folder_of, is_under
from mouse.project.settings import Settings, SuiteSettings
from mouse.runners.behave.detection import step_files
from mouse.runners.command import COMMAND
from mouse.runners.node import runner_behind
from mouse.runners.node.manifest import Manifest, script_command
from mouse.runners.node.packages import (
    Found,
    decided_by_scripts,
    has_test_script,
    with_every_runner,
)
from mouse.runners.node.scripts import steps_of
from mouse.runners.protocol import RunnerKind
from mouse.runners.registry import KINDS
from mouse.runners.unittest.detection import replaces_pytest

_DIALECTS = {"js": "javascript", "ts": "javascript", "typescript": "javascript"}
_MAKE_TARGET = re.compile(rb"^(test|check)[ \t]*:(?!=)", re.MULTILINE)
_NOT_THE_PROJECTS_OWN = re.compile(
    r"(^|/)(_*(examples?|samples?|templates?|fixtures?|testdata|vendor|third_party)_*)(/|$)"
)


def find_suites(
    root: Path, settings: Settings, files: Snapshot, variables: Mapping[str, str] = os.environ
) -> list[Suite]:
    suites: dict[str, Suite] = {}
    for table in settings.suite or _detected(root, files, settings.workers):
        suite = suite_of(table, root, files, taken=set(suites))
        is_a_guess = suite.runner == "pytest" and not (
            (settings.suite and table.runner) or table.command
        )
        if is_a_guess and replaces_pytest(
            root, files, suite.directory, settings.python, {**variables, **suite.env}
        ):
            table = table.model_copy(update={"runner": "unittest"})
            suite = suite_of(table, root, files, taken=set(suites))
        suites[suite.name] = suite
    if not suites:
        sought = "; ".join(kind.looks_for for kind in KINDS.values())
        unscripted = ", and package.json has no `test` script" if "package.json" in files else ""
        raise MouseError(
            f"no tests were found in {root}{unscripted} (looked for {sought})",
            hint="add a test, or set `command` in a [[suite]] table in mouse.toml",
        )
    return [with_every_runner(root, suite, suites.values()) for suite in suites.values()]


def suite_of(table: SuiteSettings, root: Path, files: Snapshot, *, taken: set[str]) -> Suite:
    """With all that the table leaves open filled in."""
    kind, folder = _kind_of(table, root, files), root / table.directory
    name = table.name or (kind.name if table.directory == "." else table.directory)
    while name in taken:
        name = f"{name}-{kind.name}"
    language = table.language or _language_of(kind, table.directory, files)
    is_typed = "type" in table.model_fields_set
    is_manual = not is_typed and kind.suite_type == "e2e" and "when" not in table.model_fields_set
    has_script = family(language) == "javascript" and "build" in Manifest(folder).table("scripts")
    if has_script and kind.suite_type != "e2e":
        steps = steps_of(table.command or "npm test", folder)
        has_script = not any("build" in step.scripts for step in steps)  # or it is run twice
    return Suite(
        name=name,
        runner=kind.name,
        language=language,
        type=table.type if is_typed else kind.suite_type,
        directory=table.directory,
        command=table.command
        or (
            _own_command(folder)
            if kind is COMMAND
            else kind.usual_command(root, files, table.directory)
        ),
        build_command=table.build_command
        or (script_command(folder, "build") if has_script else None),
        always_builds=bool(table.build_command),
        coverage_command=table.coverage_command,
        env=table.env,
        timeout=table.timeout,
        workers=1 if kind.runs_whole or not kind.shards else table.workers,
        after=table.after,
        when="manual" if is_manual else table.when,
    )


def family(language: str) -> str:
    """The name that runners know a language by."""
    return _DIALECTS.get(language, language)


def _detected(root: Path, files: Snapshot, workers: int) -> Iterator[SuiteSettings]:
    steps = step_files(root, files)
    others = {path: files[path] for path in files if path not in steps} if steps else files
    found = [
        (kind, folder)
        for kind in KINDS.values()
        for folder in kind.detect(root, files if kind.name == "behave" else others)
    ]
    suites = [Found(kind.name, folder) for kind, folder in found]
    scripted = [each for each in suites if KINDS[each.runner].language == "javascript"]
    manifests = (path for path in files if path.rpartition("/")[2] == "package.json")
    packages = {f for f in map(folder_of, manifests) if not _NOT_THE_PROJECTS_OWN.search(f)}
    suites += decided_by_scripts(root, packages, scripted)[len(scripted) :]
    if not suites and _own_command(root):
        suites.append(Found(COMMAND.name, "."))
    # Python's suites are exempt: its own detection weighs such folders.
    own = [
        each
        for each in suites
        if KINDS[each.runner].language == "python" or not _NOT_THE_PROJECTS_OWN.search(each.folder)
    ]
    for each in own or suites:
        table = SuiteSettings(runner=each.runner, directory=each.folder, workers=workers)
        update = {"name": each.name} | ({"when": "manual"} if each.is_manual else {})
        yield table.model_copy(update=update)


def _own_command(folder: Path) -> str | None:
    if has_test_script(folder):
        return script_command(folder, "test")
    for name in ("GNUmakefile", "makefile", "Makefile"):
        with suppress(OSError):
            targets = _MAKE_TARGET.findall((folder / name).read_bytes())
            return f"make {max(targets).decode()}" if targets else None
    return None


def _language_of(kind: RunnerKind, directory: str, files: Snapshot) -> str:
    is_scripted = kind is COMMAND and f"{directory}/package.json".removeprefix("./") in files
    if kind.language != "javascript" and not is_scripted:
        return kind.language
    own = (path for path in files if is_under(path, directory) and not path.endswith(".d.ts"))
    is_typed = any(path.endswith((".ts", ".tsx", ".mts", ".cts")) for path in own)
    return "typescript" if is_typed else "javascript"


def _kind_of(table: SuiteSettings, root: Path, files: Snapshot) -> RunnerKind:
    folder = root / table.directory
    if not folder.is_dir():
        raise MouseError(
            f"the suite's directory {table.directory!r} does not exist", hint="correct `directory`"
        )
    known = ", ".join(KINDS)
    if table.runner:
        if table.runner not in KINDS:
            raise MouseError(
                f"{table.runner!r} is no runner", hint=f"set `runner` to one of {known}"
            )
        return KINDS[table.runner]
    if table.command:
        behind = KINDS.get(runner_behind(folder, table.command) or "")
        return behind or next(kind for kind in KINDS.values() if kind.recognises(table.command))
    wanted = table.language and family(table.language)
    fitting = [kind for kind in KINDS.values() if wanted in (None, kind.language)]
    found = [kind for kind in fitting if table.directory in kind.detect(root, files)]
    if not found and wanted in (None, "javascript") and _own_command(folder):
        return COMMAND
    if not fitting:
        raise MouseError(
            f"no runner fits {table.language!r}",
            hint=f"set `command`, or `runner` to one of {known}",
        )
    if table.type == "e2e":
        return min(found or fitting, key=lambda kind: kind.suite_type != "e2e")
    if found and found[0].language == "javascript" and has_test_script(folder):
        scripted = KINDS[runner_behind(folder, "npm test") or COMMAND.name]
        return found[0] if scripted.suite_type == "e2e" else scripted
    return (found or fitting)[0]
