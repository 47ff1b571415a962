"""The live view's process: a client of the daemon, whether or not it started it."""

import os
import select
import shlex
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from mouse.cli.keys import QUIT, Subcommand, commands_for
from mouse.cli.link import Link
from mouse.cli.terminal import ENDINGS, STDIN, Terminal, pending_signals, signals
from mouse.daemon.client import Client, mouse_command
from mouse.model.report import StatusReport
from mouse.present.live.places import Places
from mouse.present.live.screen import screen_lines
from mouse.present.live.state import ViewState
from mouse.present.phrases import printable

_RETRY_S = 0.1
_NO_DAEMON = "for the daemon"


def watch(root: Path, arguments: list[str], *, bell: bool) -> None:
    client = Client(root)
    # Until the view has the terminal, each of these ends it as Ctrl-C does.
    for number in ENDINGS:
        signal.signal(number, signal.default_int_handler)
    view = None
    try:
        if client.pid is None:
            click.echo("Starting Mouse...", err=True)
            client.start([*arguments, "--leave-when-idle"])
        view = View(root, client, bell=bell)
        view.run()
    except KeyboardInterrupt:
        pass
    finally:
        if not (view and view.is_kept):
            client.stop_started()
    with suppress(OSError):
        stays = client.pid is not None
        click.echo("Mouse is still watching." if stays else "Mouse has stopped.", err=True)


class View:
    def __init__(self, root: Path, client: Client, *, bell: bool) -> None:
        self._root = root
        self._client = client
        self._has_bell = bell
        self._places = Places(root, Path.cwd())
        unknown = StatusReport(run_id=None, root=str(root), status="unknown")
        self._state = ViewState(report=unknown, absence=_NO_DAEMON)
        self._terminal = Terminal()
        self._link = Link(client)
        self.is_kept = False  # `mouse start` has asked the daemon to stay

    def run(self) -> None:
        with ExitStack() as cleanup:
            signalled = cleanup.enter_context(signals())
            cleanup.callback(lambda: self._link.close())
            cleanup.callback(self._terminal.give_back)
            with suppress(OSError):  # the terminal has been closed
                self._terminal.take()
                while self._turn(signalled):
                    pass

    def _turn(self, signalled: int) -> bool:
        """Draws, then sleeps until there is news. False when it is time to go."""
        terminal, link = self._terminal, self._link
        terminal.show(screen_lines(self._state, self._places, *terminal.size))
        sources = [
            signalled,
            *[STDIN] * terminal.has_keys,
            *([link.fileno()] if link.is_open else []),
        ]
        ready = select.select(sources, [], [], None if link.is_open else _RETRY_S)[0]
        if signalled in ready and not self._heed(pending_signals(signalled)):
            return False
        if STDIN in ready and not self._read_keys(signalled):
            return False
        if link.is_open and link.fileno() in ready:
            self._read_updates()
        elif not link.is_open:
            is_restarting = self._client.is_restarting  # asked first: it ends when one is there
            self._link = Link(self._client)
            if not (self._link.is_open or is_restarting):
                self._client.check_it_left_cleanly()
                return False
        return True

    def _heed(self, numbers: set[int]) -> bool:
        if signal.SIGTSTP in numbers:
            self._terminal.give_back()
            signal.raise_signal(signal.SIGSTOP)
            self._terminal.take()
        self._terminal.forget()
        return ENDINGS.isdisjoint(numbers)

    def _read_keys(self, signalled: int) -> bool:
        if not select.select([STDIN], [], [], 0)[0]:
            return True  # Ctrl-Z has thrown them away
        typed = os.read(STDIN, 4096)
        for command in commands_for(typed.decode(errors="ignore"), self._state):
            if command == QUIT:
                return False
            if isinstance(command, Subcommand):
                return self._start(command, signalled)  # the keys after it were not meant for now
            self._link.tell(command)
        return bool(typed)

    def _start(self, command: Subcommand, signalled: int) -> bool:
        """False if the view was told to end meanwhile."""
        words = mouse_command(self._root, *command.arguments)
        if not command.takes_the_terminal:
            ended = subprocess.run(
                words, cwd=self._root, capture_output=True, text=True, errors="replace"
            )
            self._state.notice = ended.stderr.strip()
            return True
        self._terminal.give_back()
        click.echo(printable(f"$ {shlex.join(['mouse', *command.arguments])}"))
        on_stop = signal.signal(signal.SIGTSTP, signal.SIG_DFL)  # Ctrl-Z stops both together
        try:
            subprocess.run(words, cwd=self._root)
        finally:
            signal.signal(signal.SIGTSTP, on_stop)
        self._link.tell("refresh")
        # Ctrl-C was for the command.
        if not ENDINGS.isdisjoint(pending_signals(signalled) - {signal.SIGINT, signal.SIGQUIT}):
            return False
        self._terminal.await_key("Press a key to go back.", signalled)
        self._terminal.take()
        return True

    def _read_updates(self) -> None:
        for update in self._link.updates():
            self.is_kept = update.is_staying
            if self._state.take(update) and self._has_bell:
                self._terminal.ring()
        if not self._link.is_open:
            self._state.lose_daemon(_NO_DAEMON)
