"""Every test's latest result, kept up to date from the daemon's updates."""

from collections import defaultdict
from pathlib import Path

from mouse.impact.locations import Locator
from mouse.model.feed import FeedName, FeedTest, FeedUpdate
from mouse.project.fingerprints import stamps_of

Name = tuple[str, str]  # a suite, and a test's id


def name_of(test: FeedName) -> Name:
    return test.suite, test.test_id


class Results:
    def __init__(self, root: Path) -> None:
        self.latest = FeedUpdate(root=str(root))
        self.tests: dict[Name, FeedTest] = {}
        self.by_file: dict[str, dict[Name, FeedTest]] = defaultdict(dict)
        self.failing: dict[Name, FeedTest] = {}  # also those that are flaky

    def take(self, update: FeedUpdate) -> None:
        self.latest = update
        for name in list(self.tests) if update.is_snapshot else map(name_of, update.removed):
            self._remove(name)
        for test in update.tests:
            self._remove(name := name_of(test))
            self.tests[name] = self.by_file[test.file][name] = test
            if test.failure:
                self.failing[name] = test

    def _remove(self, name: Name) -> None:
        if test := self.tests.pop(name, None):
            del self.by_file[test.file][name]
            self.failing.pop(name, None)


class Locations:
    """Adds each test's line to the updates. The daemon leaves that out, since it parses files."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._results = Results(root)
        self._locators: dict[str, tuple[object, Locator]] = {}  # each with its file's stamp

    def added_to(self, update: FeedUpdate) -> FeedUpdate:
        """With the tests that have only moved, too. It may be called in a thread."""
        results = self._results
        changed = {name_of(test): test.model_copy() for test in update.tests}
        results.take(update.model_copy(update={"tests": list(changed.values())}))
        files = {
            f"{self._root}/{file}": file
            for file, tests in results.by_file.items()
            if file and tests
        }
        moved: list[FeedTest] = []
        for path, stamp in stamps_of(files).items():
            file = files[path]
            if self._locators.get(file, (None,))[0] != stamp:
                self._locators[file] = stamp, Locator.on_disk(self._root, file)
                moved += results.by_file[file].values()
        for test in [*changed.values(), *moved]:
            definition = (
                self._locators[test.file][1].find(test.test_id)
                if test.file in self._locators
                else None
            )
            if test.line != (line := definition and definition.line):
                test.line = line
                changed[name_of(test)] = test
        return update.model_copy(update={"tests": list(changed.values())})
