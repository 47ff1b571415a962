"""The JVM's part of the probe protocol. Its probes append to a file, which a `Reader` follows."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from mouse.runners.process.decoding import Decoder
from mouse.runners.process.messages import Omitted

_Class = TypedDict("_Class", {"class": str})


class _InAClass(_Class):
    module: str  # its folder
    name: str  # the test's, or empty
    task: NotRequired[str]  # Gradle's
    worker: NotRequired[str]  # Gradle's name for the JVM


class Step(_InAClass):
    kind: Literal["started", "opened", "closed", "vanished"]  # a test, a class twice, a JVM


class Finished(_InAClass):
    kind: Literal["finished"]
    verdict: Literal["passed", "failed", "skipped"]
    ms: float
    trace: str
    output: NotRequired[str]


class Listening(TypedDict):
    """Maven's reports are not needed for this module."""

    kind: Literal["listening"]
    module: str


class Planned(TypedDict):
    kind: Literal["planned"]
    tasks: list[str]


class TaskEnded(TypedDict):
    kind: Literal["task"]
    task: str
    failure: str


class _Module(TypedDict):
    name: str
    folder: str
    uses: list[str]
    sources: list[str]


class Modules(TypedDict):
    kind: Literal["modules"]
    modules: list[_Module]


JvmEvent = Step | Finished | Listening | Planned | TaskEnded | Modules | Omitted
JVM_EVENTS: Decoder[dict[str, Any]] = Decoder(JvmEvent)
