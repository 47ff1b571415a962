"""Masking for text that leaves the machine: also the secrets that are written out in files."""

import re
from collections.abc import Iterable, Iterator, Mapping

from mouse.project.secrets import MASK, Masker, is_secret_name

_SHORTEST = 8
_NAME = re.compile(r"""(?<![\w-])[A-Za-z_-][\w-]{0,80}+(?=[\s"'\]:=(])""")
_TYPE = r"(?::[ ]?[\w&'\[\]| .]{1,30}?|[ ]string)"
_IS = rf"""(?:["'\]]{{0,2}}\s{{0,20}}(?::=|=>|={{1,3}}|:)|{_TYPE}[ ]?=|["'],|\()"""
# Atomic groups, since before Python 3.11.5 a possessive repeat of a group can match wrongly.
_QUOTED = re.compile(
    rf"""{_IS}[\s(]{{0,40}}[bru]?(?P<quote>"{{3}}|'{{3}}|["'`])"""
    r"(?P<value>(?>(?:\\.|(?!(?P=quote))[^\\\n]){1,4000}))(?P=quote)"
)
_BARE = re.compile(r""" {0,20}[=:] {0,20}(?P<value>[^\s"'`(\[{,;&)]{1,4000}+)(?![(\[])""")
_SHAPED = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:((?>(?:(?!-----).){1,8000})))"
    r"|://[^/:\s]{0,200}:([^/\s]{1,200})@"
    r"|\b(?:Bearer|Basic) ((?=[a-z]*[A-Z0-9_-])[\w.~+/=-]{12,})"
    r"|(?<![\w-])((?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza)"
    r"(?=[\w-]{0,80}[A-Z0-9])[\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)"
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|-")
_SECRET_AT_ANY_LENGTH = re.compile(r"(?i)passw|passphrase|secret|pwd")
_LOOKS_LIKE_CODE = re.compile(r"[A-Za-z_.$@:=<>|*-]+")


class Redactor:
    """A value that one text gives away as a secret is masked in all, where it may stand alone."""

    def __init__(
        self, variables: Iterable[Mapping[str, str]], code: Iterable[str], data: Iterable[str]
    ) -> None:
        values = {text[a:b] for text in code for a, b in _spans(text, is_code=True)}
        values |= {text[a:b] for text in data for a, b in _spans(text, is_code=False)}
        literals = {f"SECRET_{number}": value for number, value in enumerate(values)}
        self._maskers = [Masker(each) for each in (*variables, literals)]

    def __call__(self, text: str, *, is_code: bool = True) -> str:
        """Line numbers stay as they were."""
        kept: list[str] = []
        done = 0
        for start, end in sorted(_spans(text, is_code=is_code)):
            if start >= done:
                kept += text[done:start], MASK
            kept.append("\n" * text.count("\n", max(start, done), end))
            done = max(done, end)
        text = "".join(kept) + text[done:]
        for mask in self._maskers:
            text = mask(text)
        return text


def _spans(text: str, *, is_code: bool) -> Iterator[tuple[int, int]]:
    yield from (shaped.span(shaped.lastindex or 0) for shaped in _SHAPED.finditer(text))
    for name in _NAME.finditer(text):
        if not is_secret_name(_WORD_BREAK.sub("_", name[0])):
            continue
        found = _QUOTED.match(text, name.end())
        if not found:
            found = _BARE.match(text, name.end())
            if not found or (is_code and _LOOKS_LIKE_CODE.fullmatch(found["value"])):
                continue
        if len(found["value"]) >= _SHORTEST or _SECRET_AT_ANY_LENGTH.search(name[0]):
            yield found.span("value")
