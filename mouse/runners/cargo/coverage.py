"""Coverage by cargo-llvm-cov, whose variables are given to the suite's own `cargo test`."""

import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from mouse.model.coverage import Marks, Measurement, tallied
from mouse.model.errors import MouseError
from mouse.runners.formats import lcov
from mouse.runners.formats.coverage import text_of
from mouse.runners.tool import Toolbox

_INSTALLS_NOTHING = {"CARGO_LLVM_COV_SETUP": "no"}  # or it would have rustup fetch LLVM's tools
_PLACES_THE_BUILD = ("-r", "--release", "--profile", "--target")


class LlvmCov:
    def __init__(self, toolbox: Toolbox, cargo: Sequence[str], options: Sequence[str]) -> None:
        self._toolbox = toolbox
        self._cargo = cargo
        self._options = options
        self._problem: MouseError | None = None
        self.variables: dict[str, str] = {}  # empty if it cannot measure

    def prepare(self) -> None:
        """Cargo cannot tell an instrumented build from a plain one, so each has its own folder."""
        try:
            apart = f"{self._show_env()['CARGO_LLVM_COV_TARGET_DIR']}/mouse-coverage"
            folders = {"CARGO_TARGET_DIR": apart, "CARGO_BUILD_BUILD_DIR": apart}
            self.variables = folders | self._show_env(**folders)
            # Its report takes in every program that it finds, however old.
            cleaned = self._ask("clean", "--workspace", "--frozen", **self.variables)
            if "error" in cleaned[1] or self._placing():
                shutil.rmtree(apart, ignore_errors=True)
        except MouseError as problem:
            self._problem, self.variables = problem, {}

    def report(self, folder: Path) -> Measurement:
        if self._problem:
            raise self._problem
        file = folder / "lcov.info"
        options = ["--lcov", "--output-path", str(file), "--frozen", *self._placing()]
        self._ask("report", *options, **self.variables)
        text = text_of(file)
        files = lcov.measurement_in(text)
        # Its totals count a generic function once, and a closure's lines again. Its lists do not.
        for path, record in re.findall(r"(?ms)^SF:(.+?)$(.*?)^end_of_record", text):
            measured = files[path]
            measured.line_tally, measured.functions = _tally(record, "L"), _tally(record, "FN")
            measured.branches = measured.branches or None
        return files

    def _placing(self) -> list[str]:
        words = self._options
        return [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word.partition("=")[0] in _PLACES_THE_BUILD or before in _PLACES_THE_BUILD[2:]
        ]

    def _show_env(self, **variables: str) -> dict[str, str]:
        printed, _ = self._ask("show-env", **variables)
        return dict(word.split("=", 1) for word in shlex.split(printed) if "=" in word)

    def _ask(self, *words: str, **variables: str) -> tuple[str, str]:
        answer = self._toolbox.ask(
            *self._cargo, "llvm-cov", *words, **variables | _INSTALLS_NOTHING
        )
        said = self._toolbox.context.mask(answer.stderr)
        if not answer.returncode:
            return answer.stdout, said
        if re.search(r"no such (sub)?command", said):
            missing, install = "cargo-llvm-cov is", "cargo install cargo-llvm-cov --locked"
        elif "llvm-tools" in said:
            missing, install = "LLVM's tools are", "rustup component add llvm-tools-preview"
        else:
            reason = " ".join(said[said.find("error") :].split())[:400]
            hint = "check that `cargo llvm-cov` works by hand"
            raise MouseError(f"cargo-llvm-cov failed ({reason})", hint=hint, code="parse")
        raise MouseError(
            f"{missing} not installed", hint=f"run `{install}`", code="command_not_found"
        )


def _tally(record: str, tag: str) -> Marks:
    counts = dict(re.findall(rf"(?m)^{tag}([HF]):(\d+)", record))
    return tallied(int(counts.get("H", 0)), int(counts.get("F", 0)))
