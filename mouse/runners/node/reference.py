"""A Node suite's own command, and what it gives the runner."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.suite import Suite
from mouse.runners.node import manifest
from mouse.runners.node.invocation import Invocation
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.plan import Plan
from mouse.runners.node.tool import Tool
from mouse.runners.reading import text_of


def plan_for(tool: Tool, suite: Suite, folder: Path) -> Plan | None:
    """None if nothing but the runner's bare command starts it."""
    if suite.command:
        return Plan(suite.command, folder, runner=tool.name, is_e2e=suite.type == "e2e")
    if script := tool.script(folder):
        return Plan(manifest.test_command(folder, script), folder, runner=tool.name, is_shared=True)
    return None


def shapes_plans(path: str) -> bool:
    """Whether `plan_for` may read this file."""
    name = path.rpartition("/")[2]
    return name in ("package.json", "pnpm-workspace.yaml", *manifest.LOCK_FILES) or name.endswith(
        ".sh"
    )


def invocations_of(tool: Tool, suite: Suite, plan: Plan | None) -> list[Invocation]:
    if plan is None:
        return [Invocation(runner=tool.name, program=tool.program)]
    if found := plan.invocations:
        return found
    elsewhere = (step.invocation for step in plan.steps if step.invocation)
    if any(each.runner == tool.name for each in elsewhere):  # in the workspace's packages
        return [Invocation(runner=tool.name, program=tool.program)]
    raise MouseError(
        f"{plan.command!r} does not start {tool.name} in {suite.directory!r}",
        hint=f"write it as `{tool.program} ARGUMENTS`, or correct `runner` or `directory`",
    )


def with_programs(variables: Mapping[str, str], folder: Path) -> dict[str, str]:
    programs = (f"{home}/node_modules/.bin" for home in manifest.upwards(folder))
    return {**variables, "PATH": os.pathsep.join([*programs, *os.get_exec_path(variables)])}


def script_variables(folder: Path, script: str) -> dict[str, str]:
    """What a package manager adds, for a runner that Mouse starts without one."""
    package = Manifest(folder)
    added = {f"npm_package_{key}": str(package.fields.get(key, "")) for key in ("name", "version")}
    if not script:
        return added
    config = package.fields.get("config")
    for key, value in config.items() if isinstance(config, dict) else ():
        added[f"npm_package_config_{key}"] = value if isinstance(value, str) else json.dumps(value)
    if options := re.search(r"^node-options\s*=(.*)", text_of(folder / ".npmrc"), re.M):
        added["NODE_OPTIONS"] = options[1].strip().strip("\"'")
    return added | {
        "INIT_CWD": str(folder),
        "npm_lifecycle_event": script,
        "npm_package_json": str(folder / "package.json"),
    }


def typed(invocation: Invocation, folder: Path, arguments: list[str]) -> str:
    """With its variables and wrappers, as a person would type it."""
    program = [invocation.program]
    if invocation.node_words:
        program = ["node", *invocation.node_words, f"node_modules/.bin/{invocation.program}"]
    words = [*invocation.loaders, *program]
    executor = [] if words[0] == "node" else manifest.executor(folder)
    assignments = map("=".join, invocation.assignments.items())
    return " ".join([*assignments, *executor, *words, *map(shlex.quote, arguments)])
