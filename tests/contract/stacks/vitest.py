from tests.contract.stack import Stack
from tests.node import plain

# Vitest makes `process.exit` throw.
_DEFINITION = (
    'import { afterEach, test } from "vitest"; process.exit = () => process.kill(process.pid, 9);'
    " test.afterEach ??= afterEach;"
)

STACK = Stack(
    runner="vitest",
    language="javascript",
    prepare=lambda project: plain.install(project, "vitest --testTimeout 0", "vitest"),
    test_file=plain.test_files(_DEFINITION),
    broken_file=plain.BROKEN_FILE,
    remove_tool=plain.remove_packages,
    startup_s=6,
)
