"""A pytest plug-in that writes down what failed, and pytest's own counts."""

import json
import os
import signal
from typing import Any

_RESULT_PATH = os.environ["ORACLE_RESULT"]
_HANG_AFTER_S = int(os.environ["ORACLE_HANG_AFTER_S"])

# Counted in processor time, so that a busy machine is not taken for a hang. Unhandled, it kills.
signal.setitimer(signal.ITIMER_PROF, _HANG_AFTER_S)


def pytest_runtest_logstart() -> None:
    signal.setitimer(signal.ITIMER_PROF, _HANG_AFTER_S)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    def reports(*categories: str) -> list[Any]:
        return [report for name in categories for report in terminalreporter.stats.get(name, [])]

    result = {
        "failures": [report.nodeid for report in reports("failed", "error")],
        "passed": len(reports("passed", "xpassed")),
        "failed": len(reports("failed", "error")),
        "skipped": len(reports("skipped", "xfailed")),
    }
    with open(_RESULT_PATH, "w") as file:
        json.dump(result, file)
