"""What the runners of JavaScript and TypeScript share; each is one module here."""

from mouse.runners.node.scripts import runner_behind

__all__ = ["runner_behind"]
