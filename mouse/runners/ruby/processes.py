"""A command that may start several processes of tests, as rake does, heard as one runner."""

import socket

from mouse.runners.process import Child, Message

_EXIT_PATIENCE_S = 2.0


class Processes(Child):
    def __init__(self, link: socket.socket) -> None:
        super().__init__(link)
        self.began = 0
        self._completed = 0
        self._has_failures = False

    async def receive(self, deadline: float | None = None) -> Message | None:
        """Only the command's exit says that no more tests are to come."""
        while message := await super().receive(deadline):
            self._has_failures |= message["kind"] == "failed"
            if message["kind"] == "began":
                self.began += 1
                return {"kind": "collected"}
            if message["kind"] != "ended":
                return message
            self._completed += message["complete"]
        code = await self.exit_code(_EXIT_PATIENCE_S)
        if code is None or not 0 < self.began == self._completed:
            return None
        return {"kind": "done", "exit_code": code, "complete": True}

    async def exit_code(self, patience_s: float) -> int | None:
        """The probe keeps failures out of the exit code, so that every test task runs."""
        code = await super().exit_code(patience_s)
        return int(self._has_failures and self.began == self._completed) if code == 0 else code
