"""The manual's commands, output and links."""

import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt
from markdown_it.token import Token

from mouse.cli.examples import EXAMPLES
from mouse.cli.group import mouse
from tests.agents.support import shell
from tests.harness import Project, eventually

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.md")])
_COMMAND = re.compile(r"(?:^|[\s(])mouse ((?:-C \S+ )?[a-z][^|&;<>#\n)]*)")


def tokens_of(page: Path) -> Iterator[Token]:
    for token in MarkdownIt().enable("table").parse(page.read_text("utf-8")):
        yield from (token, *(token.children or ()))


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_command_of_a_page_exists(page: Path) -> None:
    for token in tokens_of(page):
        if (target := token.attrs.get("href") or token.attrs.get("src")) and "://" not in target:
            path, _, anchor = target.partition("#")
            file = page.parent / path if path else page
            assert file.exists() and (not anchor or anchor in anchors_of(file)), target
        elif token.type == "code_inline" or token.info in ("sh", "console"):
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


def test_getting_started_prints_what_it_shows(project: Project) -> None:
    shutil.copytree(ROOT / "examples/cart", project.root, dirs_exist_ok=True)
    blocks = [t.content for t in tokens_of(ROOT / "docs/getting-started.md") if t.info == "console"]
    steps = [step.splitlines() for step in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]]
    assert len(steps) > 5

    for command, *shown in steps:
        printed = shell(project, command).stdout.splitlines()

        assert [line for line in shown if line not in printed] == [], (command, printed)
        eventually(lambda: project.activity() in ("idle", None))  # as it is while one reads on
