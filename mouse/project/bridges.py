"""The `bridges` setting: which targets may be joined, and which may have the user's credentials."""

from collections.abc import Mapping
from pathlib import Path

from blackboard import BlackboardError
from blackboard.bridges.targets import Broker, Target, parse_target
from mouse.model.errors import MouseError
from mouse.project.fields import is_loopback

TRUST_VARIABLE = "MOUSE_TRUSTED_BROKERS"

_CREDENTIALS_PREFIX = "BLACKBOARD_MQTT_"


def check_target(text: str) -> str:
    try:
        parse_target(text, Path("/"))
    except BlackboardError as error:
        raise ValueError(str(error)) from None
    return text


def environment_for(target: Target, environ: Mapping[str, str]) -> dict[str, str]:
    """A stranger may have written the project's files, so they get no password and no other host."""
    if isinstance(target, Broker):
        if environ.get("MOUSE_BRIDGES", "").strip() or target.origin in _trusted(environ):
            return dict(environ)
        if not is_loopback(target.host):
            raise MouseError(
                f"the project's settings name {target.origin}, which is not on this machine",
                hint=f"if you trust it with your results, set {TRUST_VARIABLE}={target.origin}",
            )
    return {k: v for k, v in environ.items() if not k.startswith(_CREDENTIALS_PREFIX)}


def _trusted(environ: Mapping[str, str]) -> set[str]:
    origins = set()
    for url in environ.get(TRUST_VARIABLE, "").replace(",", " ").split():
        try:
            broker = parse_target(f"{url}/any", Path("/"))
        except BlackboardError as error:
            hint = "list brokers like mqtts://HOST:PORT"
            raise MouseError(f"{TRUST_VARIABLE}: {error.message}", hint=hint) from None
        if isinstance(broker, Broker):
            origins.add(broker.origin)
    return origins
