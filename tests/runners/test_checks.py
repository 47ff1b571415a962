"""Type checkers and linters as suites, with the real tools."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from mouse.model.jobs import Job
from mouse.model.outcomes import WHOLE_COMMAND, RunResult
from mouse.model.suite import Suite
from mouse.runners.command.checks import Checks
from mouse.runners.command.runner import CommandRunner
from mouse.runners.protocol import Listener, RunnerContext
from tests.harness import Project, eventually, failed_ids
from tests.runners.environments import node_modules
from tests.runners.strict import run_strictly
from tests.toolchains import need

PYTHON = "src é/a b.py"
FILES = {
    PYTHON: 'import os\r\ncount: int = "one"\r\n',
    "src é/a b.ts": 'export {};\nconst count: number = "one";\n',
    "src é/a b.js": "var a;\ndebugger;\n",
    "a.go": 'package a\nimport "fmt"\nfunc F() { fmt.Printf("%d", "one") }\n',
    "go.mod": "module a\n",
    "tsconfig.json": '{"compilerOptions": {"types": [], "lib": ["es5"], "skipLibCheck": true}}',
    "eslint.config.mjs": 'export default [{rules: {"no-debugger": "error", "no-var": "warn"}}];',
    "ruff.toml": 'fix = true\nlint.select = ["F"]\n',
    "package.json": '{"scripts": {"types": "tsc --noEmit --pretty"}}',
}


def slow(*values: object) -> object:
    return pytest.param(*values, marks=pytest.mark.thorough)


def runner_for(project: Project, command: str) -> CommandRunner:
    scratch = project.root.parent / "scratch"
    scratch.mkdir(exist_ok=True)
    suite = Suite(name="check", runner="command", language="unknown", command=command)
    return CommandRunner(
        RunnerContext(
            root=project.root,
            suite=suite,
            state=scratch,
            scratch=scratch,
            variables=project.environ,
            python=sys.executable,
            mask=str,
        )
    )


def run(runner: CommandRunner, job: Job | None = None) -> RunResult:
    return run_strictly(runner.run(job or Job(), Listener()))


def problems(result: RunResult) -> list[tuple[str, int | None, str]]:
    return [(each.file, each.line, each.name) for each in result.outcomes if each.failed]


@pytest.mark.parametrize(
    ("command", "problem", "said"),
    [
        ("tsc --noEmit", ("src é/a b.ts", 2, "tsc TS2322"), "Type 'string' is not"),
        ("ruff check", (PYTHON, 1, "ruff F401"), "`os` imported but unused"),
        ("ruff check --output-format=full", (PYTHON, 1, "ruff F401"), "`os` imported but unused"),
        ("eslint .", ("src é/a b.js", 2, "eslint no-debugger"), "Unexpected 'debugger'"),
        ("go vet ./...", ("a.go", 3, "go vet"), "fmt.Printf format %d"),
        ("pyright", (PYTHON, 2, "pyright reportAssignmentType"), "Type \"Literal['one']\""),
        slow("npm run types", ("src é/a b.ts", 2, "tsc TS2322"), "Type 'string' is not"),
        slow("python -m mypy --pretty 'src é'", (PYTHON, 2, "mypy assignment"), "Incompatible"),
        slow(
            "npx eslint --rule 'no-debugger: off' --max-warnings 0",
            ("src é/a b.js", 1, "eslint no-var"),
            "Unexpected var",
        ),
    ],
)
def test_a_problem_has_its_place(project: Project, command: str, problem: tuple, said: str) -> None:
    if command.startswith("go"):
        need(shutil.which("go"), "go")
    project.write(FILES)
    (project.root / "node_modules").symlink_to(node_modules())
    before = project.tree()

    result = run(runner_for(project, command), Job(files=("a.go",)))

    assert problems(result) == [problem]
    assert result.outcomes[0].error_info.message.startswith(said)
    assert (result.warnings, result.errors, project.tree()) == ([], [], before)


def test_the_exit_code_decides(project: Project) -> None:
    project.write(FILES)
    assert problems(run(runner_for(project, "ruff check --exit-zero"))) == []
    [_, whole] = run(runner_for(project, "ruff check; exit 3")).outcomes
    assert not whole.passed
    [_, whole] = run(runner_for(project, "ruff check || sh -c ./absent || false")).outcomes
    assert (whole.key, whole.failed) == (WHOLE_COMMAND, 1)
    project.write({"ruff.toml": "what ="})
    [whole] = run(runner_for(project, "ruff check")).outcomes
    assert whole.failed and "ruff.toml" in whole.error_info.message


def test_a_formatter_is_left_out_unless_it_only_checks(project: Project) -> None:
    project.write({"a.py": "a=1\n"})
    result = run(runner_for(project, "python -m ruff format && ruff format --no-cache --check"))
    assert [each.what for each in result.omissions] == ["python -m ruff format"]
    assert (result.exit_code, (project.root / "a.py").read_text()) == (1, "a=1\n")


def test_mypy_sees_a_second_save_in_one_second(project: Project) -> None:
    runner, second = runner_for(project, "mypy a.py"), int(time.time()) - 60

    def save(value: str, fraction: float) -> RunResult:
        project.write({"a.py": f"count: int = {value}\n"})
        os.utime(project.root / "a.py", (second + fraction, second + fraction))
        runner.forget(["a.py"])
        return run(runner)

    assert problems(save("111", 0.1)) == []
    assert problems(save('"1"', 0.9)) == [("a.py", 1, "mypy assignment")]
    assert project.tree().keys() == {"a.py"}


@pytest.mark.parametrize(
    ("command", "tools", "is_all"),
    [
        ("A=1 uv run --frozen python3 -m mypy . && uvx ruff check", ("mypy", "ruff"), True),
        ("cd web && pnpm exec tsc --noEmit", ("tsc",), True),
        ("mypy $(cat files.md)", ("mypy",), False),
        ("go vet ./... && go test ./...", ("go vet",), False),
        ("ruff format --check", (), False),
        ("make mypy", (), False),
    ],
)
def test_which_commands_are_checks(
    tmp_path: Path, command: str, tools: tuple, is_all: bool
) -> None:
    checks = Checks.of(command, tmp_path)
    assert (checks.tools, checks.is_all, bool(checks.unread_suffixes)) == (tools, is_all, is_all)


def test_one_wait_covers_a_check(project: Project) -> None:
    settings = '[[suite]]\nname = "lint"\ncommand = "ruff check --select F821,F401 a.py made.py"'
    project.write({"mouse.toml": settings, "a.py": "", "web.js": "", ".gitignore": "made.py"})
    project.write({"made.py": ""})
    assert (project.wait()["status"], project.status()["warnings"]) == ("pass", [])

    project.write({"a.py": "import os, sys\n"})
    report = project.wait()
    assert failed_ids(report) == {"a.py:1:8 ruff F401", "a.py:1:12 ruff F401"}
    for failure in report["failures"]:
        assert (failure["file"], failure["line"], failure["is_new"]) == ("a.py", 1, True)
        assert (failure["classification"], failure["retry_results"]) == ("real_failure", [])
    text = project.mouse("status").out
    assert "`os` imported" in text and "`sys` imported" in text

    project.write({"a.py": "#\n#\nimport os\n"})
    [moved] = project.wait()["failures"]
    assert (moved["line"], moved["is_new"]) == (3, False)
    assert "lint" not in project.mouse("affected", "web.js").out
    assert "lint" in project.mouse("affected", "a.py").out

    # It fails and passes on what look like the same files.
    project.write({"a.py": "", "made.py": "unknown\n"})
    assert failed_ids(project.wait()) == {"made.py:1:1 ruff F821"}
    project.write({"made.py": ""})
    report = project.run("--all")
    assert (report["status"], report["flaky_candidates"], report["warnings"]) == ("pass", [], [])


def test_a_save_stops_a_check(project: Project, tmp_path: Path) -> None:
    plug_in = f"""
        import os, time

        def plugin(version):
            if os.path.exists("slow.py"):
                open({str(tmp_path / "started")!r}, "w").write(str(os.getpid()))
                time.sleep(600)
            os._exit(0)
    """
    project.write({"mouse.toml": '[[suite]]\ncommand = "mypy a.py"', "a.py": ""})
    project.write({"mypy.ini": "[mypy]\nplugins = hold.py", "hold.py": plug_in})
    assert project.wait()["status"] == "pass"
    project.write({"slow.py": ""})
    eventually((tmp_path / "started").exists)

    (project.root / "slow.py").unlink()

    assert project.mouse("wait", "--timeout=30").exit_code == 0
