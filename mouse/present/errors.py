"""A run's errors as plain lines."""

from mouse.model.report import RunError


def placed_message(error: RunError) -> str:
    """A compiler's own line usually names the place already."""
    if not error.file or error.file.rpartition("/")[2] in error.message[:300]:
        return error.message
    return f"{error.file}:{error.line or 1}: {error.message}"


def context_lines(error: RunError, errors: list[RunError]) -> list[str]:
    """What a compiler printed with it, up to the next of its errors."""
    if error.type != "build_failure":
        return []
    lines, others = [], {each.message for each in errors}
    for line in filter(str.strip, error.context.splitlines()):
        if line.strip() in others and error.file:
            break
        lines.append(line)
    return lines
