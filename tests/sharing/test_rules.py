"""Which shared results hold, and what a cache keeps."""

import itertools
import runpy
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.impact.portability import Differences, doubts_about
from mouse.model.recording import Recording, Segment
from mouse.model.sharing import MISSING, Manifest
from mouse.probes._mouse_probe.variable_filters import globs_of
from mouse.project.outside import counterparts
from mouse.store import recordings, results_caches
from mouse.store.results_caches import ResultsCache
from mouse.store.shared_entries import Entry, UnusableEntryError, pack_entry

TEST, KEY = "test_a.py::test_it", "0" * 32


@pytest.mark.parametrize(
    ("at_start_up", "in_the_test", "variable", "runs"),
    [
        ([], ["env:RATE"], "OTHER", "nothing"),
        ([], ["env:RATE"], "RATE", "the test"),
        (["env:RATE"], [], "RATE", "everything"),
        (["env:TERM"], [], "TERM", "nothing"),
        ([], ["env:TERM"], "TERM", "the test"),
        (["env:GITHUB_REF"], [], "GITHUB_REF", "everything"),
        (["env:*", "env:GITHUB_RUN_ID"], [], "GITHUB_RUN_ID", "nothing"),
        ([], ["env:*"], "OTHER", "the test"),
        (["env:shop_*"], [], "OTHER", "nothing"),
        (["env:shop_*"], [], "SHOP_RATE", "everything"),
        ([], ["env:**"], "OTHER", "the test"),
        ([], [], "TZ", "everything"),
        ([], [], "PYTHONWARNINGS", "everything"),
        ([], [], "NUMBA_DISABLE_JIT", "everything"),
        ([], ["read:shop/_speedups.so"], "OTHER", "everything"),
        (["service:psycopg"], [], "OTHER", "everything"),
    ],
)
def test_a_variable_that_differs(
    at_start_up: list[str], in_the_test: list[str], variable: str, runs: str
) -> None:
    segments = {"": Segment(tuple(at_start_up)), TEST: Segment()}
    recording = Recording(
        revision=1, environment="", in_order=segments, alone={TEST: Segment(tuple(in_the_test))}
    )
    differences = Differences(
        variables={variable},
        names={variable},
        packages={"numba"},
        changed_paths=(),
        foreign_paths=(),
    )
    doubts = doubts_about(recording, differences, ())
    found = "everything" if doubts.everything else "the test" if doubts.segments else "nothing"
    assert found == runs


@pytest.mark.parametrize(
    ("code", "globs"),
    [
        ("[v for k, v in environ.items() if k.startswith('A_')]", ("A_*",)),
        ("for k in environ:\n    if k.lower().endswith(('_a', '_b')) and k: pass", ("*_a", "*_b")),
        ("[k for k in environ if k.startswith('A_') or k]", ()),
        ("[k for k in environ if k.startswith(__name__)]", ()),
        ("[k for k, v in environ.items() if v.startswith('A_')]", ()),
        ("for k in environ:\n    if k.startswith('A_'): pass\n    else: pass", ()),
        ("dict(environ), [k for k in environ if k.startswith('A_')]", ()),
    ],
)
def test_only_a_certain_filter_narrows_a_loop_over_the_variables(
    tmp_path: Path, code: str, globs: tuple[str, ...]
) -> None:
    found = []

    class Environ:
        def items(self) -> list:
            found.append(globs_of(sys._getframe(1)))
            return []

        keys = items

        def __iter__(self) -> Iterator[str]:
            found.append(globs_of(sys._getframe(1)))
            return iter(())

    (file := tmp_path / "loop.py").write_text(code)
    runpy.run_path(str(file), {"environ": Environ()})
    assert set(found) == {globs}


def test_a_file_that_was_missing_is_sought_wherever_this_checkout_would_look() -> None:
    def places(path: str) -> set[str]:
        return set(counterparts(path, MISSING, "/ci/work/shop", Path("/home/me/shop")))

    assert places("/ci/.env") >= {"/ci/.env", "/home/.env", "/home/me/.env"}
    assert places("/ci/work/data/a") == {"/ci/work/data/a", "/home/me/data/a"}
    assert places("/etc/shop.conf") == {"/etc/shop.conf"}


def test_a_cache_keeps_the_latest_that_fit_and_removes_only_its_own(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(results_caches, "MAX_BYTES", 250)
    monkeypatch.setattr(time, "time", itertools.count(1_800_000_000).__next__)
    cache = ResultsCache(str(tmp_path))
    cache.add(KEY, "a" * 16, b"x" * 100)
    (tmp_path / "mouse-results/notes.txt").write_bytes(b"x" * 1000)

    for tree in "bcc":
        cache.add(KEY, tree * 16, b"x" * 100)

    assert [entry.tree[0] for entry in cache.entries(KEY)] == ["c", "b"]
    assert len(list(tmp_path.glob("mouse-results/*.mouse*"))) == 2
    assert (tmp_path / "mouse-results/notes.txt").exists()


_RECORDING = Recording(revision=1, environment="e", in_order={TEST: Segment(("env:A",))})
_MANIFEST = Manifest.model_validate(
    {
        name: {}
        for name in ("variables", "outside", "outside_sources", "elsewhere", "to_run", "usage")
    }
    | {name: [] for name in ("ignored_inputs", "patterns", "spawning_modules")}
    | {"passed_at": 1, "root": "/shop", "salt": "s", "files": {"shop.py": "d"}}
)
_ENTRY = pack_entry(_MANIFEST, recordings.pack(_RECORDING), {})


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.integers(0, len(_ENTRY) - 1), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_entry_is_refused_or_reads_as_it_was(place: int, new: bytes, cut: int) -> None:
    try:
        entry = Entry(_ENTRY[:place] + new + _ENTRY[place + cut :])
        found = entry.manifest, entry.recording()
    except UnusableEntryError:
        return
    assert found == (_MANIFEST, _RECORDING)
