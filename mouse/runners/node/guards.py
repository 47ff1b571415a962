"""Keeps a command, and the scripts that it calls, from rewriting, installing or uploading."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mouse.model.jobs import Job
from mouse.model.outcomes import Omission
from mouse.runners.node import manifest
from mouse.runners.node.plan import Plan
from mouse.runners.node.scripts import reads_reports
from mouse.runners.node.step import Line, Step
from mouse.runners.node.wrappers import redirected
from mouse.runners.protocol import RunnerContext
from mouse.runners.reading import text_of

# npm, Yarn 1 and pnpm up to 10 read the first. Later pnpm reads only names of its own.
_SCRIPT_SHELL, _PNPM_SCRIPT_SHELL = "npm_config_script_shell", "pnpm_config_script_shell"
_CONFIGURED_SHELL = re.compile(r"""^\s*(?:script-shell|scriptShell)[\s=:]+["']?([^"'\n]+)""", re.M)
NO_CACHED_TASKS = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"}
_QUIET = {
    "npm_config_update_notifier": "false",
    "npm_config_yes": "false",  # or npx installs what is missing
    "COREPACK_ENABLE_AUTO_PIN": "0",  # or it writes to package.json
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "SKIP_YARN_COREPACK_CHECK": "1",
    # Task runners upload results and usage data, and leave a daemon of their own running.
    "NX_NO_CLOUD": "true",
    "NX_DAEMON": "false",
    "TURBO_TELEMETRY_DISABLED": "1",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "TURBO_REMOTE_CACHE_READ_ONLY": "true",
}
_PNPM = {  # or it installs packages, or another version of itself
    "npm_config_verify_deps_before_run": "false",
    "npm_config_manage_package_manager_versions": "false",
    "pnpm_config_verify_deps_before_run": "false",
    "pnpm_config_pm_on_fail": "ignore",
    "pnpm_config_update_notifier": "false",
}


class Guarded(NamedTuple):
    command: str  # for a shell
    variables: dict[str, str]  # on top of the suite's
    omissions: list[Omission]


def build_variables(folder: Path) -> dict[str, str]:
    """For a command that runs no tests, so that a task runner's cache may answer."""
    return _QUIET | (_PNPM if manifest.package_manager(folder) == "pnpm" else {})


def guarded_command(context: RunnerContext, command: str, job: Job) -> Guarded:
    """For a command that runs whole, with no probe in it."""
    folder, scratch = context.root / context.suite.directory, context.scratch / "script"
    plan = Plan(command, folder, is_e2e=context.suite.type == "e2e")

    def options(step: Step) -> str:
        tool, *words = step.wrapper
        changed = redirected(tool, words, Job(), scratch)
        return " ".join(word if word in words else shlex.quote(word) for word in changed)

    rewritten = plan.rewritten(
        is_full=job.is_full, options=None if reads_reports(plan.steps) else options
    )
    found = guarded(plan, rewritten, folder, context.variables, scratch)
    return found if context.suite.runs_tests else Guarded(command, build_variables(folder), [])


def guarded(
    plan: Plan,
    rewritten: dict[Line, str],
    folder: Path,
    variables: Mapping[str, str],
    scratch: Path,
    prelude: str = "",
) -> Guarded:
    """`prelude` is shell code to run before each script."""
    command = rewritten.pop(Line("", plan.command), plan.command)
    is_scripted = any(step.scripts or step.program in ("turbo", "nx") for step in plan.steps)
    added = _QUIET | NO_CACHED_TASKS if is_scripted or prelude else {}
    if is_scripted and manifest.package_manager(folder) == "pnpm":
        added |= _PNPM
    if rewritten or prelude:
        shell = _script_shell(rewritten, prelude, _own_shell(folder, variables))
        added[_SCRIPT_SHELL] = str(write_program(scratch / "sh", shell))
        if manifest.package_manager(folder) == "pnpm":
            added[_PNPM_SCRIPT_SHELL] = added[_SCRIPT_SHELL]
    return Guarded(command, added, plan.omissions)


def write_program(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # a shell may still be reading the last one
    path.write_text(f"#!/bin/sh\n{text}\n", errors="replace")
    path.chmod(0o700)
    return path


def _script_shell(rewritten: Mapping[Line, str], prelude: str, shell: str) -> str:
    """A package manager calls it with `-c` and the script, to which it may have added words."""
    cases = []
    for line, text in rewritten.items():
        old, named = shlex.quote(line.text), shlex.quote(f"{line.script} {line.text}")
        new = f'{shlex.quote(text)}"${{2#"$old"}}"'
        cases.append(f'  {named}|{named}" "*) old={old}; set -- "$1" {new};;')
    return "\n".join(
        [
            prelude,
            'case "$npm_lifecycle_event $2" in',
            *cases,
            "esac",
            f'exec {shlex.quote(shell)} "$@"',
        ]
    )


def _own_shell(folder: Path, variables: Mapping[str, str]) -> str:
    names = (_SCRIPT_SHELL, _SCRIPT_SHELL.upper(), _PNPM_SCRIPT_SHELL)
    if named := next(filter(None, map(variables.get, names)), None):
        return named
    for home in [*manifest.upwards(folder), Path(variables.get("HOME", "/"))]:
        for name in (".npmrc", ".yarnrc", "pnpm-workspace.yaml"):
            if found := _CONFIGURED_SHELL.search(text_of(home / name)):
                return found[1].strip()
    return "/bin/sh"
