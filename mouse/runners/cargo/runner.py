"""Runs `cargo test`, offline, and with the project's Cargo.lock left as it is."""

import asyncio
import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.model.units import Unit
from mouse.project.paths import is_under
from mouse.runners.cargo.command import CargoCommand, without
from mouse.runners.cargo.coverage import LlvmCov
from mouse.runners.cargo.crates import CRATES, Crate, outdated_products, units_of
from mouse.runners.cargo.manifests import dependencies_in, table_in, workspace_of
from mouse.runners.cargo.plan import Memory, Plan, doctest_filter, is_doctest, key_of, name_of
from mouse.runners.cargo.reader import CargoReader
from mouse.runners.protocol import Environment, Listener, Reference, Setting
from mouse.runners.tool import Invocation, ToolRunner

_CONFIG = re.compile(r"(^|/)(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?)$")
_READABLE = ["--no-fail-fast", "--offline", "--message-format=json", "--color=never"]
_LOCK_IS_STALE = "because --locked was passed", "but --locked was passed"
_MOVES_ITS_LOCK = (1, 95)


class CargoRunner(ToolRunner):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._root = os.path.realpath(setting.root)
        self._kept = setting.scratch / "crates.json"
        self._spare_lock = setting.scratch / "cargo/Cargo.lock"
        self._memory = Memory({})
        self._is_locked = True
        self._llvm_cov = LlvmCov(self, [], [])
        variables = {**setting.variables, **self._command.plain.variables}
        self.setting = replace(setting, variables=variables | {"RUSTUP_AUTO_INSTALL": "0"})

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        inside = is_under(path, self.setting.suite.directory)
        return inside and bool(re.search(r"(^|/)tests/[^/]*\.rs$", path))

    def is_config(self, path: str) -> bool:
        return bool(_CONFIG.search(path))

    def reference(self) -> Reference:
        return Reference(self.setting.suite.command or "cargo test")

    def environment(self) -> Environment:
        command, variables = self._command, self.setting.variables
        home = variables.get("HOME", "")
        rustup = Path(variables.get("RUSTUP_HOME") or f"{home}/.rustup")
        cargo = Path(variables.get("CARGO_HOME") or f"{home}/.cargo")
        # Under rustup, the program on PATH stays the same when a toolchain changes.
        witnesses = [self._cargo, rustup / "settings.toml", cargo / "config.toml"]
        witnesses += sorted(rustup.glob("toolchains/*/bin/rustc"))
        if not is_under(str(self._workspace), self._root):
            witnesses += [self._workspace / "Cargo.toml", self._workspace / "Cargo.lock"]
        typed = self.setting.mask(command.typed(command.options, command.for_tests))
        return Environment(typed, [*filter(os.path.isabs, map(str, witnesses))], {})

    def units(self) -> Sequence[Unit]:
        """As of the last build: what could have changed them since is itself owed a run."""
        lock = self._spare_lock if self._spare_lock.exists() else self._workspace / "Cargo.lock"
        uses = dependencies_in(lock)
        return units_of([*self._crates().values()], uses, self._root) if uses else []

    async def run(self, job: Job, listener: Listener) -> RunResult:
        self._memory = Memory(self._crates())
        for product in outdated_products(self._memory.crates):
            Path(product).unlink(missing_ok=True)
        if job.coverage:
            cargo = [self._cargo, *self._command.toolchain]
            self._llvm_cov = LlvmCov(self, cargo, self._command.options)
            await asyncio.to_thread(self._llvm_cov.prepare)
        insists = not {"--locked", "--frozen"}.isdisjoint(self._command.options)
        self._is_locked = insists or (self._workspace / "Cargo.lock").exists()
        result = await super().run(job, listener)
        is_stale = any(words in e.context for e in result.errors for words in _LOCK_IS_STALE)
        if is_stale and not insists:
            self._is_locked = False
            result = await super().run(job, listener)
        if self._is_locked:
            self._spare_lock.unlink(missing_ok=True)
        # A module that is gone must stay known until a cold run has dropped its results.
        if self._memory.crates and not job.is_likely:
            if job.coverage:  # the plain build's products are still there, and can be outdated
                for root, plain in self._crates().items():
                    if crate := self._memory.crates.get(root):
                        crate.products = plain.products
            draft = self._kept.with_suffix(".new")
            draft.write_bytes(CRATES.dump_json(self._memory.crates))
            draft.replace(self._kept)
        return result

    def invocation(self, job: Job) -> Invocation:
        command, memory, workspace = self._command, self._memory, self._workspace
        folder, plan = self._spare_lock.parent, Plan(job, memory, self._root)
        folder.mkdir(exist_ok=True)
        (folder / "runner").write_bytes(os.fsencode(plan.runner(folder, workspace)))
        reader = CargoReader(job, plan, memory, self._root, workspace)
        variables = {"RUST_TEST_NOCAPTURE": "0"}
        if memory.suspects:
            variables["RUST_TEST_THREADS"] = "1"  # so that the next crash has one culprit
        if rustdoc := plan.rustdoc(self.setting.variables):
            (folder / "rustdoc").write_bytes(os.fsencode(rustdoc))
            (folder / "rustdoc").chmod(0o700)
            variables["RUSTDOC"] = str(folder / "rustdoc")
        settings: dict[str, object] = {"term.quiet": False, "term.verbose": False}
        settings['target."cfg(all())".runner'] = ["/bin/sh", str(folder / "runner")]
        options = [*command.options, *_READABLE]
        if job.coverage and self._llvm_cov.variables:
            variables |= self._llvm_cov.variables
            variables["MOUSE_DOCTEST_PROFILE"] = str(job.coverage / "doctests")
            options = [*without(options, (), ("--target-dir",))]
        if self._is_locked:
            options += [] if "--locked" in options else ["--locked"]
        elif self._version >= _MOVES_ITS_LOCK:
            with suppress(FileNotFoundError):
                shutil.copyfile(workspace / "Cargo.lock", self._spare_lock)
            options.append("-Zlockfile-path")
            settings["resolver.lockfile-path"] = str(self._spare_lock)
            # Cargo takes that flag only with this variable, which must not reach the compiler.
            variables["RUSTC_BOOTSTRAP"] = "1"
            settings["env.RUSTC_BOOTSTRAP.value"] = self.setting.variables.get(
                "RUSTC_BOOTSTRAP", "0"
            )
            settings["env.RUSTC_BOOTSTRAP.force"] = True
        else:
            reader.warnings.append("Cargo wrote Cargo.lock: before 1.95 it cannot be told not to.")
        options += (
            f"--config={k}={json.dumps(v, ensure_ascii=False)}" for k, v in settings.items()
        )
        if job.filter and job.filter.startswith("-"):
            raise MouseError("no Rust test has a `-` first in its name", hint="correct --filter")
        for_tests = [*command.for_tests, *filter(None, [job.filter])]
        arguments = [self._cargo, *command.toolchain, "test", *options, "--", *for_tests]
        return Invocation(arguments, reader, variables)

    def coverage(self, folder: Path) -> Measurement:
        return self._llvm_cov.report(folder)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        command, crates = self._command, self._memory.crates or self._crates()
        steps = defaultdict(list)
        for test in tests:
            name = name_of(test)
            homes = [c for c in crates.values() if f"{self._root}/{test.file}" in c.test_files]
            homes.sort(key=lambda crate: key_of(crate, name, self._root) != test.key)
            steps[homes[0].root if homes else None, is_doctest(name)].append(name)
        commands = []
        for (root, is_doc), names in steps.items():
            options = command.options
            if root:
                crate = crates[root]
                target = ["--lib"] if crate.kind == "lib" else [f"--{crate.kind}", crate.name]
                chosen = ["--doc"] if is_doc else target
                options = [*command.build_options(), "-p", crate.package, *chosen]
            filters = [*map(doctest_filter, names)] if is_doc else ["--exact", *names]
            ignored = [word for word in command.for_tests if word.endswith("-ignored")]
            commands.append(command.typed(options, [*ignored, *(filters if all(filters) else ())]))
        return self.setting.mask(self.setting.from_the_root(" && ".join(commands)))

    @property
    def _command(self) -> CargoCommand:
        workspace = table_in(self.folder / "Cargo.toml").get("workspace")
        has_members = isinstance(workspace, dict) and "default-members" not in workspace
        written = self.setting.suite.command or "cargo test" + " --workspace" * has_members
        if command := CargoCommand.of(written):
            return command
        raise MouseError(
            f"`{self.setting.mask(written)}` is no plain `cargo test`",
            hint='set `runner = "command"` to run it as it stands',
        )

    @property
    def _cargo(self) -> str:
        return self.program(self._command.plain.program, hint="install Rust, or put it on PATH")

    @property
    def _workspace(self) -> Path:
        return workspace_of(self.folder.resolve())

    @cached_property
    def _version(self) -> tuple[int, ...]:
        said = self.ask(self._cargo, *self._command.toolchain, "--version").stdout
        return tuple(map(int, re.findall(r"\d+", said)[:2]))

    def _crates(self) -> dict[str, Crate]:
        try:
            return CRATES.validate_json(self._kept.read_bytes())
        except (OSError, ValueError):
            return {}
