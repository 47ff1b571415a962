"""The figures of the Python runners are coverage.py's own."""

import sys

from tests.harness import Project, counts
from tests.measuring.shop import SHOP, by_hand, figures

QUIET = "-p", "no:cacheprovider", "-q"


def test_pytest_with_the_projects_settings_in_one_process_or_several(project: Project) -> None:
    settings = "[tool.coverage.run]\nbranch = true\nsource = ['.']\ndata_file = 'own.db'\n"
    project.write(SHOP | {"pyproject.toml": settings})
    expected = by_hand(project, "coverage", "run", "-m", "pytest", *QUIET)
    assert expected["uncovered"] == {"shop/cart.py": [3, 8], "shop/tax [é].py": [1]}
    assert figures(project.run("--coverage")) == expected

    project.write({"mouse.toml": "[[suite]]\ncommand = 'python -m pytest -p xdist -n 2'"})
    before = project.tree()
    assert figures(project.run("--coverage")) == expected
    assert project.tree() == before


def test_the_options_of_pytest_cov_count_but_it_writes_nothing(project: Project) -> None:
    options = "-p pytest_cov --cov=shop --cov-branch --cov-config=cov.ini"
    project.write(SHOP | {"cov.ini": "[report]\nexclude_also = def refund\n"})
    project.environ["COVERAGE_RCFILE"] = "cov.ini"
    expected = by_hand(project, "pytest", *options.split(), *QUIET)
    del project.environ["COVERAGE_RCFILE"]
    addopts = f"{options} --cov-report=xml --cov-report=html --cov-fail-under=60"
    project.write({"pytest.ini": f"[pytest]\naddopts = {addopts}\n"})
    before = project.tree()

    report = project.run("--threshold=70")

    assert (report["status"], figures(report)) == ("pass", expected)
    assert expected["uncovered"] == {"shop/cart.py": [3], "shop/tax [é].py": [1]}
    [suite] = project.mouse("affected", "--json", "shop/cart.py").report["test_suites"]
    assert suite["files"] == ["tests/test_cart.py"]  # what the tool read is not the tests' doing
    assert project.tree() == before
    project.replace("pytest.ini", "under=60", "under=99")
    [failure] = project.run("--threshold=70", "--retries=0")["failures"]
    assert "below the threshold of 99%" in failure["error_message"]


def test_suites_and_workers_add_up(project: Project) -> None:
    slow = "\nimport time\nCartTest.setUp = lambda self: time.sleep(0.7)\n"
    project.write(SHOP | {".coveragerc": "[run]\nbranch = true\nsource = shop\n"})
    project.write(
        {
            "tests/test_cart.py": (project.root / "tests/test_cart.py").read_text() + slow,
            "checks/test_more.py": """
                from shop.cart import total

                def test_discount():
                    assert total([3], 1) == 2
            """,
            "mouse.toml": """
                [[suite]]
                runner = "unittest"
                command = "python -m unittest discover -s tests -t ."
                workers = 2
                [[suite]]
                command = "python -m pytest checks"
            """,
        }
    )
    expected = by_hand(project, "coverage", "run", "-m", "pytest", *QUIET)
    project.run("--suite=unittest")  # which times the files, so that they are split

    report = project.run("--coverage")

    assert (counts(report), figures(report)) == ((3, 0, 0), expected)
    assert expected["branches"] == 100


def test_a_missing_tool_is_named_and_hides_no_result(project: Project) -> None:
    hidden = project.root.parent / "hidden"
    hidden.mkdir()
    (hidden / "coverage.py").write_text("raise ModuleNotFoundError('No module named coverage')")
    project.environ["PYTHONPATH"] = str(hidden)
    project.write(SHOP)

    answer = project.mouse("run", "--coverage", "--json")

    report = answer.report
    assert (answer.exit_code, counts(report), report["coverage"]) == (2, (2, 0, 0), None)
    [error] = report["errors"]
    assert error["type"] == "command_not_found"
    assert f"`{sys.executable} -m pip install coverage`" in error["message"]
    assert project.status()["status"] == "pass"
