"""A command that may start several processes of tests, as rake does, seen as one runner."""

import socket
from collections import deque

from mouse.runners.process.child import Child
from mouse.runners.process.messages import Done, ProbeMessage

_EXIT_PATIENCE_S = 2.0


class Processes(Child):
    def __init__(self, link: socket.socket) -> None:
        super().__init__(link)
        self.began = 0
        self.other_steps: list[str] | None = None  # rake's tasks that start no tests, if it ran
        self.is_a_script = False  # a shell's, which may have more steps after any failure
        self._ended = self._completed = 0
        self._has_failures = self._failed_to_load = False
        self._explains_an_exit = False  # the latest process of tests has had a failure
        self._is_interrupted = False
        self._failed_step: str | None = None
        self._closing: deque[ProbeMessage] | None = None

    async def receive(self, deadline: float | None = None) -> ProbeMessage | None:
        """Only the command's exit says that no more tests are to come."""
        while self._closing is None:
            if not (message := await super().receive(deadline)):
                self._closing = deque(self._conclusion(await self.exit_code(_EXIT_PATIENCE_S)))
            elif passed_on := self._take(message):
                return passed_on
        return self._closing.popleft() if self._closing else None

    def _take(self, message: ProbeMessage) -> ProbeMessage | None:
        match message["kind"]:
            case "began":
                self.began += 1
                self._explains_an_exit = False
                return {"kind": "collected"}
            case "ended":
                self._ended += 1
                self._completed += message["complete"]
                return None
            case "steps":
                self.other_steps = [*(self.other_steps or ()), *message["names"]]
                return None
            case "step_failed":
                if not self._explains_an_exit:
                    self._failed_step = self._failed_step or message["name"]
                return None
            case "failed" | "error":
                self._explains_an_exit = self._has_failures = True
                if message["kind"] != "error" and (error_info := message["outcome"].error_info):
                    self._failed_to_load |= error_info.phase == "collect"
            case "cleaning_up":
                self._is_interrupted = True
        return message

    def _conclusion(self, code: int | None) -> list[ProbeMessage]:
        if self._is_interrupted and self.began == self._ended:
            return [{"kind": "done", "exit_code": code}]
        if code is None or self.began != self._completed:
            return []
        said: list[ProbeMessage] = []
        if code and self._failed_step:
            message = f"rake's task `{self._failed_step}` failed, and no test explains that"
            said.append({"kind": "command_failed", "message": message})
        elif code and self.is_a_script:
            said.append({"kind": "stopped_early"})
        elif not code and self._has_failures:
            # The probe goes on past a file that cannot be loaded, where the runner would not.
            if self._failed_to_load:
                code = 1
            else:
                said.append({"kind": "failures_ignored"})
        done: Done = {"kind": "done", "exit_code": code, "complete": True}
        return [*said, done] if self.began else said
