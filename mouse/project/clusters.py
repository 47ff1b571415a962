"""The `cluster` setting: which scheduler may have the project's code, and which its secrets."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from mouse.model.errors import MouseError
from mouse.project.fields import is_loopback

TRUST_VARIABLE = "MOUSE_TRUSTED_CLUSTERS"

_USUAL_PORT = 8786
_FORM = "write it like tcp://HOST:8786 or tls://HOST:8786"


def scheduler_address(text: str) -> str:
    """In one spelling, with a scheme and a port. Raises ValueError."""
    try:
        parts = urlsplit(text if "://" in text else f"tcp://{text}")
        host, port = parts.hostname, parts.port or _USUAL_PORT
    except ValueError:
        raise ValueError(_FORM) from None
    has_more = "@" in parts.netloc or parts.path.strip("/") or parts.query or parts.fragment
    if not host or " " in host or has_more or parts.scheme not in ("tcp", "tls"):
        raise ValueError(_FORM)
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def is_trusted(address: str, environ: Mapping[str, str]) -> bool:
    """Whether the user has named it, and not only the project's files, which a stranger may write.

    Raises MouseError for one on another machine that the user has not named.
    """
    try:
        listed = set(
            map(scheduler_address, environ.get(TRUST_VARIABLE, "").replace(",", " ").split())
        )
    except ValueError:
        raise MouseError(f"{TRUST_VARIABLE} is not valid", hint=_FORM) from None
    if environ.get("MOUSE_CLUSTER", "").strip() or address in listed:
        return True
    if not is_loopback(urlsplit(address).hostname or ""):
        raise MouseError(
            f"the project's settings name {address}, which is not on this machine",
            hint=f"if you trust it with your code, set {TRUST_VARIABLE}={address}",
        )
    return False
