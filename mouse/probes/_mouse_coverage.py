"""Has coverage.py combine the data files in a folder, and writes its figures there as JSON."""

from __future__ import annotations

import ast
import json
import sys
from pathlib import Path
from typing import Any

NOT_INSTALLED = 3


def main(folder: Path) -> None:
    try:
        import coverage
    except ImportError:
        sys.exit(NOT_INSTALLED)
    named, report = folder / "settings", folder / "figures.json"
    settings = named.read_text("utf-8") if named.exists() else True
    measured = coverage.Coverage(data_file=str(folder / "whole"), config_file=settings)
    measured.combine([str(file) for file in folder.glob("data*")], keep=True)
    files: dict[str, Any] = {}
    if measured.get_data().measured_files():
        measured.json_report(outfile=str(report), ignore_errors=True)
        files = json.loads(report.read_bytes())["files"]
    for name, file in files.items():
        file["statements"] = measured.analysis2(name)[1]
        file["ends"] = _ends(name) if file["missing_lines"] else []
    report.write_text(json.dumps(files))


def _ends(name: str) -> list[tuple[int, int | None]]:
    """The first and last lines of each simple statement, and of each compound one's header."""
    try:
        nodes = ast.walk(ast.parse(Path(name).read_bytes()))
    except (SyntaxError, ValueError):  # a template, measured by a plug-in
        return []
    return [
        (node.lineno, max(node.lineno, body[0].lineno - 1) if body else node.end_lineno)
        for node in nodes
        if isinstance(node, ast.stmt)
        for body in [getattr(node, "body", None)]
    ]


if __name__ == "__main__":
    sys.path[0] = ""  # where the project's own plug-ins are
    main(Path(sys.argv[1]))
