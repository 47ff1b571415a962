"""A store that a release wrote opens whole in every later one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from blackboard.location import state_dir
from mouse.model.evidence import EVIDENCE_VERSION, Manifest
from mouse.model.sources import Scan
from mouse.service.unit import environment_text
from mouse.store.cache import Cache
from mouse.store.coverage import CoverageLog
from mouse.store.folders import RunFolders
from mouse.store.history import History
from mouse.store.recordings import unpack
from mouse.store.revisions import RevisionStore, open_state
from mouse.store.runs import Runs
from mouse.store.schema import CACHE_MIGRATIONS, STATE_MIGRATIONS
from mouse.store.suite import SuiteStore
from tests.harness import Project, counts, failed_ids

HERE = Path(__file__).parent
RUN, CAFE = "20261225-180757-68b9ee", "test_prices.py::test_café"
PRICES_DIGEST = "24b52cce0feefd7cda42d42c0b90e08265a94e7529b32e4593d50c41ac44a36a"
TOTAL, UNSTEADY = "test_prices.py::test_total", "test_prices.py::test_unsteady"


@pytest.mark.parametrize(
    ("kind", "newest"),
    [
        ("format", len(STATE_MIGRATIONS)),
        ("cache", len(CACHE_MIGRATIONS)),
        ("evidence", EVIDENCE_VERSION),
    ],
)
def test_each_format_has_a_fixture(kind: str, newest: int) -> None:
    kept = {path.name for path in HERE.glob(f"{kind}_*") if any(path.iterdir())}
    assert kept == {f"{kind}_{number + 1}" for number in range(newest)}


def test_format_1_keeps_its_runs_results_and_flaky_tests(project: Project) -> None:
    shutil.copy(HERE / "format_1/state.db", store := state_dir(project.root) / "state.db")
    with closing(sqlite3.connect(store)) as database, database:  # or it would be pruned for its age
        database.execute("UPDATE suite_runs SET finished_at = strftime('%s') - 60")
    project.write({"test_prices.py": "def test_total(): pass"})

    [run] = project.mouse("history", "--json").report["runs"]
    report = project.mouse("report", run["run_id"], "--format=json").report
    assert (counts(report), failed_ids(report)) == ((1, 2, 0), {TOTAL, UNSTEADY})
    assert project.mouse("report", run["run_id"], "--format=junit").out.count("<testcase") == 3
    [flaky] = project.mouse("flaky", "--json").report["flaky_tests"]
    assert flaky["test_id"] == UNSTEADY
    assert project.mouse("status").exit_code == 3

    assert counts(project.run("--all")) == (1, 0, 0)
    results = project.mouse("history", "test_total", "--json").report["results"]
    assert [each["result"] for each in results] == ["pass", "fail"]


def test_format_2_keeps_its_tree_results_history_and_coverage(tmp_path: Path) -> None:
    shutil.copy(HERE / "format_2/state.db", tmp_path)
    with closing(open_state(tmp_path)) as database:
        revisions, store = RevisionStore(database), SuiteStore(database, "pytest")
        assert (revisions.latest, list(revisions.files())) == (1, ["prices.py", "test_prices.py"])
        assert revisions.files()["prices.py"].digest == PRICES_DIGEST
        assert (store.state.whole_at, store.state.exit_code, store.is_due) == (1, 1, False)
        assert store.state.command == "/srv/shop/.venv/bin/python -m pytest"
        assert store.usage["test_prices.py"].modules == {"prices.py", "test_prices.py"}
        results = {TOTAL: "fail", CAFE: "pass", UNSTEADY: "flaky"}
        assert {record.test_id: record.result for record in store.records.values()} == results
        failure = store.records[f"{TOTAL}#0"].finding.failure
        assert (failure.line, failure.classification) == (5, "real_failure")

        report = Runs(database).latest().model_dump()
        assert (report["run_id"], counts(report)) == (RUN, (1, 2, 0))
        assert failed_ids(report) == {TOTAL, UNSTEADY}
        history = History(database)
        assert {past.test_id: past.result for past in history.results("test_", 9)} == results
        assert [(t.test_id, t.pattern) for t in history.flaky_tests()] == [
            (UNSTEADY, "intermittent")
        ]
        coverage = CoverageLog(database)
        [uncovered] = coverage.at(1).uncovered_files
        assert (uncovered.file, uncovered.uncovered_lines) == ("prices.py", [6])
        assert coverage.trend() == {RUN: 75.0}


def test_format_3_keeps_its_recording_and_trees(tmp_path: Path) -> None:
    shutil.copy(HERE / "format_3/state.db", tmp_path)
    with closing(open_state(tmp_path)) as database:
        store = SuiteStore(database, "pytest")
        assert [record.test_id for record in store.records.values()] == [TOTAL]
        recording = unpack(store.recordings.packed())
        assert recording.using(["prices.py::total"]).keys() == {TOTAL}
        [revision] = store.recordings.trees(recording.environment)
        [record] = store.recordings.results_at(revision).records
        assert (record.test_id, record.passed) == (TOTAL, 1)


def test_cache_1_keeps_its_sources_scans_and_traces(tmp_path: Path) -> None:
    shutil.copy(HERE / "cache_1/cache.db", tmp_path)
    with closing(Cache(tmp_path)) as cache:
        assert cache.content(PRICES_DIGEST).startswith(b"def total(a, b):\n    return a - b\n")
        assert cache.outline(PRICES_DIGEST) == '[["total", 1, 2, ""], ["unused", 5, 6, ""]]'
        assert {path: scan for path, (_, scan) in cache.scans().items()} == {
            "prices.py": Scan([]),
            "test_prices.py": Scan(["prices", "prices.total"], test_count=3),
        }
        assert list(cache.traces("pytest")) == [(TOTAL, ["prices.py::total"])]


def test_evidence_1_is_read_whole_and_a_newer_one_is_not(tmp_path: Path) -> None:
    shutil.copytree(HERE / "evidence_1", tmp_path / "runs")
    folders = RunFolders(tmp_path)
    file = Path(folders.evidence_of(RUN), "manifest.json")
    manifest, stored = (
        Manifest.model_validate_json(file.read_bytes()),
        json.loads(file.read_bytes()),
    )
    assert manifest.model_dump(mode="json", exclude_unset=True) == stored
    assert "2 failed, 1 passed" in file.with_name(manifest.suites[0].output).read_text()
    tests = folders.tests_of(RUN)
    assert [(test["test_id"], test["result"]) for test in tests] == [
        (TOTAL, "fail"),
        (CAFE, "pass"),
        (UNSTEADY, "flaky"),
    ]
    assert tests[0]["failure"]["message"] == "assert -1 == 5\n +  where -1 = total(2, 3)"

    file.write_text(json.dumps(stored | {"version": EVIDENCE_VERSION + 1}))
    assert folders.tests_of(RUN) is None


def test_a_services_environment_is_written_as_it_was() -> None:
    """Only systemd reads it."""
    variables = {"GREETING": 'say "hi" to $USER \\ `now`\nand café', "PATH": "/usr/bin:/bin"}
    assert environment_text(variables).encode() == (HERE / "service_1/service.env").read_bytes()


@pytest.mark.parametrize(
    ("name", "command"), [("state.db", "status"), ("cache.db", "run"), ("board/events.db", "watch")]
)
def test_a_newer_store_is_refused_unharmed(
    project: Project, tmp_path: Path, name: str, command: str
) -> None:
    """As a killed process leaves it, with its latest writes still in its log."""
    state = state_dir(project.root)
    files = {suffix: Path(f"{state / name}{suffix}") for suffix in ("", "-wal")}
    (state / "board").mkdir()
    with closing(sqlite3.connect(tmp_path / "newer")) as newer:
        newer.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE t (x); PRAGMA user_version = 99"
        )
        for suffix, file in files.items():
            shutil.copy(tmp_path / f"newer{suffix}", file)
    before = [file.read_bytes() for file in files.values()]

    answer = project.mouse(command)

    assert answer.exit_code == 2
    assert f"{name} is from a newer release" in answer.err and "upgrade" in answer.err
    assert [file.read_bytes() for file in files.values()] == before
    assert not list(state.rglob("damaged-*"))
