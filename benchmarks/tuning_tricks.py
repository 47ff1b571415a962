"""Each tuning trick, as the patch that takes it out of a copy of Mouse."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from benchmarks.commands import BenchmarkError

Runner = Literal["pytest", "jest", "vitest"]
Scenario = Literal[
    "body",  # an edit to a function's body
    "module",  # an edit that needs a new import
    "busy",  # an edit that 300 tests depend on, each of which makes many calls
    "table",  # an edit that needs a new import, whose test shares a file with 3,000 others
    "first",  # the first edit after the daemon's start
    "command",  # no edit: the time of a short `mouse run`
]

_PYTHON, _NODE = "probes/_mouse_probe", "probes/node"
_GC_CALL = re.compile(r"\bgc\.(freeze|unfreeze|collect|set_threshold)\(\w*\)")


@dataclass(frozen=True)
class Patch:
    files: str  # a glob, within the package
    old: str | re.Pattern[str]
    new: str

    def changes(self, package: Path) -> dict[Path, str]:
        pattern = re.escape(self.old) if isinstance(self.old, str) else self.old
        texts = {file: file.read_text("utf-8") for file in package.glob(self.files)}
        patched = {file: re.sub(pattern, self.new, text) for file, text in texts.items()}
        if patched == texts:
            raise BenchmarkError(f"{self.files} no longer has {self.old}; update tuning_tricks.py")
        return {file: text for file, text in patched.items() if text != texts[file]}


@dataclass(frozen=True)
class Trick:
    runner: Runner
    scenario: Scenario  # where it should help most
    patches: tuple[Patch, ...]

    def remove_from(self, package: Path) -> None:
        for patch in self.patches:
            for file, text in patch.changes(package).items():
                file.write_text(text, "utf-8")


def _trick(runner: Runner, scenario: Scenario, files: str, old: str, new: str) -> Trick:
    return Trick(runner, scenario, (Patch(files, old, new),))


_CHECKPOINTS, _PROBE = "runners/python/checkpoints.py", f"{_PYTHON}/probe.py"

TRICKS = {
    # It takes nothing out, so its ratios show the noise.
    "control": Trick("pytest", "body", ()),
    "page-copying": _trick(
        "pytest", "body", f"{_PYTHON}/checkpoint.py", "copy_ahead(descriptor)", "pass"
    ),
    "fork-ahead": _trick("pytest", "body", _CHECKPOINTS, "checkpoint.refill()", "pass"),
    "avoid-rendering": _trick("pytest", "body", _PROBE, "forks.avoid_rendering(item)", "pass"),
    "bytecode-marks": _trick("pytest", "busy", f"{_PYTHON}/tracer.py", '!= "cpython-311"', '!= ""'),
    "held-messages": _trick("pytest", "busy", f"{_PYTHON}/channel.py", "if hold:", "if False:"),
    "likeliest-first": _trick(
        "pytest", "module", _CHECKPOINTS, "_likeliest_then_the_rest(job),", "[job],"
    ),
    "narrow-collection": _trick("pytest", "table", _CHECKPOINTS, "hasty=True", "hasty=False"),
    "command-gc": Trick("pytest", "command", (Patch("cli/**/*.py", _GC_CALL, "pass"),)),
    "pytest-exit-gc": Trick(
        "pytest", "command", (Patch(f"{_PYTHON}/launch.py", _GC_CALL, "pass"),)
    ),
    "jest-scripts": _trick("jest", "body", f"{_NODE}/jest-warm.cjs", ".keepScripts()", ""),
    "jest-compiled": _trick(
        "jest", "body", f"{_NODE}/jest-compiled.cjs", "&& areKnown ?", "&& false ?"
    ),
    "jest-rehearsal": _trick(
        "jest", "first", f"{_NODE}/jest-warm.cjs", "of samples.values()", "of []"
    ),
    "vitest-idle-workers": _trick(
        "vitest", "body", f"{_NODE}/vitest-idle-workers.cjs", "OF_A_KIND = 2", "OF_A_KIND = 0"
    ),
    "vitest-compiled": _trick(
        "vitest",
        "body",
        f"{_NODE}/vitest-compiled.cjs",
        "isLocal = changed",
        "isLocal = !changed.length && changed",
    ),
    "vitest-rehearsal": _trick(
        "vitest", "first", f"{_NODE}/vitest-warm.cjs", "if (isNew) await session.rehearse();", ""
    ),
}
