"""Commands that Mouse cannot see into."""

from benchmarks.setups import toolchains
from benchmarks.setups.model import Mode, Replace, Setup, Step

_TAP = "#!/bin/sh\nprintf 'TAP version 13\\nok 1 - adds\\n1..1\\n'\n"

SETUPS = [
    Setup(
        name="a Makefile checks the README",
        runner="command",
        command="make test",
        toolchain=toolchains.system,
        steps=[
            Step({"Makefile": "test:\n\tgrep -q Usage README.md\n", "README.md": "Usage"}, True),
            Step({"README.md": Replace("Usage", "Use")}, passes=False),
            Step({"README.md": Replace("Use", "Usage")}, passes=True),
        ],
        in_ci=True,
    ),
    Setup(
        name="a step fails after TAP that passes",
        runner="command",
        command="make test",
        toolchain=toolchains.system,
        steps=[
            Step(
                {
                    "Makefile": "test:\n\t@./tap.sh\n\ttest -f VERSION\n",
                    "tap.sh": _TAP,
                    "VERSION": "1",
                },
                True,
            ),
            Step({"VERSION": None}, passes=False),
            Step({"VERSION": "2"}, passes=True),
        ],
        in_ci=True,
    ),
    Setup(
        name="a script loses its executable bit",
        runner="command",
        command="make check",
        toolchain=toolchains.system,
        steps=[
            Step({"Makefile": "check:\n\t@./tap.sh\n", "tap.sh": _TAP}, passes=True),
            Step({"tap.sh": Mode(0o644)}, passes=False),
            Step({"tap.sh": Mode(0o755)}, passes=True),
        ],
    ),
    Setup(
        name="C is compiled before its test",
        runner="command",
        command="make test",
        toolchain=toolchains.system,
        steps=[
            Step(
                {
                    "Makefile": "test: check\n\t./check\ncheck: check.c limit.h\n\tcc -o $@ $<\n",
                    "check.c": '#include "limit.h"\nint main(void) { return LIMIT != 3; }\n',
                    "limit.h": "#define LIMIT 3\n",
                    ".gitignore": "/check\n",
                },
                passes=True,
            ),
            Step({"limit.h": Replace("3", "4")}, passes=False),
        ],
        writes=["check"],
    ),
    Setup(
        name="Go's cache cannot see what a subprocess reads",
        runner="command",
        command="go vet ./... && go test ./...",
        toolchain=toolchains.system,
        steps=[
            Step(
                {
                    "mouse.toml": '[[suite]]\ncommand = "go vet ./... && go test ./..."',
                    "go.mod": "module shop\n\ngo 1.21\n",
                    "word.txt": "ok",
                    "shop_test.go": """
                        package shop

                        import ("os/exec"; "testing")

                        func TestWord(t *testing.T) {
                            if exec.Command("grep", "-q", "ok", "word.txt").Run() != nil { t.Fail() }
                        }
                    """,
                },
                passes=True,
            ),
            Step({"word.txt": "bad"}, passes=False),
        ],
        in_ci=True,
    ),
    Setup(
        name="two Python tools from an environment that is not activated",
        runner="command",
        command="coverage run -m unittest && coverage report --fail-under=100",
        toolchain=toolchains.python,
        steps=[
            Step(
                {
                    "mouse.toml": "[[suite]]\ncommand ="
                    ' "coverage run -m unittest && coverage report --fail-under=100"',
                    "test_it.py": """
                        import unittest

                        class Case(unittest.TestCase):
                            def test_it(self):
                                pass
                    """,
                },
                passes=True,
            ),
            Step({"test_it.py": Replace("pass", "return\ndef unused():\n    return")}, False),
        ],
        in_ci=True,
    ),
]
