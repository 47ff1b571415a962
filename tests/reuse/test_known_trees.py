"""Content that has been tested before runs nothing, unless it failed."""

from pathlib import Path

from tests.contract.stacks import go
from tests.harness import Project, counts
from tests.impact.support import Watched, checking, failing, files, save_changes

TWO = {
    "app.py": "ONE = int('1')\n",
    "tests/__init__.py": "",
    "tests/test_a.py": checking("app.ONE == 1", "import app"),
    "tests/test_b.py": checking("app.ONE", "import app"),
}


def test_an_undo_runs_only_what_is_failing(project: Project) -> None:
    watched = Watched(project, TWO)
    harmless = {"app.py": "ONE = int('01')\n", "tests/test_c.py": checking("True")}
    assert watched.save(harmless).ran
    assert watched.save({"app.py": TWO["app.py"], "tests/test_c.py": None}).ran == set()
    assert counts(project.status()) == (2, 0, 0)
    assert watched.save(harmless).ran == set()
    assert (counts(project.status()), project.status()["summary"]["reused"]) == ((3, 0, 0), 3)

    broken = {"app.py": "ONE = int('2')\n"}
    assert watched.save(broken).failed == failing("a")
    assert watched.save(harmless).failed == set()
    verdict = watched.save(broken)
    assert verdict.failed == failing("a") and verdict.ran >= files("a")
    assert project.status()["verified"] != "none"


def test_a_failure_evicts_the_pass_for_the_same_content(project: Project, tmp_path: Path) -> None:
    switch = tmp_path / "switch"
    outside = checking(f"not os.path.exists({str(switch)!r}) or app.ONE == 2", "import app, os")
    watched = Watched(project, {**TWO, "tests/test_a.py": outside})
    switch.touch()
    assert project.run("--all")["status"] == "fail"
    assert watched.save({"app.py": "ONE = int('2')\n"}).failed == set()
    assert watched.save({"app.py": TWO["app.py"]}).failed == failing("a")


def _go_package(name: str, value: str, expected: int, imports: str = "") -> dict[str, str]:
    check = f"func TestValue(t *testing.T) {{ if Value() < {expected} {{ t.Fail() }} }}"
    return {
        f"{name}/value.go": f"package {name}\n{imports}\nfunc Value() int {{ return {value} }}\n",
        f"{name}/value_test.go": f'package {name}\nimport "testing"\n{check}\n',
    }


def test_a_go_tree_near_a_tested_one_runs_only_the_packages_that_differ(project: Project) -> None:
    go.prepare(project)
    module = {
        "mouse.toml": 'retries = 0\n[[suite]]\ncommand = "go test ./..."\n',
        **_go_package("price", "10", 1),
        **_go_package("cart", "price.Value()", 10, 'import "example.invalid/shop/price"'),
        **_go_package("stock", "20", 1),
    }
    watched = Watched(project, module)
    project.mouse("pause")  # or a run could come between two files of one save
    save_changes(project, {"price/value.go": ("10", "11"), "stock/value.go": ("20", "21")})
    project.mouse("resume")
    assert len(watched.settle().ran) == 3

    # Both differ from the latest tree, but only one from the first.
    project.mouse("pause")
    save_changes(project, {"price/value.go": ("11", "9"), "stock/value.go": ("21", "20")})
    project.mouse("resume")
    verdict = watched.settle()

    assert verdict.ran == {"price/value_test.go", "cart/value_test.go"}
    assert verdict.failed == {"cart/value_test.go::TestValue"}
    assert (counts(project.status()), project.status()["summary"]["reused"]) == ((2, 1, 0), 1)
