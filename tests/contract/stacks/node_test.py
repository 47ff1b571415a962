from tests.contract.stack import Stack
from tests.harness import Project
from tests.node import plain


def _remove_tool(project: Project) -> str:
    project.environ["PATH"] = str(project.root.parent / "nothing")
    return "install Node.js"


STACK = Stack(
    runner="node:test",
    language="javascript",
    prepare=lambda project: plain.install(project, "node --test"),
    test_file=plain.test_files('const test = require("node:test");'),
    broken_file=plain.BROKEN_FILE,
    remove_tool=_remove_tool,
)
