"""Errors that say the machine is at fault. Only those that the system really raised count."""

import errno
import re
from collections.abc import Callable

from mouse.model.outcomes import Cause, ErrorInfo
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
_BY_WORDS = (
    (re.compile(r"connection refused|could not connect|can't connect", re.I), REFUSED),
    (re.compile(r"could not translate host|unknown (mysql )?server host", re.I), UNREACHABLE),
    (re.compile(r"disk is full|no space left", re.I), DISK_FULL),
)
_PACKAGES = {
    "yaml": "PyYAML",
    "PIL": "Pillow",
    "cv2": "opencv-python",
    "sklearn": "scikit-learn",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "jwt": "PyJWT",
}
_PLUGIN_FIXTURES = {
    "mocker": "pytest-mock",
    "benchmark": "pytest-benchmark",
    "httpx_mock": "pytest-httpx",
    "requests_mock": "requests-mock",
    "freezer": "pytest-freezer",
}
# One of these that comes on top of a system's error is a fault in the code that handles it.
_PROGRAMMING_ERRORS = {
    f"builtins.{name}Error" for name in ("Assertion", "Name", "Type", "Attribute", "Lookup")
} | {"AssertionError", "ReferenceError", "java.lang.AssertionError", "NameError"}
_NODE_PACKAGE = re.compile(r"(@[a-z\d][\w.-]*/)?[a-z\d][\w.-]*")
_NO_BROWSER = re.compile(
    r"browser\w*\.\w+: [\W\d]*(Host system is missing|.*([Ee]xecutable doesn't exist|' is not found))"
)
_BROWSER_INSTALL = re.compile(
    r"(sudo )?(npx|yarn|pnpm exec) playwright install[\w-]*( [a-z][\w-]*)?"
)


def diagnose(error_info: ErrorInfo, is_own_module: Callable[[str], bool]) -> Verdict | None:
    if error_info.ending == "crashed" and "signal 9 " in error_info.message:
        reason = "Its process got SIGKILL, which is how the kernel ends one when memory runs out."
        # Anyone may have sent it, or another process may have taken the memory.
        return _verdict(NO_MEMORY._replace(may_pass=True), reason, 0.7)
    if error_info.ending == "crashed" and "JavaScript heap out of memory" in error_info.output:
        return _verdict(NO_MEMORY, "Node ended its process for want of memory.", 0.7)
    if (fixture := re.match(r"fixture '(\w+)' not found", error_info.message)) and (
        plugin := _PLUGIN_FIXTURES.get(fixture[1])
    ):
        reason = f"The fixture {fixture[1]} comes from {plugin}."
        return _verdict(missing_package(plugin, f"pip install {plugin}"), reason, 0.85)
    for cause in error_info.causes:
        if not cause.staged and (issue := _issue(cause, is_own_module)):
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


def _issue(cause: Cause, is_own_module: Callable[[str], bool]) -> Issue | None:
    types, subject = cause.types, cause.subject or ""
    if "builtins.ModuleNotFoundError" in types:
        # Where the package is there and its module is not, the import is what is wrong.
        if not subject or "." in subject or is_own_module(subject):
            return None
        package = _PACKAGES.get(subject, subject)
        return missing_package(f"The module {subject}", f"pip install {package}")
    if cause.install:
        return None if is_own_module(subject) else missing_package(subject, cause.install)
    if issue := _node_issue(cause, is_own_module):
        return issue
    if library := re.match(r"(\S+): cannot open shared object file", cause.message):
        return Issue(
            f"The library {library[1]} is missing", "Install the system package that has it."
        )
    if cause.errno == errno.ENOENT and cause.raised_in == "subprocess":
        return None if "/" in subject or not subject else missing_program(subject)
    if "subprocess.CalledProcessError" in types and cause.message.endswith("exit status 127."):
        command = re.match(r"Command '\[?'?([^\s']+)", cause.message)
        return missing_program(command[1]) if command else None
    if "builtins.KeyError" in types and cause.raised_in == "os":
        return Issue(
            f"The variable {cause.message} is not set", "Set it, for instance in .env.test.", True
        )
    if "builtins.MemoryError" in types:
        return NO_MEMORY
    if "socket.gaierror" in types:
        return UNREACHABLE
    number = cause.errno
    if number in (errno.EACCES, errno.EPERM):
        place = f" for {subject.rpartition('/')[0] or subject}" if subject else ""
        return Issue(
            f"Permission is denied{place}", "Correct its owner or mode, or use another place.", True
        )
    if _DRIVER_ERROR.search(types[0]) and number is None:
        return next((issue for words, issue in _BY_WORDS if words.search(cause.message)), None)
    return BY_ERRNO.get(number or 0)


def _node_issue(cause: Cause, is_own_module: Callable[[str], bool]) -> Issue | None:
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
