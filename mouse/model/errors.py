"""The one exception that reaches users."""


class MouseError(Exception):
    """A fault that the user can mend: what is wrong, then what to do, on one line."""

    def __init__(self, message: str, *, hint: str, code: str = "validation") -> None:
        super().__init__(f"{message}; {hint}")
        self.message = message
        self.hint = hint
        self.code = code
