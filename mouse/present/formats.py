"""A report in whichever format is asked for."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mouse.model.evidence import ReportContext
    from mouse.model.report import Report

FORMATS = ("text", "json", "brief", "markdown", "html", "junit", "problems")
DOCUMENTS = ("markdown", "html", "junit")
BY_SUFFIX = {".json": "json", ".md": "markdown", ".html": "html", ".htm": "html", ".xml": "junit"}


def formatted(
    report: "Report", format_name: str, gather: "Callable[[], ReportContext] | None" = None
) -> str:
    """`gather` is called only by the formats that are documents."""
    try:
        return _formatted(report, format_name, gather)
    except Exception as error:  # whatever went wrong, it must not cost the result
        warning = f"The report could not be made as {format_name} ({error!a}), so this is its JSON."
        print(f"mouse: {warning}", file=sys.stderr)
        raw = report.model_copy(update={"warnings": [*report.warnings, warning]})
        return raw.model_dump_json(indent=2)


def _formatted(
    report: "Report", format_name: str, gather: "Callable[[], ReportContext] | None"
) -> str:
    """Each format is imported when it is used, since every command's options name them all."""
    if format_name in ("text", "json"):
        from mouse.present.text import rendered

        return rendered(report, as_json=format_name == "json")
    if format_name == "brief":
        from mouse.present.brief import brief

        return brief(report)
    if format_name == "problems":
        from mouse.present.problems import problems

        return problems(report)
    from mouse.model.evidence import ReportContext

    context = gather() if gather else ReportContext(report)
    if format_name == "markdown":
        from mouse.present.markdown import markdown

        return markdown(context.report)
    if format_name == "junit":
        from mouse.present.junit import junit

        return junit(context)
    from mouse.present.html import html

    return html(context)
