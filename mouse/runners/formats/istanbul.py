"""Istanbul's `coverage-final.json`, which Jest, Vitest, c8 and nyc write."""

import json
from operator import index
from typing import Any

from mouse.model.coverage import FileCoverage, Measurement, merged


def recognises(text: str) -> bool:
    return text.lstrip().startswith("{") and '"statementMap"' in text


def measurement_in(text: str) -> Measurement:
    return merged((path, _file(each.get("data", each))) for path, each in json.loads(text).items())


def _file(counts: dict[str, Any]) -> FileCoverage:
    lines: dict[int, bool] = {}
    ends: dict[int, int] = {}
    for name, count in counts["s"].items():  # a line has run if a statement that starts on it has
        place = counts["statementMap"][name]
        first = index(place["start"]["line"])
        lines[first] = lines.get(first) or count > 0
        ends[first] = max(ends.get(first, first), index(place["end"]["line"] or first))

    def named(table: str, name: str) -> tuple[str, int | None]:
        place = counts[table][name]
        return name, place.get("loc", place).get("start", {}).get("line")

    return FileCoverage(
        lines=lines,
        statements={named("statementMap", name): n > 0 for name, n in counts["s"].items()},
        functions={named("fnMap", name): n > 0 for name, n in counts["f"].items()},
        branches={
            (named("branchMap", name), way): n > 0
            for name, ways in counts["b"].items()
            for way, n in enumerate(ways)
        },
        ends=ends,
    )
