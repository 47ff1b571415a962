"""Go, as Mouse runs it unasked: with the race detector."""

import shutil

from tests.contract.stack import FAILING_LINE, Behaviour, Stack
from tests.harness import Project, need

MODULE = "module example.invalid/shop\n\ngo 1.21\n"
_HEADER = """package shop

import ("os"; "testing"; "time")

var _, _ = os.Exit, time.Sleep

"""
_FIRST_TIME = 'if os.Mkdir(os.Getenv("MARKER"), 0o700) == nil'
_BODIES = {
    "passes": "",
    "fails": f't.Error("it is not so") // {FAILING_LINE}',
    "skipped": "t.Skip()",
    "hangs": "time.Sleep(10 * time.Minute)",
    "crashes": "os.Exit(3)",
    "flaky": f'{_FIRST_TIME} {{ t.Error("not yet") }}',
    "cleans": """marker := os.Getenv("MARKER")
	t.Cleanup(func() { os.WriteFile(marker+".cleaned", nil, 0o600) })
	os.WriteFile(marker+".began", nil, 0o600)
	for _, err := os.Stat(marker + ".hold"); err == nil; _, err = os.Stat(marker + ".hold") {
		time.Sleep(10 * time.Millisecond)
	}""",
    "tardy": f"{_FIRST_TIME} {{ time.Sleep(10 * time.Minute) }}",
}


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    tests = (f"func Test_{name}_{b}(t *testing.T) {{\n\t{_BODIES[b]}\n}}\n" for b in behaviours)
    return f"{name}_test.go", _HEADER + "".join(tests)


def prepare(project: Project) -> None:
    need(shutil.which("go") and shutil.which("gcc"), "Go, with gcc,")
    project.write({"go.mod": MODULE})


def _remove_tool(project: Project) -> str:
    project.environ["PATH"] = str(project.root.parent / "nowhere")
    return "go is not installed"


STACK = Stack(
    runner="go",
    language="go",
    prepare=prepare,
    test_file=_test_file,
    broken_file=("broken_test.go", "package shop; func ((\n"),
    remove_tool=_remove_tool,
    is_compiled=True,
    startup_s=8,
)
