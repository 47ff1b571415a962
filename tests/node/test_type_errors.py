"""A type checker's step, which likely runs leave out; and a diff that no message has."""

from tests.harness import Project

TSC = """#!/bin/sh
if grep -q BAD sum.js; then echo "sum.js(1,5): error TS2322: no"; exit 2; fi
"""


def test_a_likely_pass_waits_for_the_type_checker(project: Project) -> None:
    project.write(
        {
            "package.json": '{"scripts": {"test": "./tsc --noEmit && node --test"}}',
            "tsc": TSC,
            "sum.js": "module.exports = (a, b) => a + b;",
            "test/sum.test.js": """
                const { test } = require("node:test");
                test("sum", () => {
                  const actual = { name: "sum", total: require("../sum.js")(1, 2) };
                  const expected = { name: "sum", total: 3 };
                  if (actual.total !== 3) throw Object.assign(Error("differs"), { actual, expected });
                });
            """,
        }
    )
    (project.root / "tsc").chmod(0o755)
    project.warm_up()

    project.replace("sum.js", "a + b", 'a + b + "BAD".length * 0')
    answer = project.mouse("wait", "--likely")
    assert answer.exit_code == 1
    assert "sum.js:1" in answer.out and "FAIL  build failed" in answer.out

    project.replace("sum.js", 'a + b + "BAD".length * 0', "a - b")
    assert "-   total: 3\n    +   total: -1\n" in project.mouse("wait", "--likely").out
