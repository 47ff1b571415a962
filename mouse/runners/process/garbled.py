"""Input from a tool that does not have the shape which the tool promises."""

from mouse.model.report import RunError

# What comes of taking such input at its word. XML's parse errors are syntax errors.
SYMPTOMS = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError)


def unreadable(error: Exception) -> RunError:
    """It may have told of a failure, so the run cannot pass. Its words may hold a secret."""
    return RunError(
        type="parse",
        message=f"the runner said something that Mouse cannot read ({type(error).__name__});"
        " check that its version is supported",
    )
