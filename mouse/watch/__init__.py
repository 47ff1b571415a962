"""From the file system to batches of saved paths."""

from mouse.watch.watcher import Watcher

__all__ = ["Watcher"]
