"""What the runners share that run in the project's own Python, with a probe."""

import re
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.runners.ecosystem import Ecosystem, HashOrder
from mouse.runners.protocol import RunnerContext
from mouse.runners.python.managers import calls_a_script


def _raw_coverage(context: RunnerContext, folder: Path) -> Measurement | None:
    from mouse.runners.python.coverage import coverage_left

    return coverage_left(context, folder) if any(folder.glob("data*")) else None


PYTHON = Ecosystem(
    language="python",
    test_helpers=("conftest.py",),
    test_root=r"features/(?=.*\.feature$)",  # behave's
    judges_samples=True,
    calls_a_script=calls_a_script,
    hash_order=HashOrder(
        variable="PYTHONHASHSEED",
        signs=re.compile(
            rb"\b(set|frozenset|hash)\(|\{[^{}:]+(,| for )[^{}:]*\}|\.keys\(\) *[-&|^]"
        ),
    ),
    raw_coverage=_raw_coverage,
)
