"""Whether the `cluster` may be used, and can be reached. Nothing is sent."""

import socket
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from urllib.parse import urlsplit

from mouse.doctor.checks import Check
from mouse.project.clusters import is_trusted
from mouse.project.extras import how_to_install

_CONNECT_TIMEOUT_S = 3.0


def examine(address: str, environ: Mapping[str, str]) -> Iterator[Check]:
    is_trusted(address, environ)  # first: an untrusted host is not even dialled
    if not find_spec("distributed"):
        yield Check("cluster", "fault", "Dask is not installed", how_to_install("cluster"))
    parts = urlsplit(address)
    try:
        socket.create_connection((parts.hostname, parts.port or 0), _CONNECT_TIMEOUT_S).close()
    except OSError as error:
        finding = f"{address} cannot be reached ({error.strerror or error}), so tests run here"
        yield Check("cluster", "warning", finding, "start the scheduler, or correct `cluster`")
    else:
        yield Check("cluster", "ok", f"{address} takes connections")
