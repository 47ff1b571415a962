"""Splits a shell's command line into commands and words, without running anything."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

_SUBSTITUTION = r"[$<]\((?>(?:[^()]|\([^()]*\))*)\)|`[^`]*`"
_WORD = rf"""(?>(?:{_SUBSTITUTION}|[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?>(?:[^"\\]|\\.)*)")+)"""
_TOKEN = re.compile(
    rf"(?P<comment>#[^\n]*|\\\n)|(?P<word>(?!\d++[<>]){_WORD})"
    rf"|(?P<redirection>\d*+[<>]++&?)\s*+(?P<target>{_WORD})|(?P<separator>[;&|()\n]+)"
)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}


class Word(NamedTuple):
    text: str  # quotes and all
    start: int
    end: int


class Command(NamedTuple):
    words: list[Word]
    outputs: list[str]  # the files that it is redirected to
    then: str  # the separator between it and the next command


def commands(line: str) -> list[Command]:
    """A keyword such as `if` is a command of its own."""
    found: list[Command] = []
    words: list[Word] = []
    outputs: list[str] = []
    for token in _TOKEN.finditer(f"{line}\n" if "\0" not in line else ""):
        if token["word"] in _KEYWORDS and not words:
            found.append(Command([Word(token[0], *token.span())], [], ";"))
        elif token["word"]:
            words.append(Word(token[0], *token.span()))
        elif token["redirection"]:
            target = value_of(token["target"])
            if token["redirection"].endswith(">") and not target.startswith("/dev/"):
                outputs.append(target)
        elif token["separator"] and words:
            found.append(Command(words, outputs, token[0].strip("()").replace("\n", ";")))
            words, outputs = [], []
        elif token["separator"] and found and not found[-1].then:  # after a bracket
            found[-1] = found[-1]._replace(then=token[0].strip("()"))
    return [*found[:-1], *(last._replace(then="") for last in found[-1:])]


def value_of(word: str, variables: Mapping[str, str] | None = None) -> str:
    """Without `variables`, those that it uses stay as they are written."""
    try:
        text = "".join(shlex.split(word))
    except ValueError:
        return word
    if word.startswith("'") or variables is None:
        return text
    return _VARIABLE.sub(lambda use: variables.get(use[1] or use[2]) or use[3] or "", text)
