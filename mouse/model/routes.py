"""The operations of an HTTP API."""

from typing import NamedTuple

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


class Operation(NamedTuple):
    method: str  # in lower case
    path: str  # as the specification writes it
    operation_id: str = ""
    bases: tuple[str, ...] = ()  # what its servers put before the path

    @property
    def route(self) -> str:
        return f"{self.method.upper()} {self.path}"
