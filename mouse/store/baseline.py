"""The stat scan from the end of the last full run. Without one, `wait --full` runs everything."""

import json
import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

BASELINE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Baseline:
    stamps: dict[str, str] = field(default_factory=dict)
    suites: list[str] = field(default_factory=list)  # that ran whole on these files
    written: list[str] = field(default_factory=list)  # the run was seen to write these
    generated: list[str] = field(default_factory=list)  # runs are thought to write these
    unexplained: list[str] = field(
        default_factory=list
    )  # changed during the run, perhaps by a save


@dataclass(frozen=True, kw_only=True)
class LaterRuns:
    """Narrow runs and tracing since then. What they write is no change either."""

    times: list[list[float]] = field(default_factory=list)  # the start and end of each
    written: list[str] = field(default_factory=list)


Stored = TypeVar("Stored", Baseline, LaterRuns)

_NAMES = {Baseline: "full-run.json", LaterRuns: "later-runs.json"}


def load(kind: type[Stored], state: Path) -> Stored:
    try:
        fields = json.loads((state / _NAMES[kind]).read_bytes())
        return kind(**fields) if fields.pop("version") == BASELINE_VERSION else kind()
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return kind()


def save(stored: Baseline | LaterRuns, state: Path) -> None:
    name = _NAMES[type(stored)]
    draft = state / f"{name}.{os.getpid()}.{threading.get_ident()}"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as stream:
            stream.write(json.dumps({"version": BASELINE_VERSION, **vars(stored)}))
        draft.replace(state / name)
    finally:
        draft.unlink(missing_ok=True)
