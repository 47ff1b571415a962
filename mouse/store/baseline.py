"""The stat scan from the end of the last full run. Without one, `wait --full` runs everything."""

import json
import os
import threading
from dataclasses import dataclass, field
from pathlib import Path

BASELINE_VERSION = 1

_NAME = "full-run.json"


@dataclass(frozen=True, kw_only=True)
class Baseline:
    stamps: dict[str, str] = field(default_factory=dict)
    suites: list[str] = field(default_factory=list)  # that ran whole on these files
    written: list[str] = field(default_factory=list)  # the run was seen to write these
    generated: list[str] = field(default_factory=list)  # runs are thought to write these
    unexplained: list[str] = field(
        default_factory=list
    )  # changed during the run, perhaps by a save


def load_baseline(state: Path) -> Baseline:
    try:
        fields = json.loads((state / _NAME).read_bytes())
        return Baseline(**fields) if fields.pop("version") == BASELINE_VERSION else Baseline()
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return Baseline()


def save_baseline(state: Path, baseline: Baseline) -> None:
    draft = state / f"{_NAME}.{os.getpid()}.{threading.get_ident()}"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as stream:
            stream.write(json.dumps({"version": BASELINE_VERSION, **vars(baseline)}))
        draft.replace(state / _NAME)
    finally:
        draft.unlink(missing_ok=True)
