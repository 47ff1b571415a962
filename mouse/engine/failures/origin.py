"""The line of the project at which a failure was raised."""

import re
from urllib.parse import unquote

from mouse.model.outcomes import WHOLE_COMMAND, ErrorInfo, Outcome
from mouse.runners.formats.places import Places

_CHARACTERS_READ = 8000
# Each names the file that does not parse, and its line.
_SYNTAX_ERRORS = (
    re.compile(r"^(?:file://)?(/.+):(\d+)\n.*\n *\^", re.M),  # Node, above the source line
    re.compile(r"SyntaxError: (/.+?): .*\((\d+):\d+\)$", re.M),  # Babel
    re.compile(r"^At file: /(.+?):(\d+):\d+$", re.M),  # Vite, from its root
    re.compile(r'Failed to parse "(.+?)":[\s\S]*?at line (\d+)'),  # Gherkin
)
_COMPILER_ERROR = re.compile(r"SyntaxError|error\W+TS\d+|Transform failed|Parse ?(Error|fail)")


def raised_at(outcome: Outcome, error_info: ErrorInfo, places: Places) -> str | None:
    """A file that does not parse is on no stack: only the error's text names it."""
    said = error_info.message[:_CHARACTERS_READ]
    if outcome.key == WHOLE_COMMAND:
        errors = places.build_errors(said, otherwise="")
        return f"{errors[0].file}:{errors[0].line}" if errors[0].line else None
    if error_info.phase == "collect" or said.startswith("SyntaxError"):
        texts = error_info.message, error_info.stack_trace, error_info.output
        whole = "\n".join(text[:_CHARACTERS_READ] for text in texts)
        for found in filter(None, (pattern.search(whole) for pattern in _SYNTAX_ERRORS)):
            if file := places.file(found[1]) or places.file(unquote(found[1])):
                return f"{file}:{found[2]}"
        if _COMPILER_ERROR.search(said) and (named := places.in_text(said)):
            return "{}:{}".format(*named[0])
    return error_info.frames[-1] if error_info.frames else None
