"""Hides from the tests the variables that Mouse needed only to start an interpreter."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

_FOR_WORKERS = "_MOUSE_PROBE"
_HASH_SEED = "PYTHONHASHSEED"
_HASH_SEEDS = 2**32 - 1


class Variables:
    def __init__(self, by_hand: Mapping[str, str | None]) -> None:
        """`by_hand` has the values that the project's own command sees. None is unset."""
        self._by_hand = dict(by_hand)
        self._at_start = {name: os.environ.get(name) for name in by_hand}
        self._seeds_workers = False
        _assign(by_hand)

    def prepare_workers(self, **facts: Any) -> None:
        """In xdist's controller, which runs no tests. What the project has since set stays."""
        own = {name: old for name, old in self._by_hand.items() if os.environ.get(name) == old}
        _assign({name: self._at_start[name] for name in own})
        os.environ[_FOR_WORKERS] = json.dumps({**facts, "by_hand": own})
        self._seeds_workers = _HASH_SEED in own

    def prepare_next_worker(self) -> None:
        """By hand, each worker hashes strings differently."""
        if self._seeds_workers:
            os.environ[_HASH_SEED] = str(int(os.environ[_HASH_SEED]) % _HASH_SEEDS + 1)


def from_controller() -> dict[str, Any] | None:
    """In an xdist worker, what `prepare_workers` was given."""
    facts: dict[str, Any] | None = json.loads(os.environ.pop(_FOR_WORKERS, "null"))
    return facts


def _assign(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
