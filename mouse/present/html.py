"""A report as one page, which loads nothing and runs no script."""

import base64
from contextlib import suppress
from pathlib import Path, PurePath

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mouse.model.evidence import ReportContext
from mouse.present import causes, charts, phrases
from mouse.present.failures import place_of
from mouse.present.untrusted import clipped, code_spans, plain

_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_ROOM_FOR_PICTURES_BYTES = 8 * 1024 * 1024


def html(context: ReportContext) -> str:
    environment = Environment(
        loader=PackageLoader("mouse.present", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finished,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clipped=clipped,
        code_spans=code_spans,
        counted=phrases.counted,
        duration=phrases.duration,
        route_tallies=phrases.route_tallies,
        some_lines=causes.some_lines,
        place=place_of,
        not_checked=phrases.not_checked,
        results=phrases.results,
        tallies=phrases.tallies,
    )
    report = context.report
    of_failures = [path for failure in report.failures for path in failure.artifacts]
    of_suites = [path for suite in report.suites for path in suite.artifacts]
    artifacts = list(dict.fromkeys(of_failures + of_suites))
    return environment.get_template("report.html").render(
        context=context,
        report=report,
        project=PurePath(report.root).name,
        words=causes,
        charts=charts,
        artifacts=artifacts,
        pictures=_embedded(artifacts),
        slowest=sorted(context.tests, key=lambda test: -test["duration_ms"])[:10],
    )


def _finished(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _embedded(artifacts: list[str]) -> dict[str, str]:
    """Screenshots go inside the page, so that it can be sent on alone."""
    found, room = {}, _ROOM_FOR_PICTURES_BYTES
    for name in artifacts:
        file = Path(name)
        with suppress(OSError):  # pruned
            kind = _PICTURES.get(file.suffix.lower())
            if kind and not file.is_symlink() and (size := file.stat().st_size) <= room:
                room -= size
                found[name] = (
                    f"data:image/{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"
                )
    return found
