"""For a command that may start pytest where Mouse cannot see it."""

import re
import shlex

from mouse.runners.protocol import RunnerContext


def guard_variables(context: RunnerContext, command: str) -> dict[str, str]:
    """Its cache stays out of the project."""
    if not re.search(r"\bpytest\b", command) or "no:cacheprovider" in command:
        return {}
    cache = shlex.quote(f"cache_dir={context.scratch / 'pytest-cache'}")
    return {"PYTEST_ADDOPTS": f"-o {cache} {context.variables.get('PYTEST_ADDOPTS', '')}".strip()}
