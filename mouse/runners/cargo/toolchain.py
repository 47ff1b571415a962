"""The `cargo` program of a suite, and what it says of its workspace and targets."""

import os
import re
from functools import cache
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.runners.cargo.command import CargoCommand
from mouse.runners.cargo.config import Config
from mouse.runners.cargo.manifests import workspace_of
from mouse.runners.cargo.members import Members
from mouse.runners.memo import Memo
from mouse.runners.protocol import RunnerContext
from mouse.runners.tool import Toolbox


class Toolchain(Toolbox):
    def __init__(self, context: RunnerContext, command: CargoCommand) -> None:
        super().__init__(context)
        self._written = command
        self.description = Memo(lambda: self.ask(*self.cargo, "-vV").stdout)

    @property
    def cargo(self) -> list[str]:
        program = self.program(self._written.plain.program, hint="install Rust, or put it on PATH")
        return [program, *self._written.toolchain]

    @property
    def command(self) -> CargoCommand:
        """`t` is an alias, which the project may have given another meaning."""
        written = self._written
        verb, *rest = written.plain.arguments[len(written.toolchain) :]
        if verb == "test" or not (alias := self.config().words("alias", verb)):
            return written
        if command := CargoCommand.of(written.plain.typed(*written.toolchain, *alias, *rest)):
            return command
        raise not_plain(self.context)

    @property
    def workspace(self) -> Path:
        return workspace_of(self.folder.resolve())

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.description.get())[:2]))

    def config(self) -> Config:
        return Config(self.folder.resolve(), self.context.variables)

    def members(self) -> Members:
        options = "--no-deps", "--offline", "--format-version=1"
        return Members(self.ask(*self.cargo, "metadata", *options).stdout)

    def launchers(self) -> dict[str, list[str]]:
        """The project's own runner for each target that is built, or no words."""
        config = self.config()
        host = (
            found[1] if (found := re.search(r"^host: (.+)", self.description.get(), re.M)) else ""
        )
        launchers = {}
        for given in (
            self.command.values_of("--target") or config.words("build", "target") or [host]
        ):
            target = host if given == "host-tuple" else given
            name = os.path.basename(target).removesuffix(".json")
            launchers[name] = config.runner(name, cache(lambda t=target: self._cfg(t, config)))
        return launchers

    def _cfg(self, target: str, config: Config) -> list[str]:
        variables = self.context.variables
        beside = Path(self.cargo[0]).with_name("rustc")
        rustc = variables.get("RUSTC") or (str(beside) if beside.exists() else "rustc")
        flags = (
            variables.get("RUSTFLAGS", "").split()
            or config.words("target", target, "rustflags")
            or config.words("build", "rustflags")
        )
        asked = [rustc, *self._written.toolchain, "--print=cfg", f"--target={target}", *flags]
        return self.ask(*asked).stdout.splitlines()


def not_plain(context: RunnerContext) -> MouseError:
    return MouseError(
        f"`{context.mask(context.suite.command or '')}` is no plain `cargo test`",
        hint='set `runner = "command"` to run it as it is',
    )
