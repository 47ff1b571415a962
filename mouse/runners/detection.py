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
    return list(suites.values())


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
    scripted = [(kind, folder) for kind, folder in found if kind.language == "javascript"]
    for folder in sorted({folder_of(p) for p in files if p.endswith("package.json")}, key=len):
        own_kind = KINDS.get(runner_behind(root / folder, "npm test") or "", COMMAND)
        # A script that calls other packages' scripts would run their tests twice.
        is_covered = any(
            is_under(folder, each) or is_under(each, folder)
            for kind, each in scripted
            if kind is own_kind or kind.suite_type != "e2e" or each != folder
        )
        if not (is_covered or _NOT_THE_PROJECTS_OWN.search(folder)) and _test_script(root / folder):
            scripted.append((own_kind, folder))
            found.append((own_kind, folder))
    if not found and _own_command(root):
        found.append((COMMAND, "."))
    # Python's suites are exempt: its own detection weighs such folders.
    own = [
        (kind, folder)
        for kind, folder in found
        if kind.language == "python" or not _NOT_THE_PROJECTS_OWN.search(folder)
    ]
    for kind, folder in own or found:
        yield SuiteSettings(runner=kind.name, directory=folder, workers=workers)


def _test_script(folder: Path) -> str | None:
    script = Manifest(folder).table("scripts").get("test", "").strip()
    is_placeholder = not script or re.fullmatch(r"(echo\b[^;&|]*(&&|;)?\s*)?(exit \d)?", script)
    return None if is_placeholder else script_command(folder, "test")


def _own_command(folder: Path) -> str | None:
    if script := _test_script(folder):
        return script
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
    return min(found or fitting, key=lambda kind: table.type == "e2e" and kind.suite_type != "e2e")
