"""What a failure is about, whatever its class."""

import re

from mouse.model.outcomes import ErrorInfo
from mouse.model.report import Category

_BY_TYPE: list[tuple[Category, re.Pattern[str]]] = [
    ("timeout", re.compile(r"Timeout|Timedout|DeadlineExceeded")),
    ("assertion", re.compile(r"Assertion|Expectation|ComparisonFailure|\.Failed$")),
    ("connection", re.compile(r"Connect|gaierror|URLError|BrokenPipe|ECONN|ENOTFOUND|UnknownHost")),
    ("auth", re.compile(r"Permission|Auth|Forbidden|EACCES|AccessDenied")),
    (
        "data",
        re.compile(r"(Key|Index)Error|Decode|Validation|Integrity|FileNotFound|ENOENT"),
    ),
]
# A runner's own limit, which has no type of error to itself.
_OWN_TIMEOUT = re.compile(
    r"^Failed: Timeout|^(Error: )?(thrown: .Exceeded timeout of|(Test|Hook) timed out in"
    r"|Timeout of \d+ms exceeded|test timed out after|Test timeout of \d+ms exceeded)"
)


def category_of(error_info: ErrorInfo) -> Category:
    if error_info.ending == "timed_out" or _OWN_TIMEOUT.search(error_info.message[:200]):
        return "timeout"
    types = error_info.causes[0].types if error_info.causes else []
    for category, pattern in _BY_TYPE:
        if any(map(pattern.search, types)):
            return category
    return "error"
