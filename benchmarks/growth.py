"""What ten times the input costs, in processor time."""

import argparse
import gc
import io
import json
import os
import re
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

from benchmarks.commands import BenchmarkError, clean_environment, progress, run
from benchmarks.growth_inputs import INPUTS, Input, Work
from benchmarks.options import benchmark_main
from benchmarks.stats import table
from mouse.model.evidence import ReportContext
from mouse.model.report import Report
from mouse.present.formats import FORMATS, formatted

MOST_RATIO = 20  # caches and the collector add a little; a square would give 100
_FAILURES = 300
_REPEATS_S = 0.3
_TAP = "not ok - t{0}\n  ---\n  message: no {1}\n  ...\n"


def _processor_s() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cost_s(work: Work) -> float:
    """The least of a few tries, if they are quick."""
    costs_s: list[float] = []
    while len(costs_s) < 3 and sum(costs_s) < _REPEATS_S:
        gc.collect()
        re.purge()
        began = _processor_s()
        work()
        costs_s.append(_processor_s() - began)
    return min(costs_s)


def _failing_run(folder: Path, size: int) -> Work:
    """A whole `mouse run`, in which each failure has a cause of its own."""
    words = (str(n).translate(str.maketrans("0123456789", "abcdefghij")) for n in range(size))
    (folder / "tap").write_text(f"1..{size}\n" + "".join(map(_TAP.format, range(size), words)))
    (folder / "mouse.toml").write_text("[[suite]]\ncommand = 'cat tap'\n")
    command = (sys.executable, "-m", "mouse", "-C", str(folder), "run", "--all", "--json")
    return partial(run, *command, environment=clean_environment(), exit_codes=(1,))


def _rendering(
    format_name: str, dossiers: dict[int, ReportContext], folder: Path, size: int
) -> Work:
    if size not in dossiers:
        report = Report.model_validate_json(str(_failing_run(folder, size)()))
        log = next(Path(os.environ["XDG_STATE_HOME"]).glob(f"mouse/*/runs/{report.run_id}/*.jsonl"))
        dossiers[size] = ReportContext(report, list(map(json.loads, log.read_text().splitlines())))

    def render() -> None:
        with redirect_stderr(io.StringIO()) as complaints:
            formatted(dossiers[size].report, format_name, lambda: dossiers[size])
        if complaints.getvalue():
            raise BenchmarkError(complaints.getvalue())

    return render


def _inputs() -> Iterator[Input]:
    yield from INPUTS
    yield Input("failures: mouse run", _FAILURES, _failing_run)
    dossiers: dict[int, ReportContext] = {}
    for name in FORMATS:
        yield Input(f"failures: as {name}", _FAILURES, partial(_rendering, name, dossiers))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="WORD", help="only inputs named with one")
    words = parser.parse_args().only or [""]
    rows: list[tuple[str, ...]] = [("input", "N", "N, ms", "10 N, ms", "ratio")]
    ratios = [0.0]
    with tempfile.TemporaryDirectory() as top:
        os.environ["XDG_STATE_HOME"] = f"{top}/state"
        for name, size, prepare in _inputs():
            if any(word in name for word in words):
                works = (prepare(Path(tempfile.mkdtemp(dir=top)), n) for n in (size, size * 10))
                small_s, large_s = map(cost_s, works)
                ratios.append(large_s / small_s)
                figures = (f"{each:.1f}" for each in (small_s * 1000, large_s * 1000, ratios[-1]))
                rows.append((name, str(size), *figures))
                progress(" ".join(rows[-1]))
    print(table(rows))
    if max(ratios) > MOST_RATIO:
        raise BenchmarkError(f"some costs grew more than {MOST_RATIO} times")


if __name__ == "__main__":
    benchmark_main(main)
