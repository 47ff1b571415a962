"""An append-only log of events that the programs working on a project share, with no server."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from blackboard.board import Blackboard
    from blackboard.errors import BlackboardError
    from blackboard.events import Event

__all__ = ["Blackboard", "BlackboardError", "Event"]

_MODULE_OF = {
    "Blackboard": "blackboard.board",
    "BlackboardError": "blackboard.errors",
    "Event": "blackboard.events",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use: finding a project must not cost pydantic's start-up."""
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)
