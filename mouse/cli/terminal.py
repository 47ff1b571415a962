"""The terminal while the live view has it, and what wakes the view: keys and signals."""

import io
import os
import select
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.control import Control
from rich.text import Text

STDIN, STDOUT = 0, 1
ENDINGS = frozenset((signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT))


class Terminal:
    def __init__(self) -> None:
        assert isinstance(sys.stdout, io.TextIOWrapper)
        sys.stdout.reconfigure(errors="replace")
        self._console = Console(force_terminal=True)
        self._modes = termios.tcgetattr(STDIN) if sys.stdin and sys.stdin.isatty() else None
        self._shown: list[Text] = []
        self.has_keys = self._modes is not None

    @property
    def size(self) -> tuple[int, int]:
        """The terminal's own word: `COLUMNS` and `LINES` do not follow a resize."""
        columns, lines = os.get_terminal_size(STDOUT)
        return columns or 80, lines or 24

    def take(self) -> None:
        if self._modes:
            tty.setcbreak(STDIN)
        self._console.set_alt_screen(True)
        self._console.show_cursor(False)
        self.forget()

    def give_back(self) -> None:
        with suppress(OSError, termios.error):  # it may have been closed
            if self._modes:
                termios.tcsetattr(STDIN, termios.TCSAFLUSH, self._modes)
            self._console.show_cursor(True)
            self._console.set_alt_screen(False)

    def await_key(self, prompt: str, signalled: int) -> None:
        """Or a signal. Keys that were typed earlier do not count."""
        tty.setcbreak(STDIN)
        print(prompt, flush=True)
        select.select([STDIN, signalled], [], [])
        assert self._modes
        termios.tcsetattr(STDIN, termios.TCSAFLUSH, self._modes)

    def forget(self) -> None:
        """What is on the screen is no longer known."""
        self._shown = []

    def show(self, lines: list[Text]) -> None:
        """Only the lines that differ are written, so nothing flickers and a selection stays."""
        columns = self.size[0]
        self._console.size = columns, len(lines)
        with self._console as console:  # in one write
            for row, line in enumerate(lines):
                if self._shown[row : row + 1] != [line]:
                    console.control(Control.move_to(0, row))
                    padded = line.copy()
                    padded.truncate(columns, pad=True)
                    console.print(padded, end="", no_wrap=True, overflow="crop")
        self._shown = lines

    def ring(self) -> None:
        self._console.bell()


def pending_signals(signalled: int) -> set[int]:
    """For the descriptor of `signals`."""
    return set(os.read(signalled, 4096)) if select.select([signalled], [], [], 0)[0] else set()


@contextmanager
def signals() -> Iterator[int]:
    """A descriptor from which each signal's number can be read. They do nothing else meanwhile."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    numbers = (*ENDINGS, signal.SIGWINCH, signal.SIGTSTP)
    before = {number: signal.signal(number, lambda *_: None) for number in numbers}
    try:
        yield reading
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(-1)
        os.close(reading)
        os.close(writing)
