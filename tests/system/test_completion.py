import os
import subprocess
import sys
from importlib.metadata import version

from tests.harness import Project

SCRIPT = r"""
eval "$(_MOUSE_COMPLETE=bash_source mouse)"
eval "$(_BLACKBOARD_COMPLETE=bash_source blackboard)"
compopt() { COMPREPLY=("shell:$2"); }  # the real one works only under readline
tab() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
    "$(complete -p "$1" | grep -o '_[a-z]*_completion')" "$1"
    echo "${COMPREPLY[*]}"
}
tab mouse status --s
tab mouse service ""
tab mouse -C ""
tab mouse run te
tab mouse -C shop run --suite ""
tab mouse -C broken affected --suite ""
tab blackboard re
mouse --version
blackboard --version
"""


def test_in_bash(project: Project) -> None:
    suite = '[[suite]]\nname = "api"\ntype = "e2e"\ncommand = "true"'
    project.write({"shop/mouse.toml": suite, "broken/mouse.toml": "["})
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    answer = subprocess.run(
        ["bash", "-c", SCRIPT],
        cwd=project.root,
        env=project.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert answer.stderr == ""
    assert answer.stdout.splitlines() == [
        "--short",
        "install uninstall",
        "shell:dirnames",
        "shell:default",
        "api e2e",
        "",
        "read",
        f"mouse, version {version('mouse-watcher')}",
        f"blackboard {version('mouse-watcher')}",
    ]
