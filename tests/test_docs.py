"""The manual's links, and the commands that it names. tests/docs runs its examples."""

import re
import shlex
from pathlib import Path

import click
import pytest

from mouse.cli.examples import EXAMPLES
from mouse.cli.group import mouse
from tests.docs.pages import PAGES, SHELLS, name_of, tokens_of

_COMMAND = re.compile(r"(?:^|[\s(])mouse ((?:-C \S+ )?[a-z][^|&;<>#\n)]*)")


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_names(words: list[str]) -> None:
    """Its command and options exist. The values in a manual are often placeholders."""
    command: click.Command = mouse
    for word in words[2:] if words[0] == "-C" else words:
        if word.startswith("--") and word != "--":
            assert word.partition("=")[0] in {
                name for each in command.params for name in each.opts
            }, words
        elif isinstance(command, click.Group) and word.islower():
            command = command.commands[word]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_and_command_of_a_page_exists(page: Path) -> None:
    for token in tokens_of(page):
        if (target := token.attrs.get("href") or token.attrs.get("src")) and "://" not in target:
            path, _, anchor = target.partition("#")
            file = page.parent / path if path else page
            assert file.exists() and (not anchor or anchor in anchors_of(file)), target
        elif token.type == "code_inline" or token.info in SHELLS:
            for command in _COMMAND.findall(token.content):
                check_names(command.split())


def test_every_example_in_the_help_is_taken() -> None:
    for name, examples in EXAMPLES.items():
        for words in map(shlex.split, examples):
            command, rest = mouse, words[2:] if words[0] == "-C" else words
            while isinstance(command, click.Group):
                command = command.commands[rest.pop(0)]
            assert command.make_context(name, rest).args == []
    assert "For example:\n    mouse watch\n" in mouse.get_help(click.Context(mouse))
