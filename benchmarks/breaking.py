"""Which edits really break a project, according to a cold run of pytest or testmon."""

import json
from collections.abc import Iterable

from benchmarks.commands import BenchmarkError, progress
from benchmarks.edits import Edit
from benchmarks.peers import CrashError, HangError, PeerRunner


def breaking_edits(candidates: Iterable[Edit], count: int, plain: PeerRunner) -> list[Edit]:
    """The first `count` candidates that make a test fail, and none hang or crash.

    Each answer is remembered by the edit's description, so a seed is paid for only once.
    """
    name = plain.copy.project.name
    cache = plain.copy.folder / "breaking-edits.json"
    breaks: dict[str, bool] = json.loads(cache.read_text()) if cache.exists() else {}
    kept: list[Edit] = []
    for edit in candidates:
        if edit.description not in breaks:
            progress(f"{name}: trying {edit.description}")
            breaks[edit.description] = _breaks(edit, plain)
            partial = cache.with_suffix(".partial")
            partial.write_text(json.dumps(breaks, indent=1))
            partial.replace(cache)
        if breaks[edit.description]:
            kept.append(edit)
        if len(kept) == count:
            return kept
    raise BenchmarkError(f"only {len(kept)} edits break {name}; ask for fewer")


def _breaks(edit: Edit, plain: PeerRunner) -> bool:
    # The run goes as far as the peers' runs will, to find any hang that they would meet.
    arguments = ("-x",) if plain.copy.project.large else ()
    try:
        return (
            plain.run(edit, *plain.peer.baseline_arguments, *arguments).first_failure_s is not None
        )
    except (HangError, CrashError):
        return False
