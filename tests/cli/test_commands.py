"""Suites that are any command, and builds."""

import sys

from tests.harness import Project, counts, failed_ids
from tests.runners.environments import node_modules


def configure(project: Project, **keys: str) -> None:
    lines = (f"{key} = '''{value}'''" for key, value in keys.items())
    project.write({"mouse.toml": "\n".join(["[[suite]]", *lines])})


def test_an_exit_code_is_a_verdict_with_no_counts(project: Project) -> None:
    configure(project, command="echo checking $API_TOKEN && test -e ready")
    project.environ["API_TOKEN"] = "hunter2hunter2"

    red = project.mouse("run", "--all", "--json", "--retries=1")
    project.write({"ready": ""})
    green = project.mouse("run", "--all", "--json")

    assert (red.exit_code, green.exit_code) == (1, 0)
    assert counts(red.report) == counts(green.report) == (0, 0, 0)
    assert red.report["suites"][0]["retry_count"] == 1
    assert green.report["raw_output_excerpt"] == "checking ***"
    assert "only its exit code is known" in green.report["warnings"][0]


def test_only_the_xml_that_a_run_wrote_is_read(project: Project) -> None:
    configure(project, command=f"true && {sys.executable} -m pytest --junitxml=out/new.xml")
    project.write(
        {
            ".gitignore": "out\n.pytest_cache",
            "out/old.xml": "<testsuite><testcase name='stale'><failure/></testcase></testsuite>",
            "test_it.py": "def test_a(): pass\ndef test_b():\n    assert 1 == 2",
        }
    )

    report = project.run("--all", "--retries=0")

    assert (counts(report), failed_ids(report)) == ((1, 1, 0), {"test_it > test_b"})
    assert (report["failures"][0]["file"], report["failures"][0]["line"]) == ("test_it.py", 3)


def test_a_script_that_speaks_tap_is_found_and_follows_saves(project: Project) -> None:
    (project.root / "node_modules").symlink_to(node_modules())
    project.write(
        {
            "package.json": '{"scripts": {"test": "tape test/*.js"}}',
            "sum.js": "module.exports = (a, b) => a + b;",
            "test/sum.js": """
                require("tape")("sum", (t) => {
                  t.equal(require("../sum")(1, 2), 3);
                  t.ok(true);
                  t.end();
                });
            """,
        }
    )
    assert counts(project.wait()) == (2, 0, 0)

    project.replace("sum.js", "+", "-")

    [failure] = project.wait()["failures"]
    assert failure["test_id"] == "sum > should be strictly equal"
    assert (failure["file"], failure["line"]) == ("test/sum.js", 2)


def test_a_failed_build_is_red_and_no_test_runs(project: Project) -> None:
    build = "echo 'src/a.ts(2,1): error TS1005: no'; exit 2"
    configure(project, command="touch ran", build_command=build)
    project.write({"src/a.ts": "\n("})

    answer = project.mouse("run", "--all", "--json")

    [error], [suite] = answer.report["errors"], answer.report["suites"]
    assert (answer.exit_code, suite["build_status"], suite["retry_count"]) == (1, "fail", 0)
    assert (error["type"], error["file"], error["line"]) == ("build_failure", "src/a.ts", 2)
    assert not (project.root / "ran").exists()
    assert project.status()["status"] == "fail"


def scripted(project: Project, imported: str) -> None:
    build = "mkdir -p dist && cp src/sum.js dist/ && echo >> ../builds"
    project.write(
        {
            ".gitignore": "dist",
            "package.json": f'{{"scripts": {{"build": "{build}", "test": "node --test"}}}}',
            "src/sum.js": "module.exports = (a, b) => a + b;",
            "test/sum.test.js": f"""
                require("node:test")("sum", () => require("assert").equal(sum(1, 2), 3));
                const sum = require("../{imported}/sum.js");
            """,
        }
    )


def test_a_build_script_runs_on_save_if_the_tests_load_its_output(project: Project) -> None:
    scripted(project, "dist")
    first = project.wait()
    assert (counts(first), first["suites"][0]["build_status"]) == ((1, 0, 0), "pass")

    project.replace("src/sum.js", "+", "-")

    assert counts(project.wait()) == (0, 1, 0)
    assert (project.root.parent / "builds").read_text() == "\n\n"


def test_otherwise_it_runs_only_for_everything(project: Project) -> None:
    scripted(project, "src")

    some, everything = project.run("src/sum.js"), project.run("--all")

    assert [r["suites"][0]["build_status"] for r in (some, everything)] == ["skipped", "pass"]
    assert (project.root.parent / "builds").read_text() == "\n"
