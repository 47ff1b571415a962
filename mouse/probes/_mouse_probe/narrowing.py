"""A pytest plug-in that picks Mouse's selection out of what the project's command collects."""

from __future__ import annotations

import sys
from collections.abc import Generator
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import pytest

from .places import Places


class Narrowing:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._job: dict[str, Any] = {}
        self._wanted: set[str] | None = None
        self._names: set[str] | None = None  # of classes and functions, and of whole files
        self._seen: dict[str, int] = {}
        self._by_name: dict[str, list[pytest.Item]] = {}
        self.keys: dict[pytest.Item, str] = {}
        self.functions: list[str] = []  # in the runner's order, whether they are chosen or not

    def take(self, job: dict[str, Any]) -> None:
        self._job = job
        self._wanted = self._names = None
        if job.get("hasty") and job["tests"]:
            paths = (key.rpartition("#")[0] or key for _, key in job["tests"])
            self._names = {name for path in paths for name in path.split("::")[1:] or [path]}
        if job.get("files") is not None:
            self._wanted = set()
            for file in [*job["files"], *job.get("support", ())]:
                while file and file not in self._wanted:
                    self._wanted.add(file)
                    file = file.rpartition("/")[0]

    def file_of(self, path: Path) -> str:
        return self._places.in_project(str(path)) or str(path)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """Given no path, pytest takes the current one, and then reads that as a test's id."""
        here = str(session.config.invocation_params.dir)
        if session.config.args == [here] and ("[" in here or "::" in here):
            session.config.args = ["."]

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        # Naming files instead would override the project's --ignore and collect_ignore.
        file = self.file_of(collection_path)
        if file in self._job.get("skip_files", ()):
            return True
        if self._wanted is None or file in self._wanted or file == ".":
            return None
        # pytest 7 reaches a package's modules through its __init__.py.
        if file.endswith("/__init__.py") and pytest.version_tuple[0] == 7:
            return None if file.rpartition("/")[0] in self._wanted else True
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        """Ignoring does not keep out a file that the project's command names."""
        if self.leaves_out(collector):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    def leaves_out(self, collector: pytest.Collector) -> bool:
        job, wanted = self._job, self._wanted
        if job.get("skip_files") and self.file_of(collector.path) in job["skip_files"]:
            return True
        is_exact = wanted is not None and (job.get("record") or job.get("reused"))
        is_a_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        return bool(is_exact and is_a_file) and self.file_of(collector.path) not in (wanted or ())

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[Any] | None:
        """For a likely run, do not even build the tests that will not be chosen."""
        if self._names is None or name in self._names:
            return None
        return None if self.file_of(collector.path) in self._names else []

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """Ids can differ between collections; a test's place among its parameters does not."""
        file = self.file_of(item.path)
        function = f"{file}::{item.nodeid.partition('::')[2].partition('[')[0]}"
        place = self._seen.get(function, 0)
        self.keys[item], self._seen[function] = f"{function}#{place}", place + 1

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        job, keys = self._job, list(map(self.key_of, items))
        if job.get("tests") or job.get("skip_tests") or job.get("pause"):  # a fork may name some
            for item, key in zip(items, keys):
                groups = accumulate(key.rpartition("#")[0].split("::"), "{}::{}".format)
                for name in {item.nodeid, key, *groups}:  # its file, classes and function
                    self._by_name.setdefault(name, []).append(item)
        if self._job.get("record"):
            self.functions = [name for name, _ in groupby(map(self.function_of, items))]
        items[:] = self.choose(items)
        if items and (self._wanted is not None or self._job.get("skip_files")):
            _tell_syrupy(items)

    def key_of(self, item: pytest.Item) -> str:
        if item not in self.keys:  # a plug-in made it after collection
            self.pytest_itemcollected(item)
        return self.keys[item]

    def function_of(self, item: pytest.Item) -> str:
        return self.key_of(item).rpartition("#")[0]

    def choose(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """The job's tests in the job's order, else all in pytest's."""
        if self._job.get("tests") is not None:
            named = (item for test in self._job["tests"] for item in self._find(*test))
            items = list(dict.fromkeys(named))
        elif reused := set(self._job.get("reused", ())):
            items = [item for item in items if self.function_of(item) not in reused]
        skipped = set(self._job.get("skip_tests", ()))
        return self._without(skipped, items) if skipped else items

    def _find(self, test_id: str, key: str) -> list[pytest.Item]:
        by_id, by_key = self._by_name.get(test_id, []), self._by_name.get(key, [])
        if by_key and by_key[0] in by_id:
            return by_key
        if len(by_id) == 1 and by_key and key != test_id:
            self._trade_keys(by_id[0], by_key[0])
        return by_id or by_key

    def _without(self, skipped: set[str], items: list[pytest.Item]) -> list[pytest.Item]:
        for item in items:
            if item.nodeid in skipped and self.keys[item] not in skipped:
                for sibling in self._by_name[self.keys[item].rpartition("#")[0]]:
                    if self.keys[sibling] in skipped and sibling.nodeid not in skipped:
                        self._trade_keys(item, sibling)
                        break
        return [item for item in items if not {item.nodeid, self.keys[item]} & skipped]

    def _trade_keys(self, one: pytest.Item, other: pytest.Item) -> None:
        """Parameters taken from a set keep their ids and change places: the key follows the id."""
        self.keys[one], self.keys[other] = self.keys[other], self.keys[one]
        self._by_name[self.keys[one]], self._by_name[self.keys[other]] = [one], [other]


def _tell_syrupy(items: list[pytest.Item]) -> None:
    """Older releases fail on the snapshots of other files as unused, unless paths were named."""
    options = items[0].config.option
    if hasattr(options, "update_snapshots") and not options.pyargs:
        plugin = sys.modules.get("syrupy.report")
        if not hasattr(getattr(plugin, "SnapshotReport", None), "_owning_module_not_collected"):
            options.file_or_dir = list({str(item.path): None for item in items})
