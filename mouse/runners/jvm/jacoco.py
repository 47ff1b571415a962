"""JaCoCo's XML reports."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from defusedxml import ElementTree

from mouse.model.coverage import FileCoverage, Marks, Measurement, merged, tallied
from mouse.model.errors import MouseError
from mouse.runners.jvm.sources import Sources
from mouse.runners.process import garbled


def measurement_in(reports: Iterable[tuple[str, Path]], sources: Sources) -> Measurement:
    """Each report comes with the folder of its module."""
    found: list[tuple[str, FileCoverage]] = []
    for module, report in reports:
        try:
            found += _files_in(report, module, sources)
        except (OSError, *garbled.SYMPTOMS) as error:
            problem = f"{report.name} is not a report of JaCoCo's ({error})"
            raise MouseError(problem, hint="run it again", code="parse") from None
    return merged(found)


def no_report(answer: subprocess.CompletedProcess[str], problem: str) -> MouseError:
    reason = problem[:400] or f"exit code {answer.returncode}"
    return MouseError(
        f"JaCoCo could not make its report ({reason})",
        hint="check that its report works by hand",
        code="parse",
    )


def _files_in(report: Path, module: str, sources: Sources) -> Iterator[tuple[str, FileCoverage]]:
    for package in ElementTree.fromstring(report.read_bytes()).iter("package"):
        prefix = package.attrib["name"].replace("/", ".")
        for file in package.iterfind("sourcefile"):
            path = sources.named(f"{prefix}._", module, file.attrib["name"])
            if not path:  # the build generated it
                continue
            lines = {int(line.attrib["nr"]): line.get("ci") != "0" for line in file.iter("line")}
            branches: Marks = {}
            for line in file.iter("line"):
                covered, missed = int(line.get("cb", 0)), int(line.get("mb", 0))
                branches |= tallied(covered, covered + missed, line.get("nr"))
            methods: Marks = {}
            for counter in file.iterfind("counter[@type='METHOD']"):
                covered, missed = int(counter.attrib["covered"]), int(counter.attrib["missed"])
                methods = tallied(covered, covered + missed)
            measured = FileCoverage(lines=lines, branches=branches, functions=methods)
            yield os.path.join(sources.root, path), measured
