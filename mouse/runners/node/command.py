"""How a Node suite starts its runner: the program, its arguments and its variables."""

import copy
import shutil
from collections.abc import Iterable
from typing import ClassVar, Self

from mouse.model.errors import MouseError
from mouse.runners.memo import Memo
from mouse.runners.node import manifest, wrappers
from mouse.runners.node.invocation import Invocation, Start
from mouse.runners.node.layout import NodeLayout
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.plan import Plan
from mouse.runners.node.reference import (
    invocations_of,
    plan_for,
    script_variables,
    shapes_plans,
    typed,
    with_programs,
)
from mouse.runners.node.tool import Tool
from mouse.runners.protocol import Reference, RunnerContext

_BARE_ARGUMENTS = {"vitest": ["run"], "node:test": ["--test"]}


class NodeCommand(NodeLayout):
    tool: ClassVar[Tool]
    subcommand: ClassVar[tuple[str, ...]] = ()  # typed before any of its arguments

    def __init__(self, context: RunnerContext) -> None:
        super().__init__(self.tool, context.suite.directory)
        self.context = context
        self.folder = context.root / context.suite.directory
        self._plan = Memo(lambda: plan_for(self.tool, context.suite, self.folder))
        self._reference = Memo(self._find_reference)
        self._loaded: Memo[dict[str, dict[str, str]]] = Memo(dict)
        # Set in a copy that stands for one start of the runner.
        self.start: Start | None = None
        self._invocation: Invocation | None = None

    def needs_whole_run(self, arguments: list[str]) -> str | None:
        """Why a run with these arguments cannot be narrowed, if it cannot."""
        return None

    def reference(self) -> Reference:
        return self._reference.get()

    def forget(self, paths: Iterable[str]) -> None:
        """On disk, Node's runners key their caches by content."""
        paths = list(paths)
        if any(map(shapes_plans, paths)):
            self._plan.clear()
        if any(map(self.is_config, paths)):
            self._loaded.clear()
        self._reference.clear()  # any file may be one that its arguments name

    def read_scripts(self) -> None:
        """Afresh, since not every file that they depend on is watched."""
        self._plan.clear()
        self._reference.refresh()

    def plan(self) -> Plan | None:
        return self._plan.get()

    def invocations(self) -> list[Invocation]:
        return invocations_of(self.tool, self.context.suite, self.plan())

    def invocation(self) -> Invocation:
        return self._invocation or self.invocations()[0]

    def variables(self) -> dict[str, str]:
        """As the runner would have them by hand. This may start a loader such as dotenv."""
        if self.start:
            return dict(self.start.variables)
        invocation = self.invocation()
        inherited = self._assigned_variables(invocation)
        return wrappers.loaded_variables(invocation, self.folder, inherited, self._loaded.get())

    def _assigned_variables(self, invocation: Invocation) -> dict[str, str]:
        inherited = with_programs(self.context.variables, self.folder) | {"PWD": str(self.folder)}
        return invocation.variables(inherited | script_variables(self.folder, invocation.script))

    def own_arguments(self) -> list[str]:
        """Those that the project gives its runner."""
        if self.start:
            return list(self.start.arguments)
        invocation = self.invocation()
        return invocation.arguments(self.folder, self._assigned_variables(invocation))

    def node_options(self) -> list[str]:
        if self.start:
            return self.start.node_options
        invocation = self.invocation()
        return invocation.node_options(self._assigned_variables(invocation))

    def node(self) -> str:
        if self.start:
            return self.start.node
        if node := shutil.which("node", path=self._assigned_variables(self.invocation())["PATH"]):
            return node
        raise MouseError(
            "node is not on PATH", hint="install Node.js 18 or later", code="command_not_found"
        )

    def package(self) -> Manifest:
        name = self.tool.package or self.tool.name
        if found := manifest.installed(self.folder, name):
            return found
        raise manifest.not_installed(self.folder, name)

    def program(self) -> str:
        """The runner's own entry point, for node to run."""
        return str(self.package().program(self.tool.program))

    def _find_reference(self) -> Reference:
        if plan := self.plan():
            given = (self._as(each).own_arguments() for each in plan.invocations)
            reason = plan.runs_whole or next(filter(None, map(self.needs_whole_run, given)), None)
            return Reference(
                plan.command,
                reason and self.context.mask(reason),
                has_likely_runs=plan.can_run_directly,
                checks_types=plan.checks_types,
            )
        return Reference(self._typed(self.invocation(), _BARE_ARGUMENTS.get(self.tool.name, [])))

    def _as(self, invocation: Invocation) -> Self:
        runner = copy.copy(self)
        runner._invocation = invocation
        return runner

    def _typed(self, invocation: Invocation, arguments: list[str]) -> str:
        return typed(invocation, self.folder, [*self.subcommand, *arguments])
