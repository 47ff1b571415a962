"""The environment that tests run in."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream
from dotenv.variables import parse_variables

from mouse.model.errors import MouseError
from mouse.project.text import read_settings_text

# A service manager's words to Mouse. A server under test would take them as meant for itself.
SUPERVISION_VARIABLES = ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID")

# These differ between one terminal, or one command, and the next.
_VOLATILE = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|WINDOWID|STY|GPG_TTY|INVOCATION_ID|JOURNAL_STREAM|PS1"
    r"|MANAGERPID(FDID)?|MEMORY_PRESSURE_(WATCH|WRITE)|NOTIFY_SOCKET|WATCHDOG_(USEC|PID)"
    r"|(MOUSE|SSH|TMUX|TERM|ITERM|KITTY|WEZTERM|VSCODE|XDG_SESSION|DBUS|GNOME|SYSTEMD|PYTEST_CURRENT).*"
)


def steady_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Those whose change is a reason to doubt earlier results."""
    return {name: value for name, value in variables.items() if not _VOLATILE.fullmatch(name)}


def variables_for_tests(root: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """`environ` with the project's `.env.test` laid over it."""
    variables = {name: environ[name] for name in environ if name not in SUPERVISION_VARIABLES}
    text = read_settings_text(root / ".env.test") or ""
    # dotenv_values would expand ${NAME} from this process's environment, and skip bad lines.
    for binding in parse_stream(io.StringIO(text)):
        written = binding.original.string
        if binding.error or "\0" in written or "=" in (binding.key or ""):
            blank_lines = written.removesuffix(written.lstrip()).count("\n")
            raise MouseError(
                f".env.test: line {binding.original.line + blank_lines} cannot be read",
                hint="write it as NAME=value, and close any quotes",
            )
        if binding.key and binding.value is not None:
            parts = parse_variables(binding.value)
            variables[binding.key] = "".join(part.resolve(variables) for part in parts)
    return variables
