"""The examples at the end of each command's `--help`."""

import click

EXAMPLES = {
    "": ["watch", "-C ~/shop wait"],
    "affected": ["affected src/cart.py", "affected src/cart.py:12", "affected --since main"],
    "daemons": ["daemons --prune"],
    "debug": ["debug", "debug tests/test_cart.py::test_total"],
    "doctor": ["doctor --json"],
    "explain": ["explain test_total --dry-run"],
    "failure": ["failure test_total"],
    "feed": ["feed --once"],
    "flaky": ["flaky --json"],
    "focus": ["focus tests/test_cart.py", "focus --clear"],
    "history": ["history test_total --limit 5"],
    "lsp": ["-C ~/shop lsp"],
    "mcp": ["-C ~/shop mcp"],
    "pause": ["pause"],
    "report": ["report latest --format html -o report.html"],
    "restart": ["restart --full-interval 0"],
    "resume": ["resume"],
    "run": ["run --since main", "run tests/test_cart.py::test_total --runner-args='-vv -s'"],
    "service": ["service install"],
    "service install": ["-C ~/shop service install"],
    "service uninstall": ["-C ~/shop service uninstall"],
    "start": ["start --full-interval 300"],
    "status": ["status --short"],
    "stop": ["stop --force"],
    "update-snapshots": ["update-snapshots src/cart.test.ts"],
    "wait": ["wait --fail-fast --timeout 60"],
    "watch": ["watch --bell"],
}


def add_examples(command: click.Command, name: str = "") -> None:
    """To its subcommands too. `\\b` keeps click from joining the lines."""
    command.epilog = "\n  mouse ".join(["\b\nFor example:", *EXAMPLES[name]])
    for own, each in command.commands.items() if isinstance(command, click.Group) else ():
        add_examples(each, f"{name} {own}".strip())
