"""The project's own pytest settings neither cut a run short nor write in its tree."""

import json

import pytest

from blackboard.location import state_dir
from tests.harness import Project, counts, failed_ids
from tests.runners.environments import MIDDLE, NEWEST, OLDEST
from tests.runners.support import (
    BODY_EDIT,
    CONSTANT_EDIT,
    REPORTS_ITS_PATH,
    SHOP,
    configure,
    likely_after,
    paths_taken,
    run_cold,
    use,
)

TWO_FAILURES = {"test_a.py": "def test_one(): assert 0\ndef test_two(): assert 0\n"}


@pytest.mark.parametrize("environment", [OLDEST, NEWEST])
@pytest.mark.parametrize(
    "addopts",
    [
        "-x --lf --ff --nf --pdb",
        "--sw --maxfail=1 --trace",
        "--junitxml=out.xml --log-file=out.log --basetemp=tmp",
        "-p no:cacheprovider --strict-config -W error -s",
        "-p no:terminal --import-mode=importlib",
    ],
)
def test_every_test_runs_and_nothing_is_written(
    project: Project, environment: str, addopts: str
) -> None:
    use(project, environment)
    project.write(SHOP | TWO_FAILURES | {"test_tmp.py": "def test_tmp(tmp_path): pass"})
    configure(project, f"addopts = {addopts}", "pythonpath = .")
    before = project.tree()
    for _ in range(2 if "--lf" in addopts else 1):
        report = run_cold(project)
        assert (counts(report), report["errors"]) == ((3, 2, 0), [])
    assert project.tree() == before


@pytest.mark.thorough
def test_coverage_and_workers_on_every_path(project: Project) -> None:
    use(project, MIDDLE, "xdist.plugin", "pytest_cov.plugin")
    project.environ["MOUSE_RETRIES"] = "0"
    project.write(SHOP | {"conftest.py": REPORTS_ITS_PATH})
    addopts = "-x -n 2 --cov=. --cov-report=html --cov-fail-under=100 --junitxml=out.xml"
    configure(project, f"addopts = {addopts} --strict-config", "filterwarnings = error")
    before = project.tree().keys()
    late, early = (likely_after(project, edit) for edit in (BODY_EDIT, CONSTANT_EDIT))
    assert (paths_taken(late), paths_taken(early)) == ({"late"}, {"early"})
    assert counts(late) == counts(early) == counts(project.wait()) == (1, 1, 0)
    assert project.tree().keys() == before


@pytest.mark.parametrize("environment", [OLDEST, NEWEST])
def test_what_the_project_excludes_stays_out(project: Project, environment: str) -> None:
    use(project, environment)
    failing = "import shop\ndef test_excluded(): assert 0\n"
    project.write(SHOP | {"test_ignored.py": failing, "test_listed.py": failing})
    project.write({"conftest.py": "collect_ignore_glob = ['*listed*']", "test_by_k.py": failing})
    project.write({"pack/__init__.py": "", "pack/test_in.py": SHOP["test_shop.py"]})
    project.write({"pack/test_far.py": "def test_far(): pass"})
    configure(project, "addopts = --ignore=test_ignored.py -k 'not by_k'")
    assert counts(run_cold(project)) == (5, 0, 0)
    assert counts(project.run("shop.py")) == (4, 0, 0)
    assert counts(run_cold(project, "--filter=excluded or nothing")) == (2, 0, 0)


def test_secrets_reach_the_tests_and_nothing_that_is_stored(project: Project) -> None:
    secret = "hunter2-Zq8xW3vB"
    project.environ["MOUSE_RETRIES"] = "0"
    project.write(SHOP | {".env.test": f"API_TOKEN={secret}\n"})
    project.write(
        {
            "test_leak.py": """
                import os, pytest
                from shop import price

                @pytest.mark.parametrize("token", [os.environ["API_TOKEN"]])
                @pytest.mark.parametrize("how", ["raises", "dies"])
                def test_leaks(token, how, capfd):
                    print(token)
                    if price(1) != 2:
                        if how == "raises":
                            raise OSError(2, token, token)
                        with capfd.disabled():
                            print(token, flush=True)
                        os._exit(1)
            """
        }
    )
    for report in (likely_after(project, BODY_EDIT), project.wait()):
        assert "test_leak.py::test_leaks[dies-***]" in failed_ids(report)
        assert counts(report) == (1, 3, 0)
        assert secret not in json.dumps(report)
    stored = [path for path in state_dir(project.root).rglob("*") if path.is_file()]
    assert [path for path in stored if secret.encode() in path.read_bytes()] == []
