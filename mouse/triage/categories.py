"""What a failure is about, whatever its class."""

import re

from mouse.model.outcomes import Fault
from mouse.model.report import Category

_BY_TYPE: list[tuple[Category, re.Pattern[str]]] = [
    ("timeout", re.compile(r"Timeout|Timedout|DeadlineExceeded")),
    ("assertion", re.compile(r"Assertion|Expectation|\.Failed$")),
    ("connection", re.compile(r"Connect|gaierror|URLError|BrokenPipe")),
    ("auth", re.compile(r"Permission|Auth|Forbidden")),
    ("data", re.compile(r"KeyError|IndexError|Decode|Validation|Integrity|FileNotFound")),
]


def category_of(fault: Fault) -> Category:
    if fault.ending == "timed_out" or fault.message.startswith("Failed: Timeout"):
        return "timeout"
    types = fault.causes[0].types if fault.causes else []
    for category, pattern in _BY_TYPE:
        if any(map(pattern.search, types)):
            return category
    return "error"
