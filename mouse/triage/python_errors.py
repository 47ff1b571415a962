"""Errors of Python and pytest that point to the environment."""

import re
from collections.abc import Callable

from mouse.model.installer import Installer
from mouse.model.outcomes import Cause
from mouse.triage.issues import NO_MEMORY, UNREACHABLE, Issue, missing_package, missing_program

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


def missing_plugin(message: str, installer: Installer) -> tuple[Issue, str] | None:
    """With the reason for thinking so."""
    fixture = re.match(r"fixture '(\w+)' not found", message)
    if not (fixture and (plugin := _PLUGIN_FIXTURES.get(fixture[1]))):
        return None
    reason = f"The fixture {fixture[1]} comes from {plugin}."
    return _missing(plugin, plugin, installer), reason


def is_failed_import(cause: Cause) -> bool:
    return "builtins.ModuleNotFoundError" in cause.types


def missing_module(
    name: str, is_own_module: Callable[[str], bool], installer: Installer
) -> Issue | None:
    # Where the package is there and its module is not, the import is what is wrong.
    if not name or "." in name or is_own_module(name):
        return None
    return _missing(f"The module {name}", _PACKAGES.get(name, name), installer)


def _missing(what: str, package: str, installer: Installer) -> Issue:
    issue, advice = missing_package(what, f"{installer.add} {package}"), installer.advice(package)
    return (
        issue._replace(suggestion=f"{advice[0].upper()}{advice[1:]}.") if installer.sync else issue
    )


def builtin_issue(cause: Cause) -> Issue | None:
    """An error of the standard library that has no `errno`, or needs none."""
    if "builtins.KeyError" in cause.types and cause.raised_in == "os":
        return Issue(
            f"The variable {cause.message} is not set", "Set it, for instance in .env.test.", True
        )
    if "builtins.MemoryError" in cause.types:
        return NO_MEMORY
    return UNREACHABLE if "socket.gaierror" in cause.types else None


def missing_django_settings(cause: Cause) -> Issue | None:
    if cause.raised_in != "django.conf" or "settings are not configured" not in cause.message:
        return None
    return Issue(
        "The variable DJANGO_SETTINGS_MODULE is not set",
        "Set it in .env.test, or set the suite's `command` to one that names the settings.",
    )


def command_not_found(cause: Cause) -> Issue | None:
    is_failed_command = "subprocess.CalledProcessError" in cause.types
    if not (is_failed_command and cause.message.endswith("exit status 127.")):
        return None
    command = re.match(r"Command '\[?'?([^\s']+)", cause.message)
    return missing_program(command[1]) if command else None
