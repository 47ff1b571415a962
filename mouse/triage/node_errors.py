"""Errors of Node and Playwright that point to the environment."""

import re
from collections.abc import Callable

from mouse.model.outcomes import Cause
from mouse.triage.issues import NO_MEMORY, REFUSED, UNREACHABLE, Issue, missing_package

_NODE_PACKAGE = re.compile(r"(@[a-z\d][\w.-]*/)?[a-z\d][\w.-]*")
_NO_BROWSER = re.compile(
    r"browser\w*\.\w+: [\W\d]*(Host system is missing|.*([Ee]xecutable doesn't exist|' is not found))"
)
_BROWSER_INSTALL = re.compile(
    r"(sudo )?(npx|yarn|pnpm exec) playwright install[\w-]*( [a-z][\w-]*)?"
)


def crash_issue(output: str) -> tuple[Issue, str] | None:
    """With the reason for thinking so."""
    is_out_of_memory = "JavaScript heap out of memory" in output
    return (NO_MEMORY, "Node ended its process for want of memory.") if is_out_of_memory else None


def issue_of(cause: Cause, is_own_module: Callable[[str], bool]) -> Issue | None:
    types, subject = cause.types, cause.subject or ""
    if any(name.endswith("MODULE_NOT_FOUND") for name in types):
        package = _NODE_PACKAGE.match(subject)
        if package and not is_own_module(package[0]) and ":" not in subject:
            return missing_package(f"The package {package[0]}", f"npm install -D {package[0]}")
    if _NO_BROWSER.match(cause.message):
        named = _BROWSER_INSTALL.search(cause.message)
        advice = f"Run `{named[0] if named else 'npx playwright install'}`"
        if "because executable" in cause.message:
            advice = "Correct `executablePath`, or remove it and run `npx playwright install`"
        return Issue("Playwright's browser, or a part of it, is not installed", f"{advice}.")
    if cause.message.startswith("page.goto: net::ERR_CONNECTION_REFUSED"):
        return REFUSED
    return UNREACHABLE if {"ENOTFOUND", "EAI_AGAIN"} & set(types) else None
