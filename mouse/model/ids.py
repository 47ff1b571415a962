"""The parts of a test's id. Each runner joins them in its own way."""

import re

from mouse.model.outcomes import Target

_TITLE_SEPARATORS = (" > ", " › ")
_AFTER_A_FILE = re.compile(r"::| [>›] |\[")
_AFTER_A_GROUP = re.compile(r"::| [>›] |[\[/#(]| [#\[(]|(?<=\]) ")


def names_in(test_id: str, file: str) -> list[str]:
    """Those of its classes or groups, and then its own. None for a whole file."""
    rest = test_id.removeprefix(file)
    if rest.startswith(_TITLE_SEPARATORS):
        return rest.split(rest[:3])[1:]
    if rest.startswith("::"):
        path, bracket, parameters = rest[2:].partition("[")
        *groups, name = path.split("::")
        return [*groups, name + bracket + parameters]
    return [rest] if rest else []


def ways_to_split(test_id: str) -> list[tuple[str, str]]:
    """Into what may be its file, and the rest. A path can hold a separator too."""
    return [(test_id[: m.start()], test_id[m.start() :]) for m in _AFTER_A_FILE.finditer(test_id)]


def is_within(test_id: str, group: str) -> bool:
    """Whether it is that test, or one of that class, group or parametrized function."""
    return test_id == group or bool(
        test_id.startswith(group) and _AFTER_A_GROUP.match(test_id, len(group))
    )


def target_for(test_id: str, file: str) -> Target:
    """For a test that has never run, so that its key is not known."""
    if test_id.removeprefix(file).startswith(_TITLE_SEPARATORS):
        return Target(test_id, f"{file}::{' '.join(names_in(test_id, file))}#0")
    return Target.named(test_id)
