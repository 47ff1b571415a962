"""A diagnostic at each failing assertion and at each blamed line, linked to each other."""

from collections import defaultdict
from functools import cache

from lsprotocol import types as lsp

from mouse.editor import texts
from mouse.editor.documents import Documents, Place
from mouse.editor.problems import Problem, Problems
from mouse.model.feed import FeedUpdate
from mouse.present.untrusted import plain

_SOURCE = "mouse"
_MOST_LINKS = 20


def diagnostics_of(
    problems: Problems, latest: FeedUpdate, documents: Documents
) -> dict[str, list[lsp.Diagnostic]]:
    """By URI. Tests that share a line share its diagnostic."""
    shown = cache(documents.shown)

    def location(place: Place) -> lsp.Location:
        return lsp.Location(
            documents.uri_of(place.file), documents.range_of(place, shown(place.file))
        )

    groups: dict[tuple[str, int, bool], list[tuple[Problem, Place]]] = defaultdict(list)
    ranked = sorted(
        problems.failures.values(), key=lambda p: (_severity(p), latest.is_outdated(p.test))
    )
    for problem in ranked:
        for place in (problem.place, *problem.blamed):
            groups[place.file, place.line, place is not problem.place].append((problem, place))
    found: dict[str, list[lsp.Diagnostic]] = defaultdict(list)
    for (_, _, is_blamed), group in groups.items():
        lead, at = group[0][0], location(group[0][1])
        links = [(each.place, texts.fails_here(each.test)) for each, _ in group[:_MOST_LINKS]]
        if not is_blamed:
            links = [(place, "This change is the likely cause.") for place in lead.blamed]
            links += [(lead.raised, "It was raised here.")] if lead.raised else []
        describe = texts.at_the_change if is_blamed else texts.at_the_assertion
        message = describe(lead.test, lead.failure, len(group) - 1)
        found[at.uri].append(
            lsp.Diagnostic(
                range=at.range,
                message=texts.dated(message, is_outdated=latest.is_outdated(lead.test)),
                severity=_severity(lead),
                code=lead.failure.classification,
                source=_SOURCE,
                related_information=[
                    lsp.DiagnosticRelatedInformation(location(place), text) for place, text in links
                ],
            )
        )
    for error, place in problems.errors:
        at = location(place)
        message = texts.dated(plain(error.message), is_outdated=latest.verified == "none")
        severity = lsp.DiagnosticSeverity.Error
        found[at.uri].append(
            lsp.Diagnostic(at.range, message, severity, error.type, source=_SOURCE)
        )
    return found


def _severity(problem: Problem) -> lsp.DiagnosticSeverity:
    is_real = problem.failure.classification == "real_failure"
    return lsp.DiagnosticSeverity.Error if is_real else lsp.DiagnosticSeverity.Warning
