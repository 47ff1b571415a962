"""Masking the values of secret variables in what tests print."""

import html
import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

MASK = "***"

_SHORTEST_SECRET = 8
# A pytest diff keeps nine characters after a difference. Fewer would catch words like "password".
_SHORTEST_PIECE = 9
_ANCHOR = (_SHORTEST_PIECE + 1) // 2
_SHORTEST_BESIDE_ELLIPSIS = 4

_SECRET_NAME = re.compile(
    r"(SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE|SECRET)KEY)S?(?![A-Z])"
    r"|(?<![A-Z])(KEYS?|PASS|AUTH|AUTHORIZATION)(?![A-Z])|_PWD$"
)
_NAMES_A_PLACE = re.compile(r"_(FILE|PATH|DIR|SOCK|HOST|MODEL|BACKEND)$|^GIT_CONFIG_KEY_")
# pytest's summary shortens a message in which the value was shortened already.
_BETWEEN_ELLIPSES = re.compile(r"\.\.\.(.{4,8}?)(?=\.\.\.)")
_URL_PASSWORD = re.compile(r"://[^/:\s]*:([^/\s]+)@")
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])([A-Z_][A-Z0-9_]*)=(?:'([^']*)'|"([^"$]*)"|([^\s;&|"'$`]+))"""
)
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no", "on", "off")


class Masker:
    """Replaces secrets in a text, also where they are escaped or cut into pieces."""

    def __init__(self, *sources: Mapping[str, str]) -> None:
        secrets = {secret for variables in sources for secret in _secrets_in(variables)}
        forms = {form for secret in secrets for form in _printed_forms(secret)}
        self._forms = forms
        self._pieces = {
            form[start : start + _SHORTEST_PIECE]
            for form in forms
            for start in range(len(form) - _SHORTEST_PIECE + 1)
        }
        # Every piece holds one of these, so str.find can skip the text that holds none.
        self._anchors = {
            form[start : start + _ANCHOR]
            for form in forms
            for start in range(0, len(form) - _ANCHOR + 1, _ANCHOR)
        }
        self._short = {form for form in forms if len(form) < _SHORTEST_PIECE}
        lengths = range(_SHORTEST_BESIDE_ELLIPSIS, _SHORTEST_PIECE)
        self._heads = {form[:length] for form in forms for length in lengths}
        self._tails = {form[-length:] for form in forms for length in lengths}

    def __call__(self, text: str) -> str:
        if not self._forms:
            return text
        kept: list[str] = []
        done = 0
        for start, end in sorted(self._spans(text)):
            if start > done or not kept:
                kept += text[done:start], MASK
            done = max(done, end)
        return "".join(kept) + text[done:]

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        for secret in self._short:
            yield from ((at, at + len(secret)) for at in _occurrences(secret, text))
        for anchor in self._anchors:
            for at in _occurrences(anchor, text):
                for start in range(max(0, at - _ANCHOR), at + 1):
                    if text[start : start + _SHORTEST_PIECE] in self._pieces:
                        yield start, start + _SHORTEST_PIECE
        if self._heads and "..." in text:
            for middle in _BETWEEN_ELLIPSES.finditer(text):
                if any(middle[1] in form for form in self._forms):
                    yield middle.span(1)
            for head in self._heads:
                yield from ((at, at + len(head)) for at in _occurrences(f"{head}...", text))
            for tail in self._tails:
                yield from ((at + 3, at + 3 + len(tail)) for at in _occurrences(f"...{tail}", text))


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name.upper())) and not _NAMES_A_PLACE.search(name.upper())


def holds_secret(name: str, value: str) -> bool:
    """However short it is, and so whether or not it can be masked."""
    is_own = is_secret_name(name) and not _is_place(value) and value.lower() not in _SWITCHES
    return is_own or bool(_URL_PASSWORD.search(value))


def written_in(command: str) -> dict[str, str]:
    """As variables: the command's own assignments, and the command for any URL in it."""
    assigned = {name: "".join(value) for name, *value in _ASSIGNMENT.findall(command)}
    return assigned | {"": re.sub(r"\$\{?\w+\}?", "", command)}


def _occurrences(needle: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(needle, at + 1)) >= 0:
        yield at


def _secrets_in(variables: Mapping[str, str]) -> set[str]:
    found: set[str] = set()
    for name, value in variables.items():
        for password in _URL_PASSWORD.findall(value):
            found |= {password, unquote(password)}
        if is_secret_name(name) and not _is_place(value):
            found |= {value, value.strip()}
    return {secret for secret in found if len(secret) >= _SHORTEST_SECRET}


def _is_place(value: str) -> bool:
    # A leading slash is not enough: base64 can start with one.
    return os.path.isabs(value) and os.path.exists(value)


def _printed_forms(secret: str) -> set[str]:
    raw = secret.encode(errors="surrogateescape")
    return {
        secret,
        repr(secret)[1:-1],
        repr(secret + '"')[1:-2],  # Inside a longer string, which makes repr escape its quotes.
        repr(raw)[2:-1],
        secret.encode("unicode_escape").decode(),  # pytest's ids
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        quote(raw),
        quote_plus(raw),
        quote(raw, safe=""),
        quote(raw, safe="!'()*"),  # encodeURIComponent
        html.escape(secret),
        html.escape(secret, quote=False),
        shlex.quote(f" {secret}")[2:-1],
    }
