"""What git has of the changed files, for failures that are older than Mouse's own history."""

from contextlib import suppress
from typing import NamedTuple

from mouse.model.errors import MouseError
from mouse.project import git
from mouse.project.tree import Tree

MOST_FILES = 30


class GitBaseline(NamedTuple):
    uncommitted: list[str]
    contents: dict[str, bytes | None]  # of the first of those; None for one that git lacks


def read_baseline(tree: Tree, since: str | None) -> GitBaseline:
    """Against HEAD, or its merge base with `since`. It runs git, so call it in a thread."""
    root = tree.root
    try:
        changes = git.changes_since(root, since) if since else git.uncommitted_changes(root)
    except MouseError as error:
        if error.code == "timeout":
            raise
        return GitBaseline([], {})  # not in git
    baseline = GitBaseline(tree.changes_among(changes), {})
    with suppress(MouseError):
        for path in baseline.uncommitted[:MOST_FILES]:
            baseline.contents[path] = git.content_at(root, path, since)
    return baseline
