"""When coverage is measured, what it fails, and when it counts as the project's."""

import json
from typing import Any

from tests.harness import Project, counts
from tests.measuring.shop import SHOP

CHECK = 'cat figures > "$MOUSE_COVERAGE_DIR/lcov.info"'
LCOV = "SF:app.sh\nDA:1,1\nDA:2,0\nend_of_record\nSF:gone.sh\nDA:1,0\nend_of_record\n"


def committed(project: Project) -> None:
    project.write(SHOP)
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "First")


def requested(project: Project, *flags: str, **fields: Any) -> dict[str, Any]:
    file = project.root.parent / "request.json"
    file.write_text(json.dumps({"working_directory": str(project.root), **fields}))
    return project.mouse("run", "--request", str(file), *flags).report


def test_the_threshold_changed_lines_and_the_trend(project: Project) -> None:
    committed(project)
    first = project.mouse("run", "--coverage")
    assert first.exit_code == 0
    assert "80.0% of lines (meets 80%)\n   66.7%  shop/cart.py: 3, 8\n" in first.out
    assert project.status()["coverage"]["lines"] == 80.0

    project.replace("shop/cart.py", "100,", "200,")
    project.git("commit", "-am", "Second")
    project.replace(
        "shop/stock.py",
        "    if count",
        "    if count is None:\n        raise OSError\n    if count",
    )
    project.write({"shop/new.py": "A = 1\n"})
    assert project.status()["coverage"] is None

    answer = project.mouse("run", "--coverage", "--since=HEAD~", "--json")
    coverage = answer.report["coverage"]
    assert (answer.exit_code, answer.report["status"], counts(answer.report)) == (
        1,
        "fail",
        (2, 0, 0),
    )
    assert (coverage["meets_threshold"], coverage["delta_from_threshold"]) == (False, -5)
    assert coverage["uncovered_changes"] == [
        {"file": "shop/cart.py", "lines": [10]},
        {"file": "shop/stock.py", "lines": [3]},
    ]
    assert "Changed, but not measured: shop/new.py" in answer.report["warnings"][0]
    assert project.status()["status"] == "pass"

    narrow = project.run("--coverage", "--filter=total")
    assert (narrow["status"], narrow["coverage"]) == ("pass", None)
    assert "not measured" in narrow["warnings"][0]
    assert project.status()["coverage"]["lines"] == 75.0
    runs = project.mouse("history", "--json").report["runs"]
    assert [run["coverage"] for run in runs] == [None, 75.0, 80.0]
    assert "(75.0% of lines, -5.0)" in project.mouse("history").out


def test_retries_add_nothing_and_a_crash_leaves_no_figure(project: Project) -> None:
    flaky = f"""
        import os
        from shop.cart import refund

        def test_second_time():
            if not os.path.exists(marker := {str(project.root.parent / "marker")!r}):
                open(marker, "w").close()
                assert False
            refund(1)
    """
    project.write(SHOP | {"tests/test_odd.py": flaky})
    report = project.run("--coverage")
    assert (report["status"], len(report["flaky_candidates"])) == ("pass", 1)
    assert report["coverage"]["uncovered_files"][0]["uncovered_lines"] == [3, 8]

    project.write({"tests/test_odd.py": "import os\ndef test_exits():\n    os._exit(1)\n"})
    report = project.run("--coverage", "--retries=0")
    assert (report["status"], counts(report), report["coverage"]) == ("fail", (2, 1, 0), None)
    assert "not every test of pytest ran to its end" in report["warnings"][-1]


def test_the_daemon_measures_in_full_runs_only(project: Project) -> None:
    project.write(SHOP | {"mouse.toml": "coverage = true\ncoverage_threshold = 90\n"})
    status = project.wait("--full")
    assert (status["status"], status["coverage"]["meets_threshold"]) == ("pass", False)
    assert project.result("settled", after=0)["coverage"] == 80.0

    seq = project.last_seq()
    project.replace("tests/test_cart.py", "== 3", "== 3 == total([4], 1)")
    assert project.wait()["coverage"] is None
    assert project.result("settled", after=seq)["coverage"] is None
    assert project.wait("--full")["coverage"]["lines"] == 90


def test_requests_and_coverage_commands(project: Project) -> None:
    project.write({"app.sh": "true\nfalse\n", "figures": LCOV})
    assert requested(project, command="true")["coverage"] is None

    options = {"coverage_command": CHECK}
    report = requested(project, command="true", options=options, coverage_threshold=50)
    assert (report["status"], report["coverage"]["lines"]) == ("pass", 50)
    assert report["coverage"]["statements"] is None

    brief = requested(project, "--format=brief", command="cp figures lcov.info # --coverage")
    assert (brief["status"], brief["tests_failed"]) == ("fail", 0)
    [error] = brief["errors"]
    assert error["message"] == "coverage of lines is 50.0%, below the threshold of 80%"

    for command, kind in (("true", "parse"), ("no-such-tool", "command_not_found")):
        report = requested(project, command="true", options={"coverage_command": command})
        assert (report["status"], report["coverage"]) == ("error", None)  # lcov.info is old
        assert [error["type"] for error in report["errors"]] == [kind]
