"""What the benchmarks' command lines share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.commands import BenchmarkError
from benchmarks.projects import PROJECTS
from benchmarks.workspace import default_work_folder

SMALL_PROJECTS = [name for name, project in PROJECTS.items() if not project.large]


def common_options(
    name: str, description: str | None, *, projects: list[str] | None
) -> argparse.ArgumentParser:
    """`projects` is the default, for a benchmark that takes any."""
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{name}", description=description)
    option = parser.add_argument
    if projects:
        default = f"default: {' '.join(projects)}"
        option("--projects", nargs="+", choices=PROJECTS, default=projects, help=default)
    option("--seed", type=int, default=1, metavar="N", help="chooses the edits (default: 1)")
    option("--json", type=Path, metavar="FILE", help="also write every sample and figure here")
    option(
        "--work",
        type=Path,
        default=default_work_folder(),
        metavar="DIR",
        help="where copies and environments are kept (default: %(default)s)",
    )
    return parser


def benchmark_main(main: Callable[[], None]) -> None:
    try:
        main()
    except (BenchmarkError, OSError) as error:
        sys.exit(f"benchmark stopped: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
