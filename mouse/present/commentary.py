"""Mouse's own voice: the facts of a report, and the next step."""

from mouse.model.report import Report
from mouse.present.phrases import counted


def commentary(report: Report) -> str:
    if report.failures:
        first = report.failures[0]
        found = counted(len(report.failures), "failure")
        return f"Oh, I found {found}! Start with {first.test_name}, in {first.file}."
    if report.errors:
        return "I tried, I really did, but I couldn't finish! The error says what I need."
    if report.status == "unknown":
        return "I haven't got to the bottom of this yet! `mouse wait` will have the answer."
    if not report.summary.total:
        return "I sniffed all around, and no test can feel that change!"
    return f"I ran through {counted(report.summary.total, 'test')}, and not one failed!"
