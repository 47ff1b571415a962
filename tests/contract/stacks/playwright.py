from tests.contract.stack import Stack
from tests.node import plain

STACK = Stack(
    runner="playwright",
    language="javascript",
    prepare=lambda project: plain.install(project, "playwright test", "@playwright/test"),
    test_file=plain.test_files('const { test } = require("@playwright/test");'),
    broken_file=plain.BROKEN_FILE,
    remove_tool=plain.remove_packages,
    startup_s=8,
)
