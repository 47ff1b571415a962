"""The exceptions that reach users."""


class MouseError(Exception):
    """An error that the user can fix: what is wrong, then what to do, on one line."""

    def __init__(self, message: str, *, hint: str, code: str = "validation") -> None:
        super().__init__(f"{message}; {hint}")
        self.message = message
        self.hint = hint
        self.code = code


class MachineError(MouseError):
    """What Mouse itself stands on has given way, so nothing that it holds in memory is trusted."""

    def __init__(self, message: str, *, hint: str) -> None:
        super().__init__(message, hint=hint, code="crash")


class DamageError(MachineError):
    """A store is damaged."""
