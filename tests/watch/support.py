import os
import time
from pathlib import Path

from mouse.model.sources import content_part
from mouse.project.tree import Tree, digest_of
from mouse.watch import Watcher


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


class Mirror:
    """Knows the project only through batches, as the daemon does."""

    def __init__(self, root, **options):
        self.root = root
        self.tree = Tree(root, [])
        self.batches = []
        self.known = self.tree.scan({})
        self.watcher = Watcher(self.tree, self._take, **options)
        self._fences = 0

    def _take(self, batch):
        states = self.known | self.tree.look(batch, self.known)
        self.batches.append(batch)
        self.known = {path: state for path, state in states.items() if state}

    def sees(self, path, text):
        wanted = None if text is None else digest_of(text.encode())
        until(lambda: ((state := self.known.get(path)) and content_part(state.digest)) == wanted)

    def saves(self, path, text):
        (self.root / path).write_text(text)
        self.sees(path, text)

    def drain(self):
        """The paths reported since the last call. Events keep their order, so a save fences."""
        self._fences += 1
        self.saves("fence", str(self._fences))
        batches, self.batches = self.batches, []
        return set().union(*batches) - {"fence"}


def is_watched(folder):
    """According to the kernel."""
    for descriptor in Path("/proc/self/fdinfo").iterdir():
        try:
            if f" ino:{os.stat(folder).st_ino:x} " in descriptor.read_text():
                return True
        except OSError:
            continue
    return False
