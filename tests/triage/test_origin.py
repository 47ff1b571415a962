"""Where a failure was raised, from each tool's own words."""

from pathlib import Path

import pytest

from mouse.engine.failures.origin import raised_at
from mouse.model.outcomes import WHOLE_COMMAND, ErrorInfo, Outcome
from mouse.runners.formats.places import Places
from mouse.runners.go.errors import error_in
from tests.harness import Project

TESTIFY = """\
=== RUN   TestTotal
    a_test.go:9: 
        \tError Trace:\t{root}/a_test.go:9
        \t            \t\t\t\t{root}/a_test.go:20
        \tError:      \tNot equal: 
        \t            \texpected: []int{{5}}
        \t            \tactual  : []int{{6}}
        \t            \t
        \t            \tDiff:
        \t            \t- (int) 5
        \t            \t+ (int) 6
        \tTest:       \tTestTotal
        \tMessages:   \twith tax
--- FAIL: TestTotal (0.00s)
"""  # noqa: W291 - testify ends these lines with a space


@pytest.mark.parametrize(
    ("key", "field", "text"),
    [
        ("t.js", "stack_trace", "Details:\n\n{root}/src/a b.ts:3\nconst = ;\n      ^\n"),
        ("t.js", "output", "file://{root}/src/a%20b.ts:3\nconst = ;\n      ^\n"),
        ("t.js", "message", "SyntaxError: {root}/src/a b.ts: Unexpected token (3:6)"),
        ("t.js", "message", "RolldownError: Parse failure\nAt file: /src/a b.ts:3:6"),
        ("t.js", "message", "Transform failed with 1 error:\n{root}/src/a b.ts:3:6: ERROR: no"),
        ("t.js", "message", "src/a b.ts:3:7 - error TS2322: Type 'string' is no 'number'."),
        (WHOLE_COMMAND, "message", "exited with 2\nsrc/a b.ts(3,7): error TS2322: no"),
    ],
)
def test_a_file_that_does_not_compile_outranks_its_importer(
    project: Project, key: str, field: str, text: str
):
    project.write({"src/a b.ts": "", "t.js": ""})
    said = {"message": "SyntaxError: no"} | {field: text.format(root=project.root)}
    error_info = ErrorInfo(**said, phase="collect", frames=["t.js:1"])
    outcome = Outcome(test_id=key, key=key, file="t.js", name=key)
    assert raised_at(outcome, error_info, Places(project.root, project.root)) == "src/a b.ts:3"


def test_testifys_message_is_its_error_and_not_its_trace(tmp_path: Path):
    (tmp_path / "a_test.go").touch()
    output, places = TESTIFY.format(root=tmp_path), Places(tmp_path, tmp_path)
    error_info = error_in(output, "a_test.go", places, otherwise="")
    assert error_info.message.splitlines() == [
        "Not equal: expected: []int{5}, actual : []int{6}",
        "with tax",
        "Diff:",
        "- (int) 5",
        "+ (int) 6",
    ]
    assert error_info.frames == ["a_test.go:20", "a_test.go:9"]


def test_what_a_go_test_got_and_wants_becomes_a_diff(tmp_path: Path):
    lines = ["case one", "got:", "a", "b", "c", "want:", "a", "b", "d", "from:", "e"]
    output = "    a_test.go:9: " + "\n        ".join(lines)
    error_info = error_in(output, "a_test.go", Places(tmp_path, tmp_path), otherwise="")
    assert error_info.diff.splitlines()[-3:] == [" b", "-d", "+c"]


@pytest.mark.parametrize("hook", ["configure(config)", "addoption(parser)", "collection_finish()"])
def test_a_syntax_error_that_a_hook_imports_has_its_place(project: Project, hook: str):
    project.write(
        {
            "conftest.py": f"def pytest_{hook}:\n    import settings\n",
            "settings.py": "A = 1\nB = (\n",
            "test_it.py": "def test_it(): pass",
        }
    )
    answer = project.mouse("run", "--all")
    assert answer.exit_code == 1
    assert "settings.py:2, from conftest.py:2" in answer.out
    assert "INTERNALERROR" not in answer.out
