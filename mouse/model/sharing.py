"""What makes a result valid in another checkout, or on another machine."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import BaseModel

from mouse.model.outcomes import Omission, Usage

# What a path outside the project is, where it is no file with a digest.
MISSING, FOLDER, UNKNOWN = "missing", "folder", "?"


class Toolchain(NamedTuple):
    """A suite's surroundings, without the paths that differ between checkouts."""

    digest: str  # of the platform, the interpreter and its packages
    variables: Mapping[str, str]  # as its tests get them
    folders: tuple[str, ...]  # of the interpreter and its environment
    packages: frozenset[str]  # by name
    elsewhere: Mapping[str, str]  # by name, the folders of editable installs outside the project


class Manifest(BaseModel):
    """Describes a recording that is shared."""

    passed_at: float  # when the oldest of its results was obtained
    root: str  # of the checkout that it was made in
    files: dict[str, str]  # the snapshot of its tree
    ignored_inputs: list[str]
    salt: str
    variables: dict[str, str]  # digests, by name
    outside: dict[str, str]  # what each input outside the project and its toolchain was
    outside_sources: dict[str, str]
    elsewhere: dict[str, str]
    to_run: dict[str, str]  # test functions and files that did not simply pass, and why
    usage: dict[str, Usage]  # as its cold runs have observed it
    patterns: list[str]
    spawning_modules: list[str]
    omissions: list[Omission] = []
