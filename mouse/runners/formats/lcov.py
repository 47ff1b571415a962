"""LCOV's trace files."""

import re

from mouse.model.coverage import FileCoverage, Marks, Measurement, merged

_RECORD = re.compile(r"^SF:(.+)\n((?>(?:(?!SF:|end_of_record).*\n)*))end_of_record", re.MULTILINE)


def recognises(text: str) -> bool:
    return bool(re.search(r"^SF:.+\n+(?:[A-Z]{2,4}:|end_of_record)", text, re.MULTILINE))


def measurement_in(text: str) -> Measurement:
    records = _RECORD.findall(text)
    if len(records) != len(re.findall(r"^SF:", text, re.MULTILINE)):
        raise ValueError("a record has no end")
    return merged((path.strip().replace("\\", "/"), _file(body)) for path, body in records)


def _file(body: str) -> FileCoverage:
    lines: dict[int, bool] = {}
    branches: Marks = {}
    functions: Marks = {}
    tags = set()
    for entry in body.splitlines():
        tag, _, value = entry.strip().partition(":")
        first, _, rest = value.partition(",")
        tags.add(tag)
        if tag == "DA":
            lines[int(first)] = lines.get(int(first)) or _ran(rest.partition(",")[0])
        elif tag == "BRDA":
            place, _, count = value.rpartition(",")
            branches[place, len(branches)] = _ran(count)
        elif tag == "FNDA":  # the number tells apart functions of one name
            functions[rest, len(functions)] = _ran(first)
        elif tag == "FNA":  # one of the names of a function that is listed by number
            functions[first] = functions.get(first) or _ran(rest.partition(",")[0])
    # Some tools give no count for a function that never ran.
    uncounted = range(len(functions), len(re.findall(r"^FN:", body, re.MULTILINE)))
    functions.update(dict.fromkeys(uncounted, False))
    return FileCoverage(
        lines=lines,
        branches=branches if tags & {"BRDA", "BRF"} else None,
        functions=functions if functions or "FNF" in tags else None,
    )


def _ran(count: str) -> bool:
    return count.strip() != "-" and float(count) > 0
