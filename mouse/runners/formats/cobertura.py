"""Cobertura XML."""

import os
import re
from typing import TYPE_CHECKING

from mouse.model.coverage import FileCoverage, Marks, Measurement, tallied

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_CONDITIONS = re.compile(r"\((\d{1,4})/(\d{1,4})\)")


def recognises(text: str) -> bool:
    return bool(re.search(r"<coverage\b[^>]*\bline-rate=", text))


def measurement_in(text: str) -> Measurement:
    from defusedxml import ElementTree

    top = ElementTree.fromstring(text[text.index("<coverage") : text.rindex("</coverage>") + 11])
    sources = [(source.text or "").strip() for source in top.iter("source")]
    classes: dict[str, list[Element]] = {}
    for each in top.iter("class"):
        classes.setdefault(
            _located(each.attrib["filename"].replace("\\", "/"), sources), []
        ).append(each)
    has_branches = any(line.get("condition-coverage") for line in top.iter("line"))
    has_functions = top.find(".//method") is not None
    return {
        path: FileCoverage(
            lines=_lines(parts),
            branches=_branches(parts) if has_branches else None,
            functions=_functions(parts) if has_functions else None,
        )
        for path, parts in classes.items()
    }


def _located(name: str, sources: list[str]) -> str:
    paths = [os.path.join(source, name) for source in sources]
    return next(filter(os.path.isfile, filter(os.path.isabs, paths)), paths[0] if paths else name)


def _lines(classes: "list[Element]") -> dict[int, bool]:
    lines: dict[int, bool] = {}
    for line in (line for each in classes for line in each.iterfind("lines/line")):
        number = int(line.attrib["number"])
        lines[number] = lines.get(number) or _ran(line)
    return lines


def _branches(classes: "list[Element]") -> Marks:
    marks: Marks = {}
    for each in classes:
        for line in each.iterfind("lines/line"):
            if counts := _CONDITIONS.search(line.get("condition-coverage", "")):
                place = each.get("name"), line.get("number")
                marks |= tallied(int(counts[1]), int(counts[2]), place)
    return marks


def _functions(classes: "list[Element]") -> Marks:
    methods = (method for each in classes for method in each.iter("method"))
    return {
        (method.get("name"), number): any(map(_ran, method.iter("line")))
        for number, method in enumerate(methods)
    }


def _ran(line: "Element") -> bool:
    return float(line.attrib["hits"]) > 0
