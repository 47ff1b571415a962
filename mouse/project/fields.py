"""Kinds of value in settings and requests, taken as people write them."""

import ipaddress
import shlex
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, StringConstraints


def fold_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _fits_a_shell(command: str) -> str:
    if "\0" in command:
        raise ValueError("it should hold no NUL")
    shlex.split(command, comments=True)
    return command


AnyCase = BeforeValidator(fold_case)
Number = BeforeValidator(_refuse_boolean)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Word = Annotated[Text, AnyCase]
Command = Annotated[Text, AfterValidator(_fits_a_shell)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
