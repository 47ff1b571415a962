"""A project's unit on disk, and the user's service manager."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from blackboard.location import state_dir, state_path
from blackboard.privacy import make_folders
from mouse.model.errors import MouseError
from mouse.project.subprocesses import capture_text
from mouse.service.unit import environment_text, unit_text


class Service:
    def __init__(self, root: Path) -> None:
        self._root = root
        state = state_path(root)
        self.name = f"mouse@{state.name}.service"
        self.unit_file = _config_home() / "systemd/user" / self.name
        # Not beside the unit: people keep that folder in public repositories.
        self.environment_file = state / "service.env"
        self._link = self.unit_file.parent / "default.target.wants" / self.name

    def write(self, variables: Mapping[str, str]) -> bool:
        """Install and enable it, which needs no manager. False if it was already so."""
        # The manager's own value would lead the daemon to another state folder than the commands.
        unset = [] if "XDG_STATE_HOME" in variables else ["XDG_STATE_HOME"]
        unit = unit_text(self._root, sys.executable, self.environment_file, unset=unset)
        state_dir(self._root)
        with _explained():
            make_folders(self._link.parent)
            changes = [
                _replace(self.environment_file, environment_text(variables), mode=0o600),
                _replace(self.unit_file, unit, mode=0o644),
            ]
            if not self._link.exists():
                self._link.unlink(missing_ok=True)
                self._link.symlink_to(self.unit_file)
        return any(changes)

    def remove(self) -> bool:
        """False if there was nothing to remove."""
        own = (self._link, self.unit_file, self.environment_file)
        present = list(filter(os.path.lexists, own))
        with _explained():
            for path in present:
                path.unlink()
        return bool(present)

    @property
    def is_active(self) -> bool:
        return _systemctl("is-active", self.name).returncode == 0

    def start(self, *, afresh: bool) -> None:
        """Returns once the daemon takes events."""
        self.forget_failures()  # or too many of them would have this start refused
        self._order("restart" if afresh else "start")

    def stop(self) -> None:
        self._order("stop")

    def forget_failures(self) -> None:
        _systemctl("reset-failed", self.name)

    def _order(self, verb: str) -> None:
        if (answer := _systemctl(verb, self.name)).returncode:
            raise MouseError(
                f"systemd could not {verb} {self.name} ({_first_words(answer)})",
                hint=f"see `journalctl --user -u {self.name}`",
                code="crash",
            )


_PATIENCE_S = 600  # stopping a service waits for its running test


def reload_manager() -> str | None:
    """Have the user's manager read its units again. Returns why, if none does."""
    answer = _systemctl("daemon-reload")
    return _first_words(answer) if answer.returncode else None


def _systemctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["systemctl", "--user", *arguments]
    try:
        return capture_text(command, cwd=Path("/"), variables=os.environ, timeout_s=_PATIENCE_S)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(
            command, 1, "", f"systemctl did not end in {_PATIENCE_S} s"
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 127, "", f"systemctl: {error.strerror}")


def _first_words(answer: subprocess.CompletedProcess[str]) -> str:
    return answer.stderr.strip().partition("\n")[0] or f"exit code {answer.returncode}"


def _config_home() -> Path:
    configured = os.environ.get("XDG_CONFIG_HOME", "")
    return Path(configured if os.path.isabs(configured) else os.path.expanduser("~/.config"))


def _replace(path: Path, text: str, *, mode: int) -> bool:
    """Nobody else can read it at any moment before it has its mode. True if its text is new."""
    is_new = not path.is_file() or path.read_bytes() != text.encode()
    if is_new:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as private:
            draft = Path(private, path.name)
            draft.write_bytes(text.encode())
            draft.chmod(mode)
            draft.replace(path)
    path.chmod(mode)
    return is_new


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MouseError(
            f"cannot change {error.filename or 'the service'}: {error.strerror}",
            hint="check that its folder is writable and that the disk has room",
        ) from None
