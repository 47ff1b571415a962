"""`cargo test`, one suite a workspace."""

from mouse.runners.cargo.command import CargoCommand
from mouse.runners.cargo.manifests import detect
from mouse.runners.comparing import by_options
from mouse.runners.ecosystem import Ecosystem
from mouse.runners.protocol import Runner, RunnerContext, RunnerKind


def _make(context: RunnerContext) -> Runner:
    from mouse.runners.cargo.runner import CargoRunner

    return CargoRunner(context)


CARGO = RunnerKind(
    name="cargo",
    language="rust",
    detect=detect,
    recognises=lambda command: CargoCommand.of(command) is not None,
    looks_for="Cargo.toml with tests",
    make=_make,
    suffixes=(".rs",),
    shards=False,
    compare=by_options(
        start=r"cargo( \+stable)? test",
        usual="cargo test",
        stricter=r"--(workspace|all|all-features|locked)",
        harmless=r"--|-v+|-q|--(verbose|quiet|offline|no-fail-fast|no-?capture|lib|doc"
        r"|tests|bins)|--(color|test-threads|test)[ =]\S+",
    ),
)
RUST = Ecosystem(language="rust", code_suffixes=(".rs",))
