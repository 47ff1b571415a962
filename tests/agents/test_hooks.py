"""The documented hooks, on code that does not compile and on a suite that is slow."""

from tests.agents.followers import hook
from tests.contract.stacks.go import MODULE, prepare
from tests.harness import Project

_SLOW = """
    package web

    import ("os"; "testing"; "time"; "example.invalid/shop/money")

    func TestSlow(t *testing.T) {
        for _, err := os.Stat(os.Getenv("HOLD")); err == nil; _, err = os.Stat(os.Getenv("HOLD")) {
            time.Sleep(10 * time.Millisecond)
        }
        _ = money.Total(1, 2)
    }
"""
SHOP = {
    "go.mod": MODULE,
    "mouse.toml": '[[suite]]\nname = "go"\ncommand = "go test ./..."\n',
    "money/money.go": "package money\n\nfunc Total(a, b int) int {\n\treturn a + b\n}\n",
    "money/money_test.go": """
        package money

        import "testing"

        func TestTotal(t *testing.T) {
            if got := Total(2, 3); got != 5 {
                t.Errorf("got %d", got)
            }
        }
    """,
    "till/till.go": 'package till\n\nimport "example.invalid/shop/money"\n\nvar _ = money.Rate\n',
    "money/rate.go": "package money\n\nvar Rate = 1\n",
    "web/slow_test.go": _SLOW,
}


def test_hooks_tell_of_a_break_while_a_slow_test_is_still_held(project: Project) -> None:
    prepare(project)
    hold = project.root.parent / "hold"
    project.environ["HOLD"] = str(hold)
    project.write(SHOP)
    project.warm_up()
    hold.touch()
    try:
        project.replace("money/rate.go", "Rate", "Tax")  # only another package notices
        likely = project.mouse("wait", "--likely", "--timeout=60")
        assert likely.exit_code == 1
        after_edit, stop = (hook(project, event) for event in ("PostToolUse", "Stop"))
        assert (after_edit.returncode, stop.returncode) == (2, 2)
        for said in (likely.out, after_edit.stderr, stop.stderr):
            assert "till/till.go:5" in said and "FAIL  build failed" in said

        project.replace("money/money_test.go", '"got %d"', '"the total is %d"')
        project.replace("money/money.go", "a + b", "a - b")
        project.replace("money/rate.go", "Tax", "Rate")
        after_edit = hook(project, "PostToolUse")
        assert after_edit.returncode == 2, after_edit.stderr
        assert "the total is -1" in after_edit.stderr
        stop = hook(project, "Stop")
        assert stop.returncode == 2 and "\nFAIL  1 failed" in stop.stderr
        assert "build failed" not in after_edit.stderr + stop.stderr
        assert "changed: money/money.go:4" in project.mouse("wait", "--likely").out
    finally:
        hold.unlink()
