"""Errors that point to the machine. Only those that the system really raised count."""

import errno
import re
from collections.abc import Callable

from mouse.model.installer import PIP, Installer
from mouse.model.outcomes import Cause, ErrorInfo
from mouse.triage import node_errors, python_errors
from mouse.triage.case import Verdict
from mouse.triage.issues import (
    BY_ERRNO,
    DISK_FULL,
    NO_MEMORY,
    REFUSED,
    UNREACHABLE,
    Issue,
    missing_package,
    missing_program,
)

# Drivers that are written in C pass the system's error on as text alone.
_DRIVER_ERROR = re.compile(r"(Operational|Interface|Connection|ServerSelectionTimeout)Error$")
_NO_LOGIN = r'authentication failed|no password supplied|role ".*" does not exist|access denied for'
_LOGIN_REFUSED = Issue(
    "The database server refused the login", "Correct the user and the password, or add the user."
)
_BY_WORDS = (
    (re.compile(r"connection refused|could not connect|can't connect", re.I), REFUSED),
    (re.compile(r"is the server running", re.I), REFUSED),
    (re.compile(_NO_LOGIN, re.I), _LOGIN_REFUSED),
    (re.compile(r"could not translate host|unknown (mysql )?server host", re.I), UNREACHABLE),
    (re.compile(r"disk is full|no space left", re.I), DISK_FULL),
)
# One of these that comes on top of a system's error is a bug in the code that handles it.
_PROGRAMMING_ERRORS = {
    f"builtins.{name}Error" for name in ("Assertion", "Name", "Type", "Attribute", "Lookup")
} | {"AssertionError", "ReferenceError", "java.lang.AssertionError", "NameError"}


def diagnose(
    error_info: ErrorInfo, is_own_module: Callable[[str], bool], installer: Installer = PIP
) -> Verdict | None:
    if build := error_info.missing_build:
        unbuilt = Issue(f"The build of {build.name} is missing", f"Run `{build.command}`.")
        return _verdict(unbuilt, "It could not load a package that has not been built.", 0.9)
    if error_info.ending == "crashed" and "signal 9 " in error_info.message:
        reason = "Its process got SIGKILL, which is how the kernel ends one when memory runs out."
        # Anyone may have sent it, or another process may have taken the memory.
        return _verdict(NO_MEMORY._replace(may_pass=True), reason, 0.7)
    if error_info.ending == "crashed" and (found := node_errors.crash_issue(error_info.output)):
        return _verdict(*found, 0.7)
    if found := python_errors.missing_plugin(error_info.message, installer):
        return _verdict(*found, 0.85)
    for cause in error_info.causes:
        if not cause.staged and (issue := _issue(cause, is_own_module, installer)):
            said = cause.message.partition("\n")[0][:200]
            name = cause.types[0].rpartition(".")[2]
            return _verdict(issue, f"The system raised {name}: {said}.", 0.9)
        if not _PROGRAMMING_ERRORS.isdisjoint(cause.types):
            break
    return None


def _verdict(issue: Issue, reason: str, confidence: float) -> Verdict:
    return Verdict(
        classification="environment_issue",
        reason=reason,
        confidence=confidence,
        issue=issue.what,
        suggestion=issue.suggestion,
        missing_program=issue.program,
        is_worth_retrying=issue.may_pass,
        fails_alone=not issue.may_pass,
    )


def _issue(
    cause: Cause, is_own_module: Callable[[str], bool], installer: Installer
) -> Issue | None:
    types, subject = cause.types, cause.subject or ""
    if python_errors.is_failed_import(cause):
        return python_errors.missing_module(subject, is_own_module, installer)
    if cause.install:
        return None if is_own_module(subject) else missing_package(subject, cause.install)
    if issue := node_errors.issue_of(cause, is_own_module):
        return issue
    if library := re.match(r"(\S+): cannot open shared object file", cause.message):
        return Issue(
            f"The library {library[1]} is missing", "Install the system package that has it."
        )
    if cause.errno == errno.ENOENT and cause.raised_in == "subprocess":
        return None if "/" in subject or not subject else missing_program(subject)
    if issue := python_errors.command_not_found(cause) or python_errors.builtin_issue(cause):
        return issue
    if issue := python_errors.missing_django_settings(cause):
        return issue
    number = cause.errno
    if number in (errno.EACCES, errno.EPERM):
        place = f" for {subject.rpartition('/')[0] or subject}" if subject else ""
        return Issue(
            f"Permission is denied{place}", "Correct its owner or mode, or use another place.", True
        )
    if _DRIVER_ERROR.search(types[0]) and number is None:
        return next((issue for words, issue in _BY_WORDS if words.search(cause.message)), None)
    return BY_ERRNO.get(number or 0)
