"""JUnit XML, in the dialects of Surefire, Gradle, pytest and others."""

import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

from mouse.model.errors import MouseError
from mouse.runners.formats.results import Result
from mouse.runners.process.output import MAX_TEST_OUTPUT

MAX_BYTES = 256 * 1024 * 1024
_SECONDS = re.compile(r"\d{1,9}(\.\d+)?")
_SNIFFED_BYTES = 4096
_SUITE = re.compile(rb"<(\w+:)?testsuite")
_ERROR_TAGS = ("failure", "error")
_FAILED = ("fail", "failed", "failure", "error")
_NOT_RUN = ("notrun", "disabled", "skipped", "untested")


class _Brief(TreeBuilder):
    """Keeps the two ends of each text, which may be all that a test printed."""

    _text = ""

    def data(self, data: str, /) -> None:
        self._text += data
        if len(self._text) > 4 * MAX_TEST_OUTPUT:
            self._text = f"{self._text[:MAX_TEST_OUTPUT]}\n{self._text[-MAX_TEST_OUTPUT:]}"

    def start(self, tag: Any, attrs: Any, /) -> Element:
        self._flush()
        return super().start(tag, attrs)

    def end(self, tag: Any, /) -> Element:
        self._flush()
        return super().end(tag)

    def _flush(self) -> None:
        if self._text:
            super().data(self._text)
            self._text = ""


def is_report(file: Path) -> bool:
    with file.open("rb") as stream:
        return bool(_SUITE.search(stream.read(_SNIFFED_BYTES).replace(b"\0", b"")))


def results_in(file: Path) -> list[Result]:
    """From the `testcase` elements: a suite's totals may count attempts."""
    from defusedxml import ElementTree

    try:
        if file.stat().st_size > MAX_BYTES:
            raise ValueError("it is larger than 256 MiB")
        elements = list(ElementTree.parse(file, ElementTree.XMLParser(target=_Brief())).iter())
        for element in elements:
            element.tag = element.tag.rpartition("}")[2]
        return [_result(element) for element in elements if _is_a_result(element)]
    except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
        raise MouseError(
            f"{file.name} is not JUnit XML that Mouse can read ({error})",
            hint="check the tool that wrote it",
            code="parse",
        ) from None


def _is_a_result(element: Element) -> bool:
    """A suite that could not be loaded or set up may hold its error, and no failed case."""
    if element.tag == "testsuite":
        has_error = any(child.tag in _ERROR_TAGS for child in element)
        return has_error and all(_result(c).verdict != "failed" for c in element.iter("testcase"))
    return element.tag == "testcase"


def _result(case: Element) -> Result:
    def first(*tags: str) -> Element | None:
        return next((child for child in case if child.tag in tags), None)

    failure, earlier = first(*_ERROR_TAGS), first("flakyFailure", "flakyError")
    status = case.get("status", "").strip().lower()
    is_excused = case.find("skipped[@type='todo']") is not None  # Node lets such a test fail
    has_failed = (failure is not None or status in _FAILED) and not is_excused
    is_skipped = first("skipped") is not None or status in _NOT_RUN
    time = case.get("time", "").strip()
    seconds = _SECONDS.fullmatch(time.replace(",", "" if "." in time else "."))
    line = re.fullmatch(r"\d{1,9}", case.get("line", ""))
    result = Result(
        name=case.get("name", ""),
        group=case.get("classname", ""),
        verdict="failed" if has_failed else "skipped" if is_skipped else "passed",
        file=case.get("file", ""),
        line=int(line[0]) if line else None,
        duration_ms=float(seconds[0]) * 1000 if seconds else 0,
        was_retried=not has_failed and earlier is not None,
    )
    if (error_info := earlier if failure is None else failure) is not None:
        result.error_type, result.message = (
            error_info.get("type", ""),
            error_info.get("message", ""),
        )
        result.trace = error_info.findtext("stackTrace") or error_info.text or ""
        result.output = case.findtext("system-out", "") + case.findtext("system-err", "")
    return result
