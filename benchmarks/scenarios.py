"""What the differential benchmark does to a project."""

import random
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from benchmarks.attacks import ATTACKS, attack
from benchmarks.edits import Contents
from benchmarks.mutations import body_edits
from benchmarks.reshapings import Reshapings

BODY = "function body"
RELEASE = "release"


@dataclass(frozen=True, kw_only=True)
class Scenario:
    kind: str
    description: str
    contents: Contents  # how the project differs from its release in the end
    # Saved first; `contents` follows once a settled run for this has begun.
    before: Contents | None = None


def made_up(root: Path, sources: list[str], seed: int) -> Iterator[Scenario]:
    """Every kind in turn, with an attack before each, and a body edit before each second one."""
    bodies = body_edits(root, sources, seed)
    reshapings = Reshapings(root, sources, seed)
    generator = random.Random(seed)
    kinds = [*reshapings.kinds, "several at once", "second edit during a run", "edit and undo"]
    attacks = cycle(ATTACKS)
    for number, kind in enumerate(cycle(kinds)):
        if number % 2:
            edit = next(bodies)
            yield Scenario(kind=BODY, description=edit.description, contents=edit.contents)
        edit = attack(root, sources, next(attacks), generator)
        yield Scenario(kind=edit.kind, description=edit.description, contents=edit.contents)
        if kind in reshapings.kinds:
            edit = reshapings.make(kind)
            yield Scenario(kind=kind, description=edit.description, contents=edit.contents)
            continue
        first = next(bodies)
        second = reshapings.make(generator.choice(["default", "constant", "test", "fixture"]))
        both = {**first.contents, **second.contents}
        description = f"{first.description}; {second.description}"
        if kind == "several at once":
            yield Scenario(kind=kind, description=description, contents=both)
        elif kind == "edit and undo":
            yield Scenario(
                kind=kind, description=first.description, contents={}, before=first.contents
            )
        else:
            yield Scenario(
                kind=kind, description=description, contents=both, before=second.contents
            )


def replayed(earlier: Path, later: Path, seed: int, most: int | None) -> Iterator[Scenario]:
    """From one source distribution to the next, a file at a time.

    With `most`, all but so many Python files are the later release's from the start.
    """
    old, differing = _differences(earlier, later, seed)
    if most:
        differing = [path for path in differing if path.endswith(".py")][-most:]
    for done in range(len(differing) + 1):
        contents = {path: old.get(path) for path in differing[done:]}
        description = (
            f"{differing[done - 1]} from {later.name}" if done else f"back to {earlier.name}"
        )
        yield Scenario(kind=RELEASE, description=description, contents=contents)


def release_changes(earlier: Path, later: Path, seed: int) -> Iterator[Contents]:
    """Each Python file that differs, put back alone to its earlier version."""
    old, differing = _differences(earlier, later, seed)
    return ({path: old.get(path)} for path in differing if path.endswith(".py"))


def _differences(earlier: Path, later: Path, seed: int) -> tuple[dict[str, bytes], list[str]]:
    """The earlier release's files, and the paths that differ, shuffled."""
    old, new = _files_in(earlier), _files_in(later)
    differing = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    random.Random(seed).shuffle(differing)
    return old, differing


def _files_in(sdist: Path) -> dict[str, bytes]:
    with tarfile.open(sdist) as archive:
        streams = {
            member.name: archive.extractfile(member) for member in archive if member.isfile()
        }
        return {
            name.partition("/")[2]: stream.read()
            for name, stream in streams.items()
            if stream and ".egg-info/" not in name and not name.endswith("/.gitignore")
        }
