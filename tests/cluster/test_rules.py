"""Trust, what is sent, and a worker's store, with no cluster."""

import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.cluster.copy import Copy
from mouse.cluster.environment import variables_on_a_worker, variables_to_send
from mouse.cluster.snapshot import SentFiles
from mouse.cluster.store import Store
from mouse.engine.results import advice
from mouse.model.errors import MouseError
from mouse.model.outcomes import Outcome, RunResult, Usage
from mouse.model.records import SuiteState
from mouse.project import git
from mouse.project.clusters import is_trusted, scheduler_address
from mouse.project.settings import load_settings
from mouse.project.tree import Tree
from mouse.runners.registry import KINDS

REMOTE = "tcp://cluster.invalid:8786"


def sent_files(root: Path, *named: str) -> SentFiles:
    tree = Tree(root, ())
    return SentFiles(tree, {path: state.digest for path, state in tree.scan({}).items()}, named)


def copied(files: SentFiles, store: Store, folder: Path) -> Path:
    while lacking := store.lacking(files.lists):
        store.keep(map(files.content, lacking))
    copy = Copy(folder, "project")
    copy.update(store, store.entries(files.lists))
    return copy.root


def test_only_the_user_can_name_another_machine() -> None:
    assert scheduler_address("Cluster.INVALID") == REMOTE
    assert is_trusted(REMOTE, {"MOUSE_CLUSTER": REMOTE})
    assert is_trusted(REMOTE, {"MOUSE_TRUSTED_CLUSTERS": "other.invalid, cluster.invalid"})
    assert not is_trusted("tcp://[::1]:8786", {})
    with pytest.raises(MouseError, match=f"MOUSE_TRUSTED_CLUSTERS={REMOTE}"):
        is_trusted(REMOTE, {"MOUSE_TRUSTED_CLUSTERS": "cluster.invalid:1"})


@pytest.mark.parametrize(
    "text", ["http://a", "tcp://a:b", "tcp://localhost@a.invalid", "a/b", "tcp://"]
)
def test_a_bad_address_is_refused(tmp_path: Path, text: str) -> None:
    with pytest.raises(MouseError, match="tcp://HOST:8786"):
        load_settings(tmp_path, {"MOUSE_CLUSTER": text})


def test_variables_follow_the_project_and_leave_secrets_and_the_machine_behind(monkeypatch) -> None:
    monkeypatch.setenv("JAVA_HOME", "/its/jdk")
    own = {
        "PYTHONPATH": "/p/src:/p2",
        "JAVA_HOME": "/my/jdk",
        "HOME": "/me",
        "A_TOKEN": "t",
        "B_TOKEN": "t",
    }

    sent = variables_to_send(own | {"URL": "redis://:pw@db"}, ["A_*"])

    assert sent.keys() == {"PYTHONPATH", "JAVA_HOME", "A_TOKEN"}
    there = variables_on_a_worker(sent, "/p", Path("/copy"))
    assert (there["PYTHONPATH"], there["JAVA_HOME"]) == ("/copy/src:/p2", "/its/jdk")


def test_neither_a_link_nor_a_setting_brings_other_files_along(tmp_path: Path) -> None:
    root = tmp_path / "project"
    (root / "data").mkdir(parents=True)
    texts = {
        "../key": "k",
        ".gitignore": "own*",
        "data/own": "o",
        "data/a": "a",
        ".env": "A_TOKEN=x",
    }
    for path, text in texts.items():
        (root / path).write_text(text)
    for link, target in {"key": "../key", "up": "..", "alias": "data", "mine": "data/own"}.items():
        (root / link).symlink_to(target)

    files = sent_files(root, "../key", "key", "up/k*", str(tmp_path / "key"))

    assert {path for path, entry in files.entries.items() if entry.kind == "file"} == {
        ".gitignore",
        "data/a",
    }
    assert list(
        filter(files.is_withheld, ["alias/a", "alias/own", "mine", "key", ".env", "gone"])
    ) == ["alias/own", "mine", "key", ".env"]
    assert list(files.withheld_in({"test": Usage(listed={"data"})})["test"]) == ["data/own"]


def test_links_to_folders_do_not_keep_git_from_saying_what_is_ignored(tmp_path: Path) -> None:
    root = tmp_path / "project"
    texts = {".gitignore": "z/", "z/own": "o", "src/a": "a", "../out/b": "b"}
    for path, text in (texts | {"prod.env": "A_KEY=1x", "real.cfg": "A_TOKEN=x"}).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    links = {"alias": root / "src", "mine": "z", "out": "../out", ".env": "real.cfg"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    paths = ["alias/", "alias/a", "mine/own", "out/b", "src/", "src/a", "z/", "z/own"]
    with pytest.raises(MouseError, match="not a git repository"):
        git.ignored_among(root, paths)
    subprocess.run(["git", "init", "-q", root], check=True)

    assert git.ignored_among(root, paths) == {"mine/own", "out/b", "z/", "z/own"}
    tree = Tree(root, ())
    tree.include(["z/own"])
    files = SentFiles(tree, {path: state.digest for path, state in tree.scan({}).items()}, ())
    assert {path for path, entry in files.entries.items() if entry.kind == "file"} == {
        ".gitignore",
        "src/a",
    }


PATHS = st.sampled_from(["a", "b", "a/b", "a/b/c", "é f"])
TREES = st.dictionaries(PATHS, st.sampled_from([b"1", b"2", None]))


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(TREES, TREES), max_size=4))
def test_a_copy_equals_its_project_whatever_tests_did_to_it(tmp_path_factory, steps) -> None:
    folder = tmp_path_factory.mktemp("copy")
    root, store = folder / "project", Store(folder / "store")

    def fill(top: Path, tree: dict) -> None:
        for path, content in tree.items():
            try:
                (top / path).parent.mkdir(parents=True, exist_ok=True)
                (top / path).mkdir() if content is None else (top / path).write_bytes(content)
            except OSError:
                continue

    def contents(top: Path) -> dict:
        return {p.relative_to(top): p.is_file() and p.read_bytes() for p in top.rglob("*")}

    for tree, by_tests in steps:
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        fill(root, tree)
        copy = copied(sent_files(root), store, folder / "copy")
        assert contents(copy) == contents(root)
        fill(copy, by_tests)


def test_pruning_takes_the_oldest_and_leaves_what_is_in_use(tmp_path: Path) -> None:
    store = Store(tmp_path)
    folders = []
    for age, name in enumerate(("new", "old", "busy")):
        with store.claimed(name) as folder:
            (folder / "file").write_bytes(bytes(1 << 20))
            os.utime(folder, (0, 1000 - age))
            folders.append(folder)

    with store.claimed("busy") as busy:
        os.utime(busy, (0, 0))
        store.prune(5 << 19)

    assert [folder.exists() for folder in folders] == [True, False, True]


def test_workers_can_be_auto_and_a_slow_suite_is_told_so_once(tmp_path: Path, monkeypatch) -> None:
    assert load_settings(tmp_path, {"MOUSE_WORKERS": "Auto"}).workers == len(
        os.sched_getaffinity(0)
    )
    with pytest.raises(MouseError, match='a number, or "auto"'):
        load_settings(tmp_path, {"MOUSE_WORKERS": "all"})
    monkeypatch.setattr(advice, "available_cores", lambda: 4)
    suite, store = SimpleNamespace(name="unit", workers=1), SimpleNamespace(state=SuiteState())
    runtime = SimpleNamespace(suite=suite, store=store, kind=KINDS["pytest"], runs_whole=None)
    outcomes = [Outcome(test_id=f, key=f, file=f, name=f, duration_ms=9000) for f in "ab"]

    def said(duration_ms: float, **variables: str) -> list[str]:
        result = RunResult(outcomes=outcomes, duration_ms=duration_ms)
        return advice.on_workers(load_settings(tmp_path, variables), runtime, result)

    assert said(10_000) == said(19_000, MOUSE_WORKERS="1") == []
    assert 'workers = "auto"' in said(19_000)[0]
    assert said(19_000) == []
