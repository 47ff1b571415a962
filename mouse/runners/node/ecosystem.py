"""The conventions of npm's packages."""

import re
from collections.abc import Collection
from pathlib import Path

from mouse.model.sources import Snapshot
from mouse.model.suite import Suite
from mouse.project.paths import is_under
from mouse.runners.comparing import Comparison, Declared
from mouse.runners.ecosystem import BuildOutputs, Ecosystem
from mouse.runners.node import comparing
from mouse.runners.node.manifest import Manifest, script_command
from mouse.runners.node.package_builds import with_builds
from mouse.runners.node.packages import decided_by_scripts, has_test_script, with_every_runner
from mouse.runners.node.scripts import runner_behind, steps_of
from mouse.runners.protocol import Found

_OWN_COMMAND = "npm test"


class _NpmScripts:
    manifest = "package.json"
    workspace_settings: tuple[str, ...] = (
        "pnpm-workspace.yaml",
        "turbo.json",
        "turbo.jsonc",
        "nx.json",
        "project.json",
    )

    def test_command(self, folder: Path) -> str | None:
        return script_command(folder, "test") if has_test_script(folder) else None

    def build_command(self, folder: Path, command: str | None, *, is_e2e: bool) -> str | None:
        if "build" not in Manifest(folder).table("scripts"):
            return None
        steps = () if is_e2e else steps_of(command or _OWN_COMMAND, folder)
        builds_already = any("build" in step.scripts for step in steps)
        return None if builds_already else script_command(folder, "build")

    def runner_behind(self, folder: Path, command: str | None) -> str | None:
        return runner_behind(folder, command or _OWN_COMMAND)

    def compare(self, declared: Declared) -> Comparison | None:
        return comparing.compare(declared)

    def dialect(self, directory: str, files: Snapshot) -> str:
        own = (path for path in files if is_under(path, directory) and not path.endswith(".d.ts"))
        is_typed = any(path.endswith((".ts", ".tsx", ".mts", ".cts")) for path in own)
        return "typescript" if is_typed else "javascript"

    def add_suites(self, root: Path, packages: Collection[str], found: list[Found]) -> list[Found]:
        return decided_by_scripts(root, packages, found)[len(found) :]

    def complete(self, root: Path, suites: list[Suite]) -> list[Suite]:
        return with_builds(root, [with_every_runner(root, suite, suites) for suite in suites])


JAVASCRIPT = Ecosystem(
    language="javascript",
    dialects=("js", "ts", "typescript"),
    test_folders=("__tests__", "__mocks__"),
    scripts=_NpmScripts(),
    build_outputs=BuildOutputs(
        folder="dist",
        ignored_folders=("build", "out", "lib", "esm", "cjs"),
        missing=re.compile(
            r"(Cannot find|Could not (locate|resolve)|Failed to (load|resolve)|ENOENT)"
            r"[^\n]{0,300}(/(dist|build|out|lib)\b|entry for package)"
        ),
    ),
)
