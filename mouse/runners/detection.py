"""The suites that a project has: those that its settings describe, or else those that are found."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.sources import Snapshot
from mouse.model.suite import Suite
from mouse.project.paths import folder_of
from mouse.project.settings import Settings, SuiteSettings
from mouse.runners.conventions import MAKEFILES, MANIFESTS, SCRIPTS, family
from mouse.runners.declared import with_declared_checks
from mouse.runners.protocol import Found, RunnerKind
from mouse.runners.registry import COMMAND, ECOSYSTEMS, KINDS

_MAKE_TARGET = re.compile(rb"^(test|check)[ \t]*:(?!=)", re.MULTILINE)
_NOT_THE_PROJECTS_OWN = re.compile(
    r"(^|/)(_*(examples?|samples?|templates?|fixtures?|testdata|vendor|third_party)_*)(/|$)"
)


def find_suites(
    root: Path, settings: Settings, files: Snapshot, variables: Mapping[str, str] = os.environ
) -> list[Suite]:
    suites: dict[str, Suite] = {}
    detected = [] if settings.suite else _detected(root, files)
    guessed = []
    for table in settings.suite or (_table_for(each, settings.workers) for each in detected):
        suite = suite_of(table, root, files, taken=set(suites))
        is_a_guess = not ((settings.suite and table.runner) or table.command)
        if is_a_guess and (other := _fallback(suite, root, files, settings, variables)):
            table = table.model_copy(update={"runner": other})
            suite = suite_of(table, root, files, taken=set(suites))
        suites[suite.name] = suite
        guessed += [] if settings.suite and table.command else [suite.name]
    if not suites:
        sought = "; ".join(kind.looks_for for kind in KINDS.values())
        unscripted = "".join(
            f", and {name} has no `test` script" for name in MANIFESTS if name in files
        )
        raise MouseError(
            f"no tests were found in {root}{unscripted} (looked for {sought})",
            hint="add a test, or set `command` in a [[suite]] table in mouse.toml",
        )
    found = list(suites.values())
    for scripts in SCRIPTS.values():
        found = scripts.complete(root, found)
    return with_declared_checks(root, found, guessed)


def suite_of(table: SuiteSettings, root: Path, files: Snapshot, *, taken: set[str]) -> Suite:
    """With all that the table leaves open filled in."""
    kind, folder = _kind_of(table, root, files), root / table.directory
    name = table.name or (kind.name if table.directory == "." else table.directory)
    while name in taken:
        name = f"{name}-{kind.name}"
    language = table.language or _language_of(kind, table.directory, files)
    is_typed = "type" in table.model_fields_set
    is_manual = not is_typed and kind.suite_type == "e2e" and "when" not in table.model_fields_set
    scripts = SCRIPTS.get(family(language))
    is_e2e = kind.suite_type == "e2e"
    own_build = scripts.build_command(folder, table.command, is_e2e=is_e2e) if scripts else None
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
        build_command=table.build_command or own_build,
        always_builds=bool(table.build_command),
        coverage_command=table.coverage_command,
        env=table.env,
        timeout=table.timeout,
        workers=1 if kind.runs_whole or not kind.shards else table.workers,
        after=table.after,
        when="manual" if is_manual else table.when,
    )


def is_the_projects_own(folder: str) -> bool:
    return not _NOT_THE_PROJECTS_OWN.search(folder)


def _fallback(
    suite: Suite, root: Path, files: Snapshot, settings: Settings, variables: Mapping[str, str]
) -> str | None:
    """The runner that suits it better than the one that was guessed, if any does."""
    for kind in KINDS.values():
        if kind.fallback and kind.fallback.replaces == suite.runner:
            own_variables = {**variables, **suite.env}
            if kind.fallback.applies(root, files, suite.directory, settings.python, own_variables):
                return kind.name
    return None


def _found_by_runners(root: Path, files: Snapshot) -> Iterator[Found]:
    claims = {kind.name: kind.claims(root, files) for kind in KINDS.values()}
    claimed = set[str]().union(*claims.values())
    others = {path: files[path] for path in files if path not in claimed} if claimed else files
    for kind in KINDS.values():
        for folder in kind.detect(root, files if claims[kind.name] else others):
            yield Found(kind.name, folder)


def _detected(root: Path, files: Snapshot) -> list[Found]:
    suites = list(_found_by_runners(root, files))
    for language, scripts in SCRIPTS.items():
        scripted = [each for each in suites if KINDS[each.runner].language == language]
        manifests = (path for path in files if path.rpartition("/")[2] == scripts.manifest)
        packages = {f for f in map(folder_of, manifests) if not _NOT_THE_PROJECTS_OWN.search(f)}
        suites += scripts.add_suites(root, packages, scripted)
    if not suites and _own_command(root):
        suites.append(Found(COMMAND.name, "."))
    judged = {each.language for each in ECOSYSTEMS if each.judges_samples}
    own = [
        each
        for each in suites
        if KINDS[each.runner].language in judged
        or each.command
        or not _NOT_THE_PROJECTS_OWN.search(each.folder)
    ]
    return own or suites


def _table_for(found: Found, workers: int) -> SuiteSettings:
    table = SuiteSettings(runner=found.runner, directory=found.folder, workers=workers)
    update = {"name": found.name, "command": found.command}
    return table.model_copy(update=update | ({"when": "manual"} if found.is_manual else {}))


def _own_command(folder: Path) -> str | None:
    for scripts in SCRIPTS.values():
        if command := scripts.test_command(folder):
            return command
    for name in MAKEFILES:
        with suppress(OSError):
            targets = _MAKE_TARGET.findall((folder / name).read_bytes())
            return f"make {max(targets).decode()}" if targets else None
    return None


def _language_of(kind: RunnerKind, directory: str, files: Snapshot) -> str:
    for language, scripts in SCRIPTS.items():
        is_a_package = f"{directory}/{scripts.manifest}".removeprefix("./") in files
        if kind.language == language or (kind is COMMAND and is_a_package):
            return scripts.dialect(directory, files)
    return kind.language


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
    if table.command and any(each.calls_a_script(folder, table.command) for each in ECOSYSTEMS):
        return COMMAND
    if table.command:
        names = (scripts.runner_behind(folder, table.command) for scripts in SCRIPTS.values())
        behind = next((KINDS[name] for name in names if name and name in KINDS), None)
        return behind or next(
            kind
            for kind in KINDS.values()
            if kind.recognises(table.command) or kind.recognises_script(folder, table.command)
        )
    wanted = table.language and family(table.language)
    fitting = [kind for kind in KINDS.values() if wanted in (None, kind.language)]
    found = [kind for kind in fitting if table.directory in kind.detect(root, files)]
    if not found and wanted in (None, *SCRIPTS) and _own_command(folder):
        return COMMAND
    if not fitting:
        raise MouseError(
            f"no runner fits {table.language!r}",
            hint=f"set `command`, or `runner` to one of {known}",
        )
    if table.type == "e2e":
        return min(found or fitting, key=lambda kind: kind.suite_type != "e2e")
    if found and (scripts := SCRIPTS.get(found[0].language)) and scripts.test_command(folder):
        scripted = KINDS[scripts.runner_behind(folder, None) or COMMAND.name]
        return found[0] if scripted.suite_type == "e2e" else scripted
    return (found or fitting)[0]
