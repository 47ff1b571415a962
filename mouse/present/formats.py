"""A report in whichever format is asked for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mouse.model.report import Report

FORMATS = ("text", "json", "brief")


def formatted(report: "Report", format_name: str) -> str:
    """Each format is imported when it is used, since every command's options name them all."""
    from mouse.present.brief import brief
    from mouse.present.text import rendered

    if format_name == "brief":
        return brief(report)
    return rendered(report, as_json=format_name == "json")
