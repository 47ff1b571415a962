"""What a bridge's TARGET names. Settings are checked with this, so it imports no client."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from blackboard.errors import BlackboardError

USERNAME_VARIABLE = "BLACKBOARD_MQTT_USERNAME"
PASSWORD_VARIABLE = "BLACKBOARD_MQTT_PASSWORD"

_FORMS = "write mqtt://HOST:PORT/PREFIX, mqtts://HOST:PORT/PREFIX or the path of a .jsonl file"
_BROKER_URL = r"(?ai)mqtts?://([\w-]{1,63}(\.[\w-]{1,63})*\.?|\[[0-9a-f:.]+\])(:[0-9]+)?(/[^?]*)?"
_MAX_PREFIX_CHARS = 500


@dataclass(frozen=True, kw_only=True)
class Broker:
    host: str
    port: int
    prefix: str
    uses_tls: bool

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.uses_tls else 'mqtt'}://{host}:{self.port}"

    def topic(self, name: str) -> str:
        return f"{self.prefix}/{name}"

    def __str__(self) -> str:
        escaped = re.sub("[%?@]", lambda found: quote(found[0]), self.prefix)
        return f"{self.origin}/{escaped}"


Target = Broker | Path


def parse_target(text: str, folder: Path) -> Target:
    """A relative path starts at `folder`. Errors never quote the text: it may hold a password."""
    if "://" in text:
        return _parse_broker(text.strip())
    if not text.lower().endswith(".jsonl") or "\0" in text:
        raise BlackboardError("that is not a bridge's target", hint=_FORMS)
    return (folder / text).resolve()


def _parse_broker(url: str) -> Broker:
    if "@" in url:
        raise BlackboardError(
            "a broker's URL may not hold a user or a password, since others can read it",
            hint=f"set {USERNAME_VARIABLE} and {PASSWORD_VARIABLE} (in a prefix, write @ as %40)",
        )
    try:
        if not re.fullmatch(_BROKER_URL, url):
            raise ValueError
        parts = urlsplit(url)
        if parts.port == 0:
            raise ValueError
    except ValueError:
        raise BlackboardError("that is not a broker's URL", hint=_FORMS) from None
    prefix = unquote(parts.path).strip("/ ")
    if not prefix:
        raise BlackboardError(
            "the broker's URL has no prefix", hint="add one for this project, as in /team/cart"
        )
    is_plain = prefix.isprintable() and not re.search(r"^\$|[+#]", prefix) and "#" not in url
    if not is_plain or len(prefix) > _MAX_PREFIX_CHARS:
        raise BlackboardError(
            "that prefix cannot start a topic",
            hint=f"use up to {_MAX_PREFIX_CHARS} printable characters, without +, # or a leading $",
        )
    uses_tls = parts.scheme == "mqtts"
    port = parts.port or (8883 if uses_tls else 1883)
    return Broker(host=parts.hostname or "", port=port, prefix=prefix, uses_tls=uses_tls)
