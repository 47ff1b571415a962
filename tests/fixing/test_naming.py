"""Tests by id, and the tests that execute a line."""

import pytest

from tests.contract.stacks import go
from tests.daemon.support import SHOP, TOTAL
from tests.harness import Project, counts, failed_ids
from tests.node import plain

GROUPS = """
    import pytest

    class TestSums:
        @pytest.mark.parametrize("n", [1, 2])
        def test_small(self, n):
            assert n < 2

        def test_small_too(self):
            pass

    def test_other():
        assert False
"""
MONEY = {
    "src/money.ts": """
        export function add(a: number, b: number) {
          return a + b;
        }
        export function half(a: number) {
          return a / 2;
        }
        export function unused() {
          return 0;
        }
    """,
    "src/add.test.ts": """
        import { describe, expect, test } from "vitest";
        import { add } from "./money";
        describe("add", () => {
          test("sums", () => expect(add(1, 2)).toBe(3));
          test("sums zero", () => expect(add(1, 0)).toBe(1));
        });
    """,
    "src/half.test.ts": """
        import { expect, test } from "vitest";
        import { half } from "./money";
        test("halves", () => expect(half(4)).toBe(2));
    """,
}


def affected(project: Project, place: str) -> list[dict]:
    return project.mouse("affected", "--json", place).report["test_suites"]


def test_an_id_names_a_test_a_function_or_a_class_even_before_any_run(project: Project) -> None:
    project.write({"test_a b.py": GROUPS})
    project.environ["MOUSE_RETRIES"] = "0"

    for name, expected in [
        ("TestSums::test_small[1]", (1, 0, 0)),
        ("TestSums::test_small", (1, 1, 0)),
        ("TestSums", (2, 1, 0)),
    ]:
        assert counts(project.run(f"./test_a b.py::{name}")) == expected

    assert project.mouse("status").exit_code == 3, "one test says nothing of the others"
    project.replace("test_a b.py", "[1, 2]", "[1, 2, 3]")
    assert counts(project.run("test_a b.py::TestSums::test_small")) == (1, 2, 0)


@pytest.mark.parametrize("name", ["test_gone", "TestSums::test_small[7]", "TestSums::test_gone"])
@pytest.mark.parametrize("flags", [(), ("--show-output",)])
def test_an_id_that_names_nothing_is_an_error(project: Project, name: str, flags: tuple) -> None:
    project.write({"test_a.py": GROUPS})

    answer = project.mouse("run", *flags, f"test_a.py::{name}")

    assert answer.exit_code == 2
    assert f"test_a.py::{name.partition('[')[0]}" in answer.out + answer.err


def test_ids_and_paths_go_together_and_a_pass_by_id_leaves_other_work_pending(
    project: Project,
) -> None:
    project.write(
        SHOP
        | {"tests/test_more.py": "import prices\ndef test_more(): assert prices.total(1, 1) == 2"}
    )
    project.run("--all")
    assert counts(project.run(TOTAL, "names.py")) == (2, 0, 0)

    project.replace("prices.py", "a + b", "5")

    assert project.run(TOTAL)["status"] == "pass"
    assert project.mouse("status").exit_code == 3
    assert failed_ids(project.wait()) == {"tests/test_more.py::test_more"}


def test_a_line_stands_for_the_tests_that_execute_its_function(project: Project) -> None:
    project.write(SHOP)
    project.write({"prices.py": SHOP["prices.py"] + "def unused():\n    pass\nRATE = 1\n"})
    project.replace(
        "tests/test_prices.py", "def test_total", "def test_none(): pass\ndef test_total"
    )
    project.run("--all")
    [guess] = affected(project, "prices.py:2")
    assert (guess["test_count"], "--record" in guess["fall_back"]) == (2, True)

    project.run("--all", "--record")

    [suite] = affected(project, "prices.py:2:5")
    assert (suite["tests"], suite["test_count"], suite["fall_back"]) == ([TOTAL], 1, None)
    assert TOTAL in project.mouse("affected", "prices.py:1").out
    assert affected(project, "prices.py:4") == []
    assert "no function" in affected(project, "prices.py:5")[0]["fall_back"]
    assert all("has no line" in project.mouse("affected", f"prices.py:{n}").err for n in (0, 6))
    assert counts(project.run("prices.py:2")) == (1, 0, 0)


def test_titles_and_lines_in_typescript(project: Project) -> None:
    plain.install(project, "vitest", "vitest")
    project.write(MONEY)
    assert counts(project.run("src/add.test.ts > add > sums")) == (1, 0, 0)
    assert project.mouse("run", "--show-output", "src/add.test.ts > add > gone").exit_code == 2

    project.run("--all", "--record")

    assert [suite["files"] for suite in affected(project, "src/money.ts:5")] == [
        ["src/half.test.ts"]
    ]
    assert affected(project, "src/money.ts:8") == []
    project.replace(
        "src/add.test.ts", "  test(", '  test("new", () => expect(1).toBe(2));\n  test('
    )
    assert counts(project.run("--retries=0", "src/add.test.ts > add")) == (2, 1, 0)


def test_a_subtests_pass_does_not_clear_its_parents_failure(project: Project) -> None:
    go.prepare(project)
    source = """
        package shop
        import "testing"
        func TestAll(t *testing.T) {
            count := 0
            t.Run("a", func(t *testing.T) { count++ })
            t.Run("b (c)", func(t *testing.T) { count++ })
            if count > 1 { t.Error("too many") }
        }
    """
    project.write({"a_test.go": source, "mouse.toml": '[[suite]]\ncommand = "go test ./..."'})
    assert project.mouse("run", "--show-output", "a_test.go::TestAll/gone").exit_code == 2
    assert failed_ids(project.run("--all", "--retries=1")) == {"a_test.go::TestAll"}

    for arguments in (["a_test.go::TestAll/b (c)"], ["--filter=TestAll/a"]):
        report = project.run(*arguments)
        assert (counts(report), report["warnings"]) == ((1, 0, 0), [])
        assert failed_ids(project.status()) == {"a_test.go::TestAll"}
    assert project.mouse("run", "a_test.go::TestAll/gone").exit_code == 2
