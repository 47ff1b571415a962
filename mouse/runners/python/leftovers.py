"""The temporary folders of pytest processes that were killed.

pytest leaves a locked folder alone for three days, in which a daemon makes thousands.
"""

import os
import pwd
import shutil
import tempfile
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path


def clear_up_after(pids: Collection[int], variables: Mapping[str, str]) -> None:
    """In the background. The processes have ended."""
    named = map(variables.get, ("PYTEST_DEBUG_TEMPROOT", "TMPDIR", "TEMP", "TMP"))
    home = Path(next(filter(None, named), None) or tempfile.gettempdir())
    owners = {str(pid).encode() for pid in pids}
    threading.Thread(target=_remove_locked, args=(home, owners, variables)).start()


def _remove_locked(home: Path, owners: set[bytes], variables: Mapping[str, str]) -> None:
    with suppress(OSError, KeyError):
        named = map(variables.get, ("LOGNAME", "USER", "LNAME", "USERNAME"))
        user = next(filter(None, named), None) or pwd.getpwuid(os.getuid()).pw_name
        for lock in (home / f"pytest-of-{user}").glob("pytest-*/.lock"):
            with suppress(OSError):
                if lock.lstat().st_uid == os.getuid() and lock.read_bytes() in owners:
                    shutil.rmtree(lock.parent, ignore_errors=True)
