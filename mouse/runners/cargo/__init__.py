"""`cargo test`, one suite a workspace."""

from mouse.runners.cargo.command import CargoCommand
from mouse.runners.cargo.manifests import detect
from mouse.runners.protocol import Runner, RunnerKind, Setting


def _make(setting: Setting) -> Runner:
    from mouse.runners.cargo.runner import CargoRunner

    return CargoRunner(setting)


CARGO = RunnerKind(
    name="cargo",
    language="rust",
    detect=detect,
    recognises=lambda command: CargoCommand.of(command) is not None,
    looks_for="Cargo.toml with tests",
    make=_make,
    suffixes=(".rs",),
    shards=False,
)
