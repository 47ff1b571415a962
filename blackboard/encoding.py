"""Text that the locale cannot encode. Every command imports this, so it stays light."""

import os
import sys


def leave_ascii(module: str) -> None:
    """If Python has only ASCII for paths, arguments and variables, rerun `module` with UTF-8.

    By an option and not a variable, so that the programs it starts keep the user's locale.
    """
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-P", "-X", "utf8", "-m", module, *sys.argv[1:]])


def locale_problem(error: BaseException) -> tuple[str, str] | None:
    """A message and a hint, if the cause of `error` is an encoding that lacks a character."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(locale_problem, error.exceptions)), None)
    if not isinstance(error, UnicodeEncodeError) or error.encoding == "utf-8":
        return None
    character = f"U+{ord(error.object[error.start]):04X}"
    if sys.getfilesystemencoding() != "utf-8":
        name = next(filter(os.environ.get, ("LC_ALL", "LC_CTYPE")), "LANG")
        return (
            f"the locale {name}={os.environ.get(name, '')} cannot encode {character}",
            "set LC_ALL=C.UTF-8 or PYTHONUTF8=1",
        )
    if encoding := os.environ.get("PYTHONIOENCODING"):
        return f"PYTHONIOENCODING={encoding} cannot encode {character}", "set it to utf-8"
    return None
