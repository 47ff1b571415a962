"""JUnit XML, within what Jenkins' `junit-10.xsd` allows, which is the strictest in wide use."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mouse.model.evidence import ReportContext, TestRecord
from mouse.model.report import Report, StatusReport, Summary
from mouse.present.causes import scope
from mouse.present.phrases import counted, listed, shortfall
from mouse.present.untrusted import clipped, plain

_LONGEST_ATTRIBUTE = 1000
_OWN_SUITE = "mouse"


def junit(context: ReportContext) -> str:
    report = context.report
    root = Element("testsuites", name="mouse")
    tests: defaultdict[str, list[TestRecord]] = defaultdict(list)
    for test in context.tests:
        tests[test["suite"]].append(test)
    for suite in report.suites:
        element = _child(root, "testsuite", name=suite.name)
        _count(element, suite.summary, errors=0)
        cases = list(_cases(tests[suite.name]))
        element.extend(cases)
        if (missing := suite.summary.total - len(cases)) > 0:
            _child(element, "system-out", f"No record is kept of {counted(missing, 'test')}.")
    errors = list(
        _errors(report, {suite.name for suite in report.suites if not suite.summary.failed})
    )
    if errors or not report.suites:
        element = _child(root, "testsuite", name=_OWN_SUITE)
        _count(element, Summary(), errors=len(errors))
        for number, (kind, message, details) in enumerate(errors, 1):
            name = f"{kind} ({number})" if len(errors) > 1 else kind
            case = _child(element, "testcase", name=name, classname=_OWN_SUITE, time="0.000")
            _child(case, "error", f"{message}\n{details}".strip(), type=kind, message=message)
        if report.raw_output_excerpt:
            _child(element, "system-out", report.raw_output_excerpt)
    _count(root, report.summary, errors=len(errors))
    del root.attrib["skipped"]
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}'


def _cases(tests: list[TestRecord]) -> Iterator[Element]:
    """One for each that the runner counted: a pass with a teardown error is two."""
    seen = Counter[tuple[str, str]]()
    for test in tests:
        group = test["file"] or test["suite"]
        own = test["test_id"].removeprefix(test["file"]).lstrip(": >\u203a") or test["test_id"]
        own = clipped(own, _LONGEST_ATTRIBUTE - 20)
        results = ["fail"] * test["failed"] + ["pass"] * test["passed"] + ["skip"] * test["skipped"]
        for place, result in enumerate(results):
            seen[group, own] += 1  # CI servers drop a second test of the same name
            name = own if seen[group, own] == 1 else f"{own} ({seen[group, own]})"
            took = _seconds(0 if place else test["duration_ms"])
            case = Element("testcase", classname=plain(group), name=plain(name), time=took)
            if result == "fail":
                _describe_failure(case, test)
            elif result == "skip":
                SubElement(case, "skipped")
            yield case


def _describe_failure(case: Element, test: TestRecord) -> None:
    failure = test.get("failure")
    if failure is None:
        _child(case, "failure", message="It failed.")
        return
    message, trace = failure["message"].strip(), failure["stack_trace"]
    parts = ("" if message in trace else message, trace, failure["reason"])
    body = "\n\n".join(filter(None, parts))
    _child(
        case, "failure", body, type=failure["classification"], message=message.partition("\n")[0]
    )
    attached = [f"[[ATTACHMENT|{path}]]" for path in failure["artifacts"]]
    if output := "\n".join(filter(None, (failure["output"], *attached))):
        _child(case, "system-out", output)


def _errors(report: Report, with_none_failed: set[str]) -> Iterator[tuple[str, str, str]]:
    """All that is wrong and is no counted test, or a CI server would show it as green."""
    for error in report.errors:
        place = f"{error.file}:{error.line or 1}\n" if error.file else ""
        yield error.type, error.message, f"{place}{error.context}"
    uncounted = [failure for failure in report.failures if failure.suite in with_none_failed]
    for failure in uncounted if report.status != "pass" else ():
        yield "command", f"{failure.test_id}: {failure.error_message}", failure.output
    if isinstance(report, StatusReport) and report.verified in ("none", "likely"):
        changed = f"Changed: {listed(report.changed_files, 20)}" if report.changed_files else ""
        yield "no_verdict", scope(report), changed
    elif report.status == "fail" and (missed := shortfall(report)):
        yield "coverage", missed, ""
    elif report.status != "pass" and not (report.errors or report.failures):
        yield report.status, report.mouse_commentary, "\n".join(report.warnings)


def _count(element: Element, summary: Summary, *, errors: int) -> None:
    element.attrib.update(
        tests=str(summary.total + errors),
        failures=str(summary.failed),
        errors=str(errors),
        skipped=str(summary.skipped),
        time=_seconds(summary.duration_ms),
    )


def _child(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    safe = {name: plain(clipped(value, _LONGEST_ATTRIBUTE)) for name, value in attributes.items()}
    element = SubElement(parent, tag, safe)
    element.text = plain(text) or None
    return element


def _seconds(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.3f}"
