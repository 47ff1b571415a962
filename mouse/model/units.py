"""What a build tool compiles and tests as one: a package, a crate's target, or a module."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable


@dataclass(frozen=True, kw_only=True)
class Unit:
    """Paths are from the project's root."""

    name: str
    folder: str  # it owns what lies below, unless a deeper unit does
    test_files: Sequence[str] = ()
    private: Sequence[str] = ()  # files that affect only its own tests
    inputs: Sequence[str] = ()  # files that it uses wherever they lie, such as embedded ones
    uses: Sequence[str] = ()  # other units, by name
    tests_use: Sequence[str] = ()  # those that only its tests use


@runtime_checkable
class Compiler(Protocol):
    """A runner whose build tool knows what depends on what."""

    def units(self) -> Sequence[Unit]:
        """As they are on disk now. None at all if the tool cannot say."""
