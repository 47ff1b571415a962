"""The tuning benchmark's patches must follow the source that they change."""

import pytest

from benchmarks.tuning_tricks import TRICKS
from benchmarks.workspace import CHECKOUT


@pytest.mark.parametrize("name", [name for name, trick in TRICKS.items() if trick.patches])
def test_each_patch_still_applies(name: str) -> None:
    for patch in TRICKS[name].patches:
        changes = patch.changes(CHECKOUT / "mouse")

        assert changes
        for file, text in changes.items():
            if file.suffix == ".py":
                compile(text, file, "exec")
