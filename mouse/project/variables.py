"""The environment that tests run in."""

import io
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from dotenv.parser import parse_stream
from dotenv.variables import parse_variables

from mouse.model.errors import MouseError
from mouse.model.suite import Suite
from mouse.project.secrets import written_in
from mouse.project.settings import SuiteSettings
from mouse.project.text import MAX_BYTES, check_encodable, read_settings_text

# A service manager's words to Mouse. A server under test would take them as meant for itself.
SUPERVISION_VARIABLES = ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID")
_MOUSES_OWN = (
    *SUPERVISION_VARIABLES,
    "BLACKBOARD_MQTT_PASSWORD",
    "MOUSE_LLM_API_KEY",
    "_MOUSE_STRICT_LOOP",
)

# These differ between one terminal, or one command, and the next.
_VOLATILE = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|WINDOWID|STY|GPG_TTY|INVOCATION_ID|JOURNAL_STREAM|PS1"
    r"|MANAGERPID(FDID)?|MEMORY_PRESSURE_(WATCH|WRITE)|NOTIFY_SOCKET|WATCHDOG_(USEC|PID)"
    r"|(_?MOUSE|SSH|TMUX|TERM|ITERM|KITTY|WEZTERM|VSCODE|XDG_SESSION|DBUS|GNOME"
    r"|SYSTEMD|PYTEST_CURRENT).*"
)


def is_volatile(name: str) -> bool:
    return bool(_VOLATILE.fullmatch(name))


def steady_variables(variables: Mapping[str, str]) -> dict[str, str]:
    """Those whose change is a reason to doubt earlier results."""
    return {name: value for name, value in variables.items() if not is_volatile(name)}


def secret_sources(
    environ: Mapping[str, str], suites: Iterable[Suite | SuiteSettings]
) -> list[Mapping[str, str]]:
    sources = [environ]
    for suite in suites:
        commands = filter(None, (suite.command, suite.build_command, suite.coverage_command))
        sources += suite.env, *map(written_in, commands)
    return sources


def variables_for_tests(root: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """`environ` with the project's `.env.test` laid over it."""
    variables = {name: environ[name] for name in environ if name not in _MOUSES_OWN}
    return laid_over(variables, root / ".env.test")


def laid_over(environ: Mapping[str, str], env_file: Path) -> dict[str, str]:
    variables = dict(environ)
    text = read_settings_text(env_file) or ""
    room = MAX_BYTES
    # dotenv_values would expand ${NAME} from this process's environment, and skip bad lines.
    for binding in parse_stream(io.StringIO(text)):
        written = binding.original.string
        if binding.error or "\0" in written or "=" in (binding.key or ""):
            blank_lines = written.removesuffix(written.lstrip()).count("\n")
            raise MouseError(
                f"{env_file.name}: line {binding.original.line + blank_lines} cannot be read",
                hint="write it as NAME=value, and close any quotes",
            )
        if binding.key and binding.value is not None:
            check_encodable((binding.key, binding.value), env_file.name)
            parts = parse_variables(binding.value)
            values = [part.resolve(variables) for part in parts]
            if (room := room - sum(map(len, values))) < 0:
                raise MouseError(
                    f"{env_file.name} expands to more than 1 MiB", hint="make it smaller"
                )
            variables[binding.key] = "".join(values)
    return variables
