"""Whether each of the `bridges` can reach its target. Nothing is sent or written."""

import os
import socket
from collections.abc import Iterator, Mapping
from pathlib import Path

from blackboard.bridges.targets import Broker, parse_target
from mouse.doctor.checks import Check
from mouse.model.errors import MouseError
from mouse.project.bridges import environment_for
from mouse.project.settings import Settings

_CONNECT_TIMEOUT_S = 3.0


def examine(root: Path, settings: Settings, environ: Mapping[str, str]) -> Iterator[Check]:
    if not settings.bridges:
        yield Check("bridge", "ok", "none is set")
    for text in settings.bridges:
        target = parse_target(text, root)
        try:
            environment_for(target, environ)  # first: an untrusted host is not even dialled
        except MouseError as error:
            yield Check.of("bridge", error)
        else:
            yield _broker(target) if isinstance(target, Broker) else _file(target)


def _broker(broker: Broker) -> Check:
    try:
        socket.create_connection((broker.host, broker.port), _CONNECT_TIMEOUT_S).close()
    except OSError as error:
        finding = f"{broker} cannot be reached ({error.strerror or error})"
        return Check("bridge", "fault", finding, "start the broker, or correct `bridges`")
    return Check("bridge", "ok", f"{broker} takes connections")


def _file(path: Path) -> Check:
    if os.path.exists(path):
        is_usable = os.path.isfile(path) and os.access(path, os.R_OK | os.W_OK)
    else:
        is_usable = os.path.isdir(path.parent) and os.access(path.parent, os.W_OK | os.X_OK)
    if is_usable:
        return Check("bridge", "ok", f"{path} can be written")
    fix = "make its folder, give yourself access, or correct `bridges`"
    return Check("bridge", "fault", f"{path} cannot be written", fix)
