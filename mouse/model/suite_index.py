"""What choosing tests needs to know about a suite."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from mouse.model.outcomes import SESSION, Usage


class Layout(Protocol):
    """A runner's conventions.

    One whose tests' reads cannot be observed also has `observes_reads = False`. One whose
    test files reach code only through set-up files has `tests_import_nothing = True`.
    """

    @property
    def isolates_files(self) -> bool:
        """Each test file loads its modules afresh, so what it was seen to use is all that it used."""

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        """By its name; `patterns` are those that the runner last reported, if any."""

    def is_config(self, path: str) -> bool: ...

    def setup_scope(self, path: str) -> str | None:
        """The folder whose tests load this file by convention, if it is such a file."""


@dataclass(frozen=True, kw_only=True)
class SuiteIndex:
    layout: Layout
    directory: str
    patterns: list[str]
    test_files: set[str]
    unobserved: set[str]
    usage: Mapping[str, Usage]
    spawning_modules: set[str]
    links: set[tuple[str, str]]  # a file, and a test file that an audit found it to break
    belongs_elsewhere: Callable[[str], bool]  # to another suite
    may_read: Callable[[str], bool] = lambda path: False  # unobserved
    files: Collection[str] = ()  # all of the project's
    outdated: Collection[str] = ()  # test files that may use more by now than they were seen to

    def after(self, changed: Collection[str]) -> "SuiteIndex":
        """With changes that are not enqueued, and so have left nothing pending."""
        owners = set(changed)
        for path in changed:
            owners.update(self.loaders.get(path, ()), self.readers.get(path, ()))
        if SESSION in owners or any(map(self.layout.is_config, changed)):
            owners = self.test_files
        return replace(self, outdated={*self.outdated, *owners}) if changed else self

    def is_test_file(self, path: str) -> bool:
        return path in self.test_files or self.layout.is_test_file(path, self.patterns)

    def is_named_as_test(self, path: str) -> bool:
        """Unlike a module that is collected for its doctests, and is still anyone's to use."""
        return self.layout.is_test_file(path, self.patterns)

    def listers_of(self, path: str) -> set[str]:
        """Those who list any folder above it, since the folders between may be new."""
        owners: set[str] = set()
        while path:
            path = path.rpartition("/")[0]
            owners.update(self.listers.get(path or ".", ()))
        return owners

    @cached_property
    def readers(self) -> dict[str, set[str]]:
        return self._owners(lambda usage: usage.reads)

    @cached_property
    def loaders(self) -> dict[str, set[str]]:
        return self._owners(lambda usage: usage.modules)

    @cached_property
    def listers(self) -> dict[str, set[str]]:
        return self._owners(lambda usage: usage.listed)

    @property
    def spawners(self) -> set[str]:
        found = {owner for owner, usage in self.usage.items() if usage.spawns}
        return self.test_files if SESSION in found else found & self.test_files

    def _owners(self, used: Callable[[Usage], Iterable[str]]) -> dict[str, set[str]]:
        owners = defaultdict(set)
        for owner, usage in self.usage.items():
            for path in used(usage):
                owners[path].add(owner)
        return dict(owners)
