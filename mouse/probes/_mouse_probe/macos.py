"""What makes a fork unsafe on macOS alone. Probes cannot import blackboard/platforms.py."""

from __future__ import annotations

import posix
import re
import sys
from contextlib import suppress
from typing import Any

_FRAMEWORK = re.compile(rb"/System/Library/(?:Private)?Frameworks/([^/]+)\.framework/")
# `proc_taskinfo` of <sys/proc_info.h>, as 32-bit words, and the place of `pti_threadnum` in it.
_TASK_INFO, _TASK_INFO_WORDS, _THREAD_COUNT = 4, 24, 21


class MacProcess:
    """This process, as macOS's C library describes it. Untested on macOS.

    Apple's frameworks do not work in a fork, and abort it if its parent had several threads.
    On Linux, libraries that start native threads handle forks themselves.
    """

    def __init__(self, library: Any) -> None:
        import ctypes

        self._library = library
        self._task_info = (ctypes.c_int32 * _TASK_INFO_WORDS)()
        self._no_argument = ctypes.c_uint64(0)
        library._dyld_get_image_name.restype = ctypes.c_char_p
        self._interpreters_own = set(self._frameworks())

    def hazard(self) -> str | None:
        for name in self._frameworks():
            if name not in self._interpreters_own:
                return f"importing the tests loads the system framework {name}"
        info = self._task_info
        self._library.proc_pidinfo(
            posix.getpid(), _TASK_INFO, self._no_argument, info, 4 * len(info)
        )
        return "importing the tests starts a native thread" if info[_THREAD_COUNT] > 1 else None

    def _frameworks(self) -> list[str]:
        library = self._library
        images = map(library._dyld_get_image_name, range(library._dyld_image_count()))
        matches = (_FRAMEWORK.match(image or b"") for image in images)
        return [match[1].decode(errors="replace") for match in matches if match]


def _mac_process() -> MacProcess | None:
    if sys.platform == "darwin":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            return MacProcess(ctypes.CDLL(None))
    return None


_MAC_PROCESS = _mac_process()  # now, before a project's code has loaded anything


def system_hazard() -> str | None:
    """Why this system cannot safely fork this process, if it cannot."""
    return _MAC_PROCESS.hazard() if _MAC_PROCESS else None
