"""JUnit XML, in the dialects of Surefire, Gradle, pytest and others."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from mouse.model.errors import MouseError
from mouse.runners.formats.results import Result

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_BYTES = 256 * 1024 * 1024
_SECONDS = re.compile(r"\d{1,9}(\.\d+)?")
_SNIFFED_BYTES = 4096


def is_report(file: Path) -> bool:
    with file.open("rb") as stream:
        return b"<testsuite" in stream.read(_SNIFFED_BYTES).replace(b"\0", b"")


def results_in(file: Path) -> list[Result]:
    """From the `testcase` elements: a suite's totals may count attempts."""
    from defusedxml import ElementTree

    try:
        if file.stat().st_size > MAX_BYTES:
            raise ValueError("it is larger than 256 MiB")
        return [_result(case) for case in ElementTree.parse(file).iter("testcase")]
    except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
        raise MouseError(
            f"{file.name} is not JUnit XML that Mouse can read ({error})",
            hint="check the tool that wrote it",
            code="parse",
        ) from None


def _result(case: "Element") -> Result:
    def first(*tags: str) -> "Element | None":
        return next((child for child in case if child.tag in tags), None)

    failure, earlier = first("failure", "error"), first("flakyFailure", "flakyError")
    is_skipped = first("skipped") is not None or case.get("status") in ("notrun", "disabled")
    seconds = _SECONDS.fullmatch(case.get("time", "").replace(",", ""))
    line = re.fullmatch(r"\d{1,9}", case.get("line", ""))
    result = Result(
        name=case.get("name", ""),
        group=case.get("classname", ""),
        verdict="failed" if failure is not None else "skipped" if is_skipped else "passed",
        file=case.get("file", ""),
        line=int(line[0]) if line else None,
        duration_ms=float(seconds[0]) * 1000 if seconds else 0,
        was_retried=failure is None and earlier is not None,
    )
    if (fault := earlier if failure is None else failure) is not None:
        result.error_type, result.message = fault.get("type", ""), fault.get("message", "")
        result.trace = fault.findtext("stackTrace") or fault.text or ""
        result.output = case.findtext("system-out", "") + case.findtext("system-err", "")
    return result
