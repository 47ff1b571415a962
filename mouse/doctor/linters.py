"""Type checkers and linters that the project has configured, and that no suite runs."""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from mouse.doctor.checks import Check
from mouse.model.suite import Suite
from mouse.project.manifests import table_in
from mouse.project.paths import folder_of, is_under
from mouse.runners.command.checks import Checks
from mouse.runners.conventions import SCRIPTS, family
from mouse.runners.detection import is_the_projects_own
from mouse.runners.node.manifest import Manifest, script_command
from mouse.runners.node.plan import Plan
from mouse.runners.reading import text_of

_FILES = {
    "tsc": r"tsconfig\.json",
    "eslint": r"eslint\.config\.[cm]?[jt]s|\.eslintrc(\.\w+)?",
    "mypy": r"\.?mypy\.ini",
    "pyright": r"pyrightconfig\.json",
    "ruff": r"\.?ruff\.toml",
    "go vet": r"go\.mod",
}
_NAMES = {tool: re.compile(pattern) for tool, pattern in _FILES.items()}
_COMMANDS = {
    "tsc": "tsc --noEmit",
    "eslint": "eslint .",
    "ruff": "ruff check",
    "go vet": "go vet ./...",
}
_MYPY_TARGETS = re.compile(r"^(files|packages|modules)\s*=", re.MULTILINE)
_CHECKS_NO_FILE = re.compile(r'"files"\s*:\s*\[\s*\]')  # a tsconfig.json of references alone
_MOST_SUGGESTED = 12


def examine(
    root: Path, files: Collection[str], suites: Sequence[Suite], *, are_detected: bool
) -> Iterator[Check]:
    running = [(suite, _checks_of(root, suite)) for suite in suites]
    if all(checks.is_all for _, checks in running) and not are_detected:
        finding = "every suite is a check, so no tests run"
        yield Check("checks", "warning", finding, "add a [[suite]] table for the tests too")
    missing = [
        (tool, path)
        for tool, path in _configured(root, files)
        if not any(tool in checks.tools and is_under(path, s.directory) for s, checks in running)
    ][:_MOST_SUGGESTED]
    if not missing:
        return
    # Any table turns detection off, so the suites that it has found need tables too.
    tables = [_table_of(suite) for suite in suites if are_detected]
    taken = {suite.name for suite in suites}
    for tool, path in missing:
        folder = folder_of(path)
        name = tool.replace(" ", "-") + ("" if folder == "." else f"-{folder}")
        name += "-check" * (name in taken)
        tables.append(_table(name=name, directory=folder, command=_command(root, tool, path)))
    named = ", ".join(f"{tool} ({path})" for tool, path in missing)
    is_inline = not os.path.exists(root / "mouse.toml") and (
        table_in(root / "pyproject.toml", "tool", "mouse") is not None
    )
    file, heading = ("pyproject.toml", "tool.mouse.suite") if is_inline else ("mouse.toml", "suite")
    text = "\n".join(f"[[{heading}]]\n{table}" for table in tables)
    fix = f"for `mouse wait` to cover them, add to {file}:\n{text}"
    yield Check("checks", "ok", f"configured, and run by no suite: {named}", fix)


def _checks_of(root: Path, suite: Suite) -> Checks:
    folder, scripts = root / suite.directory, SCRIPTS.get(family(suite.language))
    return Checks.of(suite.command or (scripts and scripts.test_command(folder)) or "", folder)


def _configured(root: Path, files: Collection[str]) -> list[tuple[str, str]]:
    """Each tool with its settings file. The topmost stands for those below it, where it can."""
    found: list[tuple[str, str]] = []
    for path in sorted(files, key=lambda path: (path.count("/"), path)):
        for tool in _tools_in(root, path):
            above = (folder_of(other) for known, other in found if known == tool)
            is_covered = tool not in ("tsc", "go vet") and any(is_under(path, f) for f in above)
            if not is_covered and is_the_projects_own(folder_of(path)):
                found.append((tool, path))
    return found


def _tools_in(root: Path, path: str) -> list[str]:
    name = path.rpartition("/")[2]
    if name == "pyproject.toml":
        tables = table_in(root / path, "tool") or {}
        return [tool for tool in ("mypy", "pyright", "ruff") if tool in tables]
    if name == "setup.cfg":
        return ["mypy"] if "[mypy]" in text_of(root / path) else []
    if name == "tsconfig.json" and not os.path.exists((root / path).with_name("package.json")):
        return []
    return [tool for tool, pattern in _NAMES.items() if pattern.fullmatch(name)]


def _command(root: Path, tool: str, path: str) -> str:
    """The package's own script for it, if it has one that does nothing else and rewrites nothing."""
    folder, text = (root / path).parent, text_of(root / path)
    for script in (name for name in Manifest(folder).table("scripts") if "build" not in name):
        command = script_command(folder, script)
        checks, plan = Checks.of(command, folder), Plan(command, folder)
        is_safe = all(each.only_below_full for each in plan.omissions)
        is_watching = any({"-w", "--watch"} & {*step.arguments} for step in plan.steps)
        if checks.only_reads and checks.tools == (tool,) and is_safe and not is_watching:
            return command
    if tool == "mypy" and not _MYPY_TARGETS.search(text):
        return "mypy ."
    if tool == "tsc" and _CHECKS_NO_FILE.search(text):
        return "tsc --build --noEmit"
    return _COMMANDS.get(tool, tool)


def _table_of(suite: Suite) -> str:
    keys = {"name": suite.name, "directory": suite.directory, "runner": suite.runner}
    keys |= {"command": suite.command} if suite.command else {}
    return _table(**keys, **({"when": suite.when} if suite.when != "save" else {}))


def _table(**keys: str) -> str:
    pairs = (pair for pair in keys.items() if pair != ("directory", "."))
    return "\n".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in pairs)
