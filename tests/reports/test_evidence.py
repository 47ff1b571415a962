import json
import os
import shutil
from pathlib import Path

from mouse.store import folders
from tests.harness import Project, counts
from tests.reports.test_junit import recounted

SECRET = "hunter2-hunter2"
SHOP = {
    "openapi.yaml": """
        openapi: 3.0.0
        paths:
          /pets: {get: {}, post: {}}
          /pets/{pet_id}: {get: {}, delete: {}}
    """,
    "money.py": "def tax(n):\n    return n // 5\n",
    "cart.py": "from money import tax\n\ndef total(n):\n    return n + tax(n)\n",
    "set_up/conftest.py": """
        import cart, pytest

        @pytest.fixture
        def six():
            return cart.total(5)
    """,
    "set_up/test_fixture.py": "def test_six(six):\n    assert six == 6\n",
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = -v\n",
    "test_pets.py": """
        import os, cart

        def test_get_pets_pet_id_success():
            print(os.environ["API_TOKEN"])
            assert cart.total(10) == 12
    """,
    "test_others.py": """
        import os, pytest

        @pytest.mark.parametrize("token", [os.environ["API_TOKEN"]])
        def test_get_pets(token): assert "BREAK" not in os.environ

        @pytest.mark.skip
        def test_post_pets(): pass
    """,
}


def routes(report):
    return {route["route"]: route["status"] for route in report["routes"]}


def test_runs_leave_evidence_and_reports_are_made_of_it(project: Project, tmp_path):
    project.environ["API_TOKEN"] = SECRET
    project.write(SHOP)
    assert "no test has run yet" in project.mouse("report", "latest").err
    whole = project.mouse("run", "--all", "--format", "junit")
    assert (whole.exit_code, recounted(whole.out)) == (0, (4, 0, 0, 1))
    project.replace("money.py", "// 5", "// 2")
    partial = project.run("money.py", "--retries", "0")

    assert {f["file"]: (f["import_chain"], f["route"]) for f in partial["failures"]} == {
        "test_pets.py": (["money.py", "cart.py", "test_pets.py"], "GET /pets/{pet_id}"),
        "set_up/test_fixture.py": (
            ["money.py", "cart.py", "set_up/conftest.py", "set_up/test_fixture.py"],
            None,
        ),
    }
    assert routes(partial) == {"GET /pets/{pet_id}": "fail"}
    last_known = project.mouse("report", "--json").report
    assert routes(last_known) == {
        "GET /pets/{pet_id}": "fail",
        "DELETE /pets/{pet_id}": "untested",
        "POST /pets": "skipped",
        "GET /pets": "pass",
    }
    assert counts(last_known) == (1, 2, 1)
    assert recounted(project.mouse("report", "--format", "junit").out) == (4, 2, 0, 1)

    latest, first = project.mouse("history", "--json").report["runs"]
    assert latest["evidence"] in project.mouse("history").out
    folder = Path(first["evidence"])
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["version"], manifest["run_id"]) == (1, first["run_id"])
    assert "test_get_pets[***] PASSED" in (folder / manifest["suites"][0]["output"]).read_text()
    tests = map(json.loads, (folder / manifest["tests"]).read_text().splitlines())
    assert {test["test_id"]: test["result"] for test in tests} == {
        "set_up/test_fixture.py::test_six": "pass",
        "test_others.py::test_get_pets[***]": "pass",
        "test_others.py::test_post_pets": "skip",
        "test_pets.py::test_get_pets_pet_id_success": "pass",
    }
    assert not [file for file in folder.parent.glob("*/*") if SECRET in file.read_text()]

    page = tmp_path / "new folder" / "report.html"
    assert project.mouse("report", latest["run_id"][-6:], "-o", str(page)) == (0, "", "")
    assert "<title>set_up/conftest.py</title>" in page.read_text()
    assert "The last 2 runs" in page.read_text()
    for arguments in (["no-such-run"], ["2"], ["latest", "-o", str(tmp_path)]):
        refused = project.mouse("report", *arguments)
        assert (refused.exit_code, refused.out) == (2, "")

    shutil.rmtree(folder.parent)  # as for runs that were stored before they had evidence
    for run, expected in ((first, (4, 0, 0, 1)), (latest, (2, 2, 0, 0))):
        written = project.mouse("report", run["run_id"], "--format", "junit").out
        assert recounted(written) == expected
        assert SECRET not in written

    old = folder.with_name("20200101-000000-abcdef")
    old.mkdir(parents=True)
    os.utime(old, (0, 0))
    project.write({"openapi.yaml": "paths: {"})
    project.environ["BREAK"] = "1"
    broken = project.run("--filter", "test_others", "--retries", "0")
    assert (counts(broken), broken["errors"], broken["routes"]) == ((0, 1, 1), [], [])
    for document in ("markdown", "html", "junit"):
        written = project.mouse("report", "latest", "--format", document).out
        assert "test_get_pets[***]" in written and SECRET not in written
    assert any("openapi.yaml" in warning for warning in broken["warnings"])
    assert [kept.name for kept in folder.parent.iterdir()] == [broken["run_id"]]


def test_folders_are_pruned_by_size_and_the_latest_stays(tmp_path, monkeypatch):
    store = folders.RunFolders(tmp_path)
    now = tmp_path.stat().st_mtime
    for age, name in enumerate("abc"):
        (store.of(name) / "suite").mkdir(parents=True)
        (store.of(name) / "suite" / "video").write_bytes(bytes(100))
        os.utime(store.of(name), (now - age, now - age))
    for room, kept in ((250, ["a", "b"]), (10, ["a"])):
        monkeypatch.setattr(folders, "MAX_BYTES", room)
        store.prune()
        assert sorted(os.listdir(tmp_path / "runs")) == kept
