"""What can go wrong, each told in one line."""


class BlackboardError(Exception):
    """An error that the user can fix. `str()` gives the cause, then the hint."""

    def __init__(self, message: str, *, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}" if self.hint else self.message


class InvalidEventError(BlackboardError):
    """The event is wrong, not the board: trying it again is no use."""


class NewerFormatError(BlackboardError):
    """A store was written by a later release."""


class CorruptStoreError(BlackboardError):
    """A store's file is not a database, or is damaged."""
