"""Runs `cargo test`, offline, and with the project's Cargo.lock left as it is."""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import starmap
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.foreground import (
    ForegroundJob,
    Process,
    Purpose,
    require_plain,
)
from mouse.model.jobs import Job
from mouse.model.outcomes import SESSION, Observations, RunResult, Target, Usage
from mouse.model.units import Unit
from mouse.project.paths import is_under
from mouse.project.threads import in_thread
from mouse.runners.cargo.command import CargoCommand, without
from mouse.runners.cargo.coverage import LlvmCov
from mouse.runners.cargo.crates import CRATES, Crate, inside, remove_outdated_products, units_of
from mouse.runners.cargo.guards import KEEP_SNAPSHOTS
from mouse.runners.cargo.manifests import dependencies_in
from mouse.runners.cargo.members import Members
from mouse.runners.cargo.plan import Memory, Plan, doctest_filter, is_doctest, key_of, name_of
from mouse.runners.cargo.reader import CargoReader
from mouse.runners.cargo.scripts import Scripts
from mouse.runners.cargo.toolchain import Toolchain, not_plain
from mouse.runners.gate import Gate, accept_exit_code
from mouse.runners.protocol import Environment, Listener, Reference, RunnerContext
from mouse.runners.reading import text_of
from mouse.runners.scratch import finish_in_thread
from mouse.runners.tool import Invocation, ToolRunner

_DEFAULT = "cargo test"
_CONFIG = re.compile(r"(^|/)(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?)$")
_READABLE = ["--no-fail-fast", "--offline", "--message-format=json", "--color=never"]
_READABLE += "--config=term.quiet=false", "--config=term.verbose=false"
_INSTALLS_NOTHING = {"RUSTUP_AUTO_INSTALL": "0"}
_SNAPSHOT_CRATE = re.compile(r'name = "(insta|expect-test)"')
_UPDATE_SNAPSHOTS = {"INSTA_UPDATE": "always", "UPDATE_EXPECT": "1"}
_TOOLCHAIN_FILES = ("rust-toolchain", "rust-toolchain.toml")
_LOCK_IS_STALE = "because --locked was passed", "but --locked was passed"
_MOVES_ITS_LOCK = (1, 95)


class CargoRunner(ToolRunner):
    observes_reads = False

    def __init__(self, context: RunnerContext) -> None:
        if not (command := CargoCommand.of(context.suite.command or _DEFAULT)):
            raise not_plain(context)
        self._given = {**context.variables, **command.plain.variables}
        super().__init__(replace(context, variables=self._given | _INSTALLS_NOTHING))
        self._toolchain = Toolchain(self.context, command)
        self._root = os.path.realpath(context.root)
        self._kept = context.scratch / "crates.json"
        self._lock_copy = context.scratch / "cargo/Cargo.lock"
        self._memory = Memory({})
        self._is_locked = True
        self._llvm_cov = LlvmCov(self, [], [])
        self._members: Members | None = None
        self._launchers: dict[str, list[str]] = {}
        self._readers: list[CargoReader] = []

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        inside = is_under(path, self.context.suite.directory)
        return inside and bool(re.search(r"(^|/)tests/[^/]*\.rs$", path))

    def is_config(self, path: str) -> bool:
        return bool(_CONFIG.search(path))

    def reference(self) -> Reference:
        return Reference(self.context.suite.command or _DEFAULT)

    def environment(self) -> Environment:
        command, variables = self._toolchain.command, self.context.variables
        home = variables.get("HOME", "")
        rustup = Path(variables.get("RUSTUP_HOME") or f"{home}/.rustup")
        self._toolchain.description.clear()
        # Under rustup, the program on PATH stays the same when a toolchain changes.
        fingerprint_paths = [self._toolchain.cargo[0], rustup / "settings.toml"]
        fingerprint_paths += sorted(rustup.glob("toolchains/*/bin/rustc"))
        fingerprint_paths += sorted(
            f for f in self._convention_files() if not is_under(f, self._root)
        )
        typed = self.context.mask(command.typed(command.options, command.for_tests))
        return Environment(typed, [*filter(os.path.isabs, map(str, fingerprint_paths))], {})

    def forget(self, paths: Iterable[str]) -> None:
        if any(map(self.is_config, paths)):
            self._toolchain.description.clear()

    def units(self) -> Sequence[Unit]:
        """As of the last build: what could have changed them since itself has a run pending."""
        lock = (
            self._lock_copy
            if self._lock_copy.exists()
            else self._toolchain.workspace / "Cargo.lock"
        )
        uses = dependencies_in(lock)
        return units_of([*self._crates().values()], uses, self._root) if uses else []

    async def run(self, job: Job, listener: Listener) -> RunResult:
        self._launchers = await in_thread(self._toolchain.launchers)
        if not (job.is_likely and self._members):
            self._members = await in_thread(self._toolchain.members)
        self._memory, self._readers = Memory(await in_thread(self._crates)), []
        await finish_in_thread(remove_outdated_products, self._memory.crates)
        if job.coverage:
            self._llvm_cov = LlvmCov(self, self._toolchain.cargo, self._toolchain.command.options)
            await finish_in_thread(self._llvm_cov.prepare)
        insists = not {"--locked", "--frozen"}.isdisjoint(self._toolchain.command.options)
        self._is_locked = insists or (self._toolchain.workspace / "Cargo.lock").exists()
        result = await super().run(job, listener)
        is_stale = any(words in e.context for e in result.errors for words in _LOCK_IS_STALE)
        if is_stale and not insists:
            self._is_locked, self._readers = False, []
            result = await super().run(job, listener)
        accept_exit_code(result, self._readers[0])
        result.omissions += self._members.left_out(self._toolchain.command) if self._members else ()
        looked_for = Usage(reads=inside(self._root, self._convention_files()))
        result.observations.add(Observations(usage={SESSION: looked_for}))
        if self._is_locked:
            self._lock_copy.unlink(missing_ok=True)
        # A module that is gone must stay known until a cold run has dropped its results.
        if self._memory.crates and not job.is_likely:
            await finish_in_thread(self._keep_crates, job)
        return result

    def invocation(self, job: Job) -> Invocation:
        if job.filter and job.filter.startswith("-"):
            raise MouseError("no Rust test has a `-` first in its name", hint="correct --filter")
        toolchain, memory = self._toolchain, self._memory
        command, workspace = toolchain.command, toolchain.workspace
        folder, plan = self._lock_copy.parent, Plan(job, memory, self._root)
        folder.mkdir(exist_ok=True)
        gate = Gate(folder, job.stop_file)
        reader = CargoReader(job, plan, memory, self._root, workspace, gate)
        self._readers.append(reader)
        scripts = Scripts(folder, workspace, plan, gate.entry)
        locking, variables = self._lock_options(reader.warnings)
        variables |= scripts.variables([*self._launchers])
        scripts.write_rustdoc(toolchain.config().rustdoc())
        scripts.write_runners(
            [*self._launchers.values()],
            restored={name: self._given.get(name) for name in (*variables, *_INSTALLS_NOTHING)},
            members=self._members or Members(),
            doctest_profile=job.coverage and job.coverage / "doctests",
        )
        if memory.suspects or job.serial:  # so that the next crash has one culprit
            variables["RUST_TEST_THREADS"] = "1"
        options = [*command.options, *_READABLE, *locking]
        if job.coverage and self._llvm_cov.variables:
            variables |= self._llvm_cov.variables
            options = [*without(options, (), ("--target-dir",))]
        for_tests = [*command.for_tests, *filter(None, [job.filter])]
        arguments = gate.around([*toolchain.cargo, "test", *options, "--", *for_tests])
        return Invocation(arguments, reader, variables | KEEP_SNAPSHOTS)

    def coverage(self, folder: Path) -> Measurement:
        return self._llvm_cov.report(folder)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        commands = starmap(self._toolchain.command.typed, self._selecting(tests))
        return self.context.mask(self.context.from_the_root(" && ".join(commands)))

    def foreground(self, job: ForegroundJob) -> list[Process]:
        toolchain, command = self._toolchain, self._toolchain.command
        lock = toolchain.workspace / "Cargo.lock"
        variables = {**self.context.variables, **KEEP_SNAPSHOTS}
        known = text_of(lock) or text_of(self._lock_copy)
        if job.purpose is Purpose.UPDATE_SNAPSHOTS and _SNAPSHOT_CRATE.search(known):
            variables |= _UPDATE_SNAPSHOTS
        else:
            require_plain(job, "cargo", to_debug="start the test's program under `rust-gdb`")
        self._is_locked = lock.exists()
        self._lock_copy.parent.mkdir(exist_ok=True)
        locking, for_locking = self._lock_options([])
        # As on cargo's own command line, the user's arguments for the tests follow `--`.
        end = [*job.arguments, "--"].index("--")
        own, passed_on = job.arguments[:end], job.arguments[end + 1 :]
        shown = job.flags(Purpose.SHOW_OUTPUT, "--show-output")
        return [
            Process(
                [
                    *(*toolchain.cargo, "test", *without(options, locking, ())),
                    *(*job.unless_given("--offline", *locking), *own),
                    *("--", *for_tests, *shown, *passed_on),
                ],
                self.folder,
                variables | for_locking,
            )
            for options, for_tests in self._selecting(job.tests)
            or [(command.options, command.for_tests)]
        ]

    def _selecting(self, tests: Sequence[Target]) -> list[tuple[list[str], list[str]]]:
        """For each program with some of the tests: cargo's options, and those for the tests."""
        command, crates = self._toolchain.command, self._memory.crates or self._crates()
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
                options = [*command.build_options(), *chosen]
            filters = [*map(doctest_filter, names)] if is_doc else ["--exact", *names]
            is_named = root and all(filters)
            for_tests = [*command.test_options(), *filters] if is_named else command.for_tests
            commands.append((options, for_tests))
        return commands

    def _keep_crates(self, job: Job) -> None:
        if job.coverage:  # the plain build's products are still there, and can be outdated
            for root, plain in self._crates().items():
                if crate := self._memory.crates.get(root):
                    crate.products = plain.products
        draft = self._kept.with_suffix(".new")
        draft.write_bytes(CRATES.dump_json(self._memory.crates))
        draft.replace(self._kept)

    def _lock_options(self, warnings: list[str]) -> tuple[list[str], dict[str, str]]:
        """The options and variables that keep cargo from writing Cargo.lock."""
        if self._is_locked:
            return [] if "--locked" in self._toolchain.command.options else ["--locked"], {}
        if self._toolchain.version() < _MOVES_ITS_LOCK:
            warnings.append("Cargo wrote Cargo.lock: before 1.95 it cannot be told not to.")
            return [], {}
        if self._members and self._members.build_script_reads_bootstrap:
            warnings.append(
                "Cargo wrote Cargo.lock: only RUSTC_BOOTSTRAP prevents that, and build.rs reads it."
            )
            return [], {}
        with suppress(FileNotFoundError):
            shutil.copyfile(self._toolchain.workspace / "Cargo.lock", self._lock_copy)
        # Cargo takes the flag only with this variable, which must not reach the compiler.
        settings = {
            "resolver.lockfile-path": str(self._lock_copy),
            "env.RUSTC_BOOTSTRAP.value": self._given.get("RUSTC_BOOTSTRAP", "0"),
            "env.RUSTC_BOOTSTRAP.force": True,
        }
        options = (f"--config={k}={json.dumps(v, ensure_ascii=False)}" for k, v in settings.items())
        return ["-Zlockfile-path", *options], {"RUSTC_BOOTSTRAP": "1"}

    def _convention_files(self) -> set[str]:
        """Those that cargo and rustup look for, here and in every folder above."""
        folder, workspace = self.folder.resolve(), self._toolchain.workspace
        files = [
            *self._toolchain.config().files,
            workspace / "Cargo.toml",
            workspace / "Cargo.lock",
        ]
        files += (each / name for each in (folder, *folder.parents) for name in _TOOLCHAIN_FILES)
        return set(map(str, files))

    def _crates(self) -> dict[str, Crate]:
        try:
            return CRATES.validate_json(self._kept.read_bytes())
        except (OSError, ValueError):
            return {}
