from tests.contract.stack import Stack
from tests.node import plain

STACK = Stack(
    runner="mocha",
    language="javascript",
    prepare=lambda project: plain.install(project, "mocha --timeout 0", "mocha"),
    test_file=plain.test_files("const test = it;", "afterEach"),
    broken_file=plain.BROKEN_FILE,
    remove_tool=plain.remove_packages,
)
