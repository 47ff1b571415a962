"""What git knows to have changed. Nothing here writes to the repository."""

import os
import re
import subprocess
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path
from typing import Literal

from mouse.model.errors import MouseError
from mouse.project.subprocesses import capture

Change = Literal["added", "modified", "deleted"]

_COMMITS_SEARCHED = 50
_SUBMODULE = "160000"  # as a mode in the index
_TIMEOUT_S = 120


class GitTimeoutError(MouseError):
    """Unlike git's other failures, it does not mean that there is no repository."""


def is_repository(root: Path) -> bool:
    return _git(root, "rev-parse", "--is-inside-work-tree").returncode == 0


def shared_place(root: Path) -> str:
    """The same for the project in every worktree of its repository. Outside one, its own path."""
    try:
        common, prefix = _output(root, "rev-parse", "--git-common-dir", "--show-prefix").split(
            "\n", 1
        )
    except MouseError:
        return str(root)
    return f"{(root / common).resolve()}:{prefix}"


def uncommitted_changes(root: Path) -> dict[str, Change]:
    """Staged, unstaged and untracked changes. A rename is a deletion and an addition."""
    return _classify(root, _uncommitted(root))


def changes_since(root: Path, ref: str) -> dict[str, Change]:
    """Changes from the merge base of `ref` and HEAD to the work tree."""
    base = _merge_base(root, ref)
    options = "-r", "-z", "--name-status", "--no-renames", "--relative", "--ignore-submodules=none"
    # `git diff BASE` would do this in one step, but rewrites the index even without optional locks.
    fields = _output(root, "diff-tree", *options, base, "HEAD").split("\0")
    committed = {path: kind != "A" for kind, path in zip(fields[::2], fields[1::2], strict=False)}
    uncommitted = _uncommitted(root)
    changes = _classify(root, uncommitted | committed)
    for path in committed.keys() & uncommitted.keys():
        if changes.get(path) == "modified" and _is_as_at(root, path, base):
            del changes[path]
    return changes


def content_at(root: Path, path: str, ref: str | None) -> bytes | None:
    """The file at the merge base of `ref` and HEAD (at HEAD for None), if it was there."""
    content = _blob(root, path, "HEAD" if ref is None else _merge_base(root, ref))
    if content is None:
        _prefix(root)  # Being outside git is an error, where a missing file is not.
    return content


def changed_lines(root: Path, path: str, ref: str | None) -> list[int]:
    """Those that are new in the file since the merge base of `ref` and HEAD (HEAD for None)."""
    base = "HEAD" if ref is None else _merge_base(root, ref)
    options = "-U0", "--text", "--ignore-space-at-eol"
    patch = _output(root, "diff-index", *options, base, "--", f":(literal){path}")
    hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", patch, re.MULTILINE)
    return [int(first) + n for first, count in hunks for n in range(int(count or 1))]


def was_committed(root: Path, path: str) -> bool:
    """Whether HEAD has the file. False outside git."""
    try:
        return _blob(root, path, "HEAD") is not None
    except GitTimeoutError:
        raise
    except MouseError:
        return False


def tracked_but_ignored(root: Path) -> list[str]:
    """Files in the index that an ignore file matches. Empty outside git."""
    return _in_index(root, "--ignored", "--exclude-standard")


def tracked_within(root: Path, folders: Collection[str]) -> list[str]:
    """Files in the index that are below one of `folders`. Empty outside git."""
    names = [f":(literal){folder}" for folder in folders]
    return [path for path in _in_index(root, "--", *names) if path not in folders] if names else []


def _in_index(root: Path, *options: str) -> list[str]:
    for recursion in (["--recurse-submodules"], []):  # which not every git can combine with those
        try:
            return _output(root, "ls-files", "-z", "--cached", *recursion, *options).split("\0")[
                :-1
            ]
        except GitTimeoutError:
            raise
        except MouseError:
            continue
    return []


def ignored_among(root: Path, paths: Iterable[str]) -> set[str]:
    """By the ignore files alone, the user's global one too. Raises MouseError if git cannot tell.

    Git refuses a path behind a link, so it is asked about the real one. What lies outside the
    project counts as ignored.
    """
    top = os.path.realpath(root)
    real_folder = cache(lambda folder: os.path.relpath(os.path.realpath(root / folder), top))
    real = {
        path: os.path.normpath(f"{real_folder(folder)}/{name}") + "/" * path.endswith("/")
        for path in paths
        for folder, name in [os.path.split(path.removesuffix("/"))]
    }
    inside = {each for each in real.values() if not each.startswith("../")}
    links = {each for each in inside if each.endswith("/") and (root / each).is_symlink()}
    given = os.fsencode("".join(f"./{path}\0" for path in inside - links))
    arguments = "check-ignore", "-z", "--no-index", "--stdin"
    answer = _output(root, *arguments, given=given, exit_codes=(0, 1))
    seen = inside - {path.removeprefix("./") for path in answer.split("\0")}
    return {path for path in real if real[path] not in seen}


def past_paths(root: Path, name: str) -> list[str]:
    """Files of this name, or in a folder of it, that the latest commits had. Empty outside git."""
    if not name.isidentifier():
        return []
    names = f":(glob)**/{name}.*", f":(glob)**/{name}/**"
    try:
        commits = _output(root, "rev-list", f"--max-count={_COMMITS_SEARCHED}", "HEAD").split()
        options = "--no-walk", "--format=", "--name-only", "--no-renames", "--relative", "-z"
        touched = _output(root, "log", *options, *commits, "--", *names)
        kept = _output(root, "ls-tree", "-r", "--name-only", "-z", "HEAD")
    except MouseError:  # a timeout too: these paths only improve a hint
        return []
    return [path for path in f"{touched}\0{kept}".split("\0") if name in path]


def _uncommitted(root: Path) -> dict[str, bool]:
    """Each changed path, and whether HEAD has it."""
    prefix = _prefix(root)
    options = "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty"
    status = _output(root, "status", *options, "--", ".")
    existed: dict[str, bool] = {}
    for entry in filter(None, status.split("\0")):
        path = entry[3:].removeprefix(prefix).rstrip("/") or "."
        existed[path] = existed.get(path, False) or not set(entry[:2]) & {"A", "?"}
    return _hidden_changes(root) | existed


def _hidden_changes(root: Path) -> dict[str, bool]:
    """Inside submodules, and to files that are marked assume-unchanged or skip-worktree."""
    existed: dict[str, bool] = {}
    marked: dict[str, str] = {}
    for entry in _output(root, "ls-files", "-z", "--stage", "-v").split("\0")[:-1]:
        if entry.startswith("H 100"):
            continue
        fields, _, path = entry.partition("\t")
        tag, mode, blob, _ = fields.split()
        if mode == _SUBMODULE:
            if os.path.exists(root / path / ".git"):
                inner = _uncommitted(root / path)
                existed |= {f"{path}/{file}": was_there for file, was_there in inner.items()}
        elif (tag.islower() or tag == "S") and not os.path.islink(root / path):
            if os.path.isfile(root / path):
                marked[path] = blob
            elif tag == "h":  # with skip-worktree, a sparse checkout has left it out
                existed[path] = True
    if marked:
        given = os.fsencode("".join(f"{root / path}\n" for path in marked))
        blobs = _git(root, "hash-object", "--stdin-paths", given=given).stdout.decode().split()
        same = {path for path, blob in zip(marked, blobs, strict=False) if marked[path] == blob}
        existed |= dict.fromkeys(marked.keys() - same, True)
    return existed


def _classify(root: Path, existed: dict[str, bool]) -> dict[str, Change]:
    changes: dict[str, Change] = {}
    for path, was_there in existed.items():
        if os.path.lexists(root / path):
            changes[path] = "modified" if was_there else "added"
        elif was_there:
            changes[path] = "deleted"
    return changes


def _is_as_at(root: Path, path: str, commit: str) -> bool:
    try:
        return (root / path).read_bytes() == _blob(root, path, commit)
    except OSError:
        return False


def _blob(root: Path, path: str, commit: str) -> bytes | None:
    answer = _git(root, "cat-file", "blob", f"{commit}:./{path}")
    return None if answer.returncode else answer.stdout


def _merge_base(root: Path, ref: str) -> str:
    if not ref.startswith("-") and "\0" not in ref:
        answer = _git(root, "merge-base", "--end-of-options", ref, "HEAD")
        if answer.returncode == 0:
            return answer.stdout.decode().strip()
        if answer.returncode == 1:
            raise MouseError(
                f"{ref!r} and HEAD have no commit in common",
                hint="name another commit, or fetch more history if this clone is shallow",
            )
    _prefix(root)
    raise MouseError(f"git knows no commit {ref!r}", hint="name a branch, a tag or a commit")


def _prefix(root: Path) -> str:
    """The project's place in the repository, with a trailing slash unless it is the top."""
    return _output(root, "rev-parse", "--show-prefix").removesuffix("\n")


def _output(
    root: Path, *arguments: str, given: bytes = b"", exit_codes: Collection[int] = (0,)
) -> str:
    answer = _git(root, *arguments, given=given)
    if answer.returncode not in exit_codes:
        reason = os.fsdecode(answer.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        raise MouseError(
            f"git cannot tell what changed in {root}: {reason}",
            hint="name the changed files, or use `mouse run --all`",
        )
    return os.fsdecode(answer.stdout)


def _git(root: Path, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return capture(
            ["git", "-C", root, *arguments],
            variables=os.environ | {"GIT_OPTIONAL_LOCKS": "0"},
            timeout_s=_TIMEOUT_S,
            given=given,
        )
    except subprocess.TimeoutExpired:
        raise GitTimeoutError(
            f"`git {arguments[0]}` did not answer within {_TIMEOUT_S:g} s in {root}",
            hint="run `git status` there, and fix what it waits for, such as a hook or a mount",
            code="timeout",
        ) from None
    except OSError as error:
        raise MouseError(
            f"cannot run git: {error.strerror}",
            hint="install git, or name the changed files",
            code="command_not_found",
        ) from None
