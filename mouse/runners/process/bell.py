"""Lets Mouse read a quick run's results in batches, and still hear of a failure at once.

Waking for every test costs more than a quick test does. So once a test has started or finished,
Mouse leaves the link unread for a moment, and the probe rings if it has anything else to say.
"""

import asyncio
import socket
from contextlib import suppress

ROUTINE = ("started", "finished")  # see probes/_mouse_probe/channel.py
_LONGEST_PAUSE_S = 0.05
_NEAR_A_DEADLINE_S = 1.0


class Bell:
    def __init__(self) -> None:
        self._ours, self._theirs = socket.socketpair()
        self._ours.setblocking(False)
        self._theirs.setblocking(False)
        self.descriptor = self._theirs.fileno()  # for the child to inherit

    def hand_over(self) -> None:
        """Once the child has its end, so that its death ends a pause."""
        self._theirs.close()

    async def pause(self, deadline: float | None) -> None:
        """Not near a deadline, at which Mouse must know which test is running."""
        loop = asyncio.get_running_loop()
        if deadline is not None and deadline - loop.time() < _NEAR_A_DEADLINE_S:
            return
        with suppress(OSError):  # which includes TimeoutError
            async with asyncio.timeout(_LONGEST_PAUSE_S):
                await loop.sock_recv(self._ours, 1 << 12)

    def close(self) -> None:
        self._ours.close()
        self._theirs.close()
