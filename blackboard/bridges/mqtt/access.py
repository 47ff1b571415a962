"""What it takes to be let in by a broker. All of it comes from the environment."""

import os
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from blackboard.bridges.targets import PASSWORD_VARIABLE, USERNAME_VARIABLE, Broker
from blackboard.errors import BlackboardError

CA_VARIABLE = "BLACKBOARD_MQTT_CA_FILE"
CERT_VARIABLE = "BLACKBOARD_MQTT_CERT_FILE"
KEY_VARIABLE = "BLACKBOARD_MQTT_KEY_FILE"


@dataclass(frozen=True, kw_only=True)
class Access:
    broker: Broker
    username: str | None = field(repr=False)
    password: bytes | None = field(repr=False)
    tls: ssl.SSLContext | None


def read_access(broker: Broker, environ: Mapping[str, str], say: Callable[[str], None]) -> Access:
    username, password = environ.get(USERNAME_VARIABLE, ""), environ.get(PASSWORD_VARIABLE, "")
    if not username.isprintable() or (password and not username):
        raise BlackboardError(
            f"{USERNAME_VARIABLE} is not a user's name", hint=f"set it beside {PASSWORD_VARIABLE}"
        )
    if password and not broker.uses_tls:
        say(f"the password goes to {broker.origin} unencrypted; mqtts:// would hide it")
    return Access(
        broker=broker,
        username=username or None,
        password=os.fsencode(password) or None,
        tls=_verifying_context(environ) if broker.uses_tls else None,
    )


def _verifying_context(environ: Mapping[str, str]) -> ssl.SSLContext:
    culprit = CA_VARIABLE
    try:
        context = ssl.create_default_context(cafile=environ.get(CA_VARIABLE) or None)
        if certificate := environ.get(CERT_VARIABLE):
            culprit = f"{CERT_VARIABLE} and {KEY_VARIABLE}"
            # Without a password, OpenSSL would ask the terminal for one.
            context.load_cert_chain(certificate, environ.get(KEY_VARIABLE) or None, password="")
    except OSError as error:
        raise BlackboardError(
            f"cannot load {culprit} ({error.strerror})", hint="name unencrypted PEM files"
        ) from error
    return context
