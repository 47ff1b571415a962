"""What every runner promises, checked through `mouse run` on the real tool."""

import importlib
import json
import pkgutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from mouse.runners.registry import KINDS
from tests.contract import stacks
from tests.contract.stack import FAILING_LINE, Behaviour, Stack
from tests.daemon.support import spawn
from tests.harness import PATIENCE_S, Project, counts, eventually

STACKS = {
    module.name: importlib.import_module(f"{stacks.__name__}.{module.name}").STACK
    for module in pkgutil.iter_modules(stacks.__path__)
}
Make = Callable[..., Project]


def each_stack(*, thorough: tuple[str, ...] = ()) -> list:
    slow = dict.fromkeys(thorough, (pytest.mark.thorough,))
    return [
        pytest.param(name, marks=stack.marks + slow.get(name, ())) for name, stack in STACKS.items()
    ]


@pytest.fixture(params=each_stack())
def stack(request: pytest.FixtureRequest) -> Stack:
    return STACKS[request.param]


@pytest.fixture
def with_tests(stack: Stack, project: Project) -> Make:
    def make(**files: list[Behaviour]) -> Project:
        project.environ |= {"MARKER": str(project.root.parent / "marker"), **stack.variables}
        stack.prepare(project)
        project.write(dict(stack.test_file(name, tests) for name, tests in files.items()))
        return project

    return make


def failures_of(report: dict, behaviour: Behaviour) -> list[dict]:
    """A command that Mouse cannot see into takes the blame for its tests' hangs and crashes."""
    return [
        each
        for each in report["failures"]
        if behaviour in each["test_name"].lower() or each["test_id"] == "make test"
    ]


def failure_of(report: dict, behaviour: Behaviour) -> dict:
    [failure] = failures_of(report, behaviour)
    return failure


def test_every_runner_is_held_to_the_contract() -> None:
    assert {stack.runner for stack in STACKS.values()} == set(KINDS)


def test_results_are_counted_placed_and_classed_and_the_tree_is_untouched(
    stack: Stack, with_tests: Make
) -> None:
    project = with_tests(first=["passes", "fails", "skipped"], second=["passes", "flaky"])
    before = project.tree()

    answer = project.mouse("run", "--all", "--json", "--retries=1")

    report = answer.report
    assert (answer.exit_code, counts(report), report["errors"]) == (1, (2, 2, 1), [])
    [suite] = report["suites"]
    assert (suite["runner"], suite["language"]) == (stack.runner, stack.language)
    real, flaky = failure_of(report, "fails"), failure_of(report, "flaky")
    assert (real["classification"], real["category"]) == ("real_failure", "assertion")
    assert [retry["result"] for retry in real["retry_results"]] == ["fail"]
    assert real["file"] == stack.test_file("first", [])[0]
    assert FAILING_LINE in (project.root / real["file"]).read_text().splitlines()[real["line"] - 1]
    assert real["error_message"]
    assert flaky["classification"] == "flaky_candidate"
    after = {
        p: data for p, data in project.tree().items() if p.split("/")[0] not in stack.build_output
    }
    assert after == before
    rerun = subprocess.run(
        real["rerun_command"],
        shell=True,
        cwd=project.root,
        env=project.environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_S,
    )
    assert rerun.returncode != 0, rerun.stdout
    assert "fails" in rerun.stdout.lower(), rerun.stdout
    assert suite["reference_command"]


@pytest.mark.parametrize("stack", each_stack(thorough=("gradle", "maven")), indirect=True)
def test_one_test_runs_by_its_id_and_in_the_foreground(stack: Stack, with_tests: Make) -> None:
    project = with_tests(first=["passes", "fails"], second=["passes"])
    project.environ["MOUSE_RETRIES"] = "0"
    file, failing = stack.test_file("first", [])[0], failure_of(project.run("--all"), "fails")
    tests = json.loads(project.mouse("feed", "--once").out)["tests"]
    before = project.tree(), project.status(), project.mouse("history", "--json").out

    shown = spawn(project, "run", "--show-output", "--", failing["test_id"])

    said = "".join(shown.communicate())
    assert (shown.returncode, "fails" in said.lower()) == (1, True), said
    after = project.tree(), project.status(), project.mouse("history", "--json").out
    assert after[1:] == before[1:]
    changed = {path for path, _ in after[0].items() ^ before[0].items()}
    assert {path.split("/")[0] for path in changed} <= set(stack.build_output)
    if not stack.is_opaque:
        [passing] = (each for each in tests if each["file"] == file and each["result"] == "pass")
        assert (
            "passes" in (project.root / file).read_text().splitlines()[passing["line"] - 1].lower()
        )
        assert project.mouse("run", "--runner-args=", "--", passing["test_id"]).exit_code == 0
        assert counts(project.run("--", passing["test_id"])) == (1, 0, 0)


def test_a_run_that_is_stopped_lets_its_test_finish_and_clean_up(
    stack: Stack, with_tests: Make
) -> None:
    project = with_tests(first=["cleans"])
    project.write({"mouse.toml": f'[[suite]]\nrunner = "{stack.runner}"\nwhen = "save"'})
    began, hold, cleaned = (
        Path(f"{project.environ['MARKER']}.{name}") for name in ("began", "hold", "cleaned")
    )
    hold.touch()
    project.mouse("start")
    waiter = spawn(project, "wait", "--full")
    try:
        eventually(began.exists)
        pausing = spawn(project, "pause")
        eventually(lambda: "clean up" in " ".join(project.status()["daemon"]["notes"]))
        assert (pausing.poll(), cleaned.exists()) == (None, False)
    finally:
        hold.unlink()
        waiter.kill()
        waiter.communicate()

    pausing.communicate(timeout=PATIENCE_S)
    assert (pausing.returncode, cleaned.exists()) == (0, True)
    assert "may not have run" not in " ".join(project.status()["warnings"])


def test_a_file_that_cannot_be_loaded_or_compiled_is_red(stack: Stack, with_tests: Make) -> None:
    project = with_tests(first=["passes"])
    project.write(dict([stack.broken_file]))

    answer = project.mouse("run", "--all", "--json", f"--retries={int(stack.is_compiled)}")

    report, broken = answer.report, stack.broken_file[0]
    assert (answer.exit_code, report["status"]) == (1, "fail")
    [suite] = report["suites"]
    if stack.is_compiled:
        assert (suite["build_status"], suite["retry_count"]) == ("fail", 0)
        error = report["errors"][0]
        assert (error["type"], error["file"], error["line"]) == ("build_failure", broken, 1)
    elif stack.is_opaque:
        assert broken in report["failures"][0]["output"]
    else:
        assert [failure["test_id"] for failure in report["failures"]] == [broken]
        assert counts(report) == (1, 1, 0)
        assert report["failures"][0]["raised_at"] == f"{broken}:1"


def test_no_tests_is_an_error(with_tests: Make) -> None:
    answer = with_tests().mouse("run", "--all", "--json")

    assert (answer.exit_code, answer.report["status"]) == (2, "error")
    assert "no test" in answer.report["errors"][0]["message"]


def test_a_missing_tool_is_named(stack: Stack, with_tests: Make) -> None:
    project = with_tests(first=["passes"])
    words = stack.remove_tool(project)

    answer = project.mouse("run", "--all", "--json")

    [error] = answer.report["errors"]
    assert (answer.exit_code, error["type"]) == (2, "command_not_found")
    assert words in error["message"]


def test_a_crash_is_a_failure_and_the_other_tests_still_run(stack: Stack, with_tests: Make) -> None:
    project = with_tests(first=["crashes", "passes"], second=["passes"])

    report = project.run("--all", "--retries=0")

    assert report["status"] == "fail"
    assert counts(report) == ((0, 0, 0) if stack.is_opaque else (2, 1, 0))
    # A JVM that halts at once may not yet have told Gradle which test it began.
    [failure] = report["failures"] if stack.runner == "gradle" else failures_of(report, "crashes")
    assert failure["classification"] == "real_failure"


def run_to_its_timeout(
    stack: Stack, project: Project, option: str, had_time: Callable[[dict], object]
) -> dict:
    """On a busy machine the limit can pass before the test starts, and is then raised."""
    for patience in (1, 2, 4):
        Path(project.environ["MARKER"]).unlink(missing_ok=True)
        report = project.run("--all", option, f"--timeout={stack.startup_s * patience}")
        if had_time(report):
            break
    return report


@pytest.mark.parametrize("stack", each_stack(thorough=("maven",)), indirect=True)
def test_a_hang_is_named_and_stopped(stack: Stack, with_tests: Make) -> None:
    project = with_tests(first=["hangs"])

    report = run_to_its_timeout(
        stack, project, "--retries=0", lambda report: failures_of(report, "hangs")
    )

    assert report["status"] == "fail"
    assert failure_of(report, "hangs")["category"] == "timeout"
    assert [error["type"] for error in report["errors"]] == ["timeout"]


@pytest.mark.parametrize(
    "stack",
    each_stack(thorough=("cargo", "gradle", "jest", "maven", "mocha", "playwright", "vitest")),
    indirect=True,
)
def test_a_timeout_that_does_not_repeat_is_flaky(stack: Stack, with_tests: Make) -> None:
    project = with_tests(first=["tardy"])

    report = run_to_its_timeout(
        stack, project, "--retries=1", lambda report: report["status"] == "pass"
    )

    assert failure_of(report, "tardy")["classification"] == "flaky_candidate"
    assert [each["pattern"] for each in report["flaky_candidates"]] == ["timeout"]
    assert (report["status"], report["errors"]) == ("pass", [])
