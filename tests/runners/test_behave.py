"""behave, beyond the shared contract."""

import subprocess
from pathlib import Path

import pytest

from mouse.project.settings import Settings
from mouse.runners.detection import find_suites
from tests.harness import Project, counts
from tests.impact.support import Watched, checking
from tests.runners.environments import OLDEST, program

STEPS = """
    from behave import given
    import cart

    @given("{size:d} items")
    def _(context, size):
        print("counting")
        assert cart.SIZE == size
"""
FEATURE = "Feature: f\n  Scenario: one\n    Given 1 items\n"


@pytest.mark.parametrize(
    ("paths", "steps", "suites"),
    [
        ("features/a.feature features/steps/test_steps.py", STEPS, [(".", None)]),
        ("api/setup.py api/features/a/b.feature api/features/steps/s.py", STEPS, [("api", None)]),
        ("bdd/a.feature bdd/steps/s.py", STEPS, [(".", "python -m behave ./bdd")]),
        (
            "a/a.feature a/steps/s.py b/b.feature b/steps/s.py",
            STEPS,
            [("a", "python -m behave ."), ("b", "python -m behave .")],
        ),
        ("features/a.feature features/steps/test_a.py", "import pytest_bdd\n@given('')", []),
    ],
)
def test_suites(tmp_path: Path, paths: str, steps: str, suites: list[tuple[str, str]]) -> None:
    files = {path: steps if "steps/" in path else "" for path in paths.split()}
    Project(tmp_path, {}).write(files)
    found = find_suites(tmp_path, Settings(), files)
    assert [(each.directory, each.command) for each in found if each.runner == "behave"] == suites
    assert len(found) == (len(suites) or 1)


def test_outlines_tags_hooks_and_retries(project: Project) -> None:
    project.environ["MOUSE_PYTHON"] = program(OLDEST)
    project.write(
        {
            "behave.ini": """
                [behave]
                default_tags = not @slow
                stop = true
                junit = true
                format = plain
                outfiles = report.txt
            """,
            "cart.py": "SIZE = 1\n",
            "features/steps/cart_steps.py": STEPS,
            "features/environment.py": """
                from behave.contrib.scenario_autoretry import patch_scenario_with_autoretry
                tries = []

                def before_feature(context, feature):
                    assert feature.name != "doomed"
                    patch_scenario_with_autoretry(feature.scenarios[-1])

                def before_scenario(context, scenario):
                    tries.append(scenario.name)
                    if scenario.name == "hooked" or tries.count("retried") == 1:
                        raise KeyError("no such user")
            """,
            "features/a [é].feature": """
                Feature: a
                  Scenario Outline: (rows)
                    Given <size> items
                    Examples:
                      | size |
                      | 1    |
                      | 2    |
                  @slow
                  Scenario: slow
                    Given 3 items
                  Scenario: undefined
                    Given nothing known
                  Scenario: hooked
                    Given 1 items
                  Scenario: retried
                    Given 1 items
            """,
            "features/doomed.feature": FEATURE.replace(": f", ": doomed"),
        }
    )
    before = project.tree()

    report = project.run("--all", "--retries=0")

    assert project.tree() == before
    assert (counts(report), report["errors"]) == ((2, 4, 1), [])
    failures = {each["test_name"].strip(): each for each in report["failures"]}
    row = failures["(rows) -- @1.2"]
    assert (row["line"], "counting" in row["output"]) == (3, True)
    assert "undefined: Given nothing known" in failures["undefined"]["error_message"]
    assert "no such user" in failures["hooked"]["error_message"]
    assert failures["features/doomed.feature"]["category"] == "assertion"
    assert [each["test_name"] for each in report["flaky_candidates"]] == ["retried"]
    pasted = subprocess.run(row["rerun_command"], shell=True, cwd=project.root, capture_output=True)
    assert b"0 scenarios passed, 1 failed" in pasted.stdout


def test_saves_beside_a_pytest_suite(project: Project) -> None:
    project.environ["MOUSE_PYTHON"] = program(OLDEST)
    steps, a, b = "features/steps/cart_steps.py", "features/a.feature", "features/b.feature"
    watched = Watched(
        project,
        {
            "cart.py": "SIZE = 1\n",
            "tax.py": "RATE = 1\n",
            "test_tax.py": checking("tax.RATE", "import tax"),
            steps: STEPS,
            a: FEATURE,
            b: FEATURE,
        },
    )
    assert [suite["runner"] for suite in watched.first["suites"]] == ["pytest", "behave"]
    assert watched.save({"tax.py": ("1", "2")}) == (set(), {"test_tax.py"})
    assert watched.trial({a: ("1", "2")}) == ({f"{a}::one"}, {a})
    assert watched.trial({"cart.py": ("1", "2")}) == ({f"{a}::one", f"{b}::one"}, {a, b})
    assert watched.breaks({"cart.py": "def (:\n"}) == {steps}
    assert counts(project.status()) == (3, 0, 0)
