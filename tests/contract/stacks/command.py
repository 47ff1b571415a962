"""A script that speaks TAP. It cannot say which test is running, nor go on after a crash."""

from tests.contract.stack import FAILING_LINE, Behaviour, Stack
from tests.harness import Project

_RUNNER = """
n=0 status=0
point() {
    n=$((n + 1))
    printf '%s %s - %s\\n' "$1" "$n" "$2"
    [ "$1" = ok ] || status=1
    [ "$1" = ok ] || printf '  ---\\n  message: it is not so\\n  at: %s\\n  ...\\n' "$3"
}
is_first_time() { [ ! -e "$MARKER" ] && touch "$MARKER"; }
echo 'TAP version 13'
for file in tests/*.sh; do [ -e "$file" ] && { . "./$file" || exit; }; done
echo "1..$n"
exit $status
"""
_LINES = {
    "passes": "point ok passes",
    "fails": f"point 'not ok' fails \"$file:$LINENO\" # {FAILING_LINE}",
    "skipped": "point ok 'skipped # SKIP'",
    "hangs": "sleep 600",
    "crashes": "exit 3",
    "flaky": "is_first_time && point 'not ok' flaky || point ok flaky",
    "tardy": "is_first_time && sleep 600; point ok tardy",
    "cleans": 'trap \'touch "$MARKER.cleaned"\' EXIT; touch "$MARKER.began";'
    ' while [ -e "$MARKER.hold" ]; do sleep 0.02; done; point ok cleans',
}


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    return f"tests/{name}.sh", "".join(f"{_LINES[each]}\n" for each in behaviours)


def _remove_tool(project: Project) -> str:
    project.write({"mouse.toml": '[[suite]]\ncommand = "no-such-tool --tap"'})
    return "no-such-tool"


STACK = Stack(
    runner="command",
    language="unknown",
    prepare=lambda project: project.write(
        {"Makefile": "test:\n\t@bash run.sh\n", "run.sh": _RUNNER}
    ),
    test_file=_test_file,
    broken_file=("tests/broken.sh", "exit 2 ((\n"),
    remove_tool=_remove_tool,
    is_opaque=True,
    startup_s=2,
)
