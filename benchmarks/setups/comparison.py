"""Takes one set-up through its steps, under Mouse and under its own command in a fresh copy."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from benchmarks.setups.model import Changes, Mode, Replace, Setup, Shell, Step, Variables
from blackboard.location import state_path

_PATIENCE_S = 170
_GIT = "git -c user.name=Test -c user.email=test@example.invalid"
_COMMIT = Shell(
    f"git init -q && printf '.venv\\nnode_modules\\n' >>.git/info/exclude && git add -A"
    f" && {_GIT} commit -qm start"
)

Kind = Literal["false pass", "false failure", "tree changed", "not named", "bad set-up"]


class Problem(NamedTuple):
    kind: Kind
    detail: str


def compare(
    setup: Setup, folder: Path, bytecode: Path, *, runs_own: bool = True
) -> Iterator[Problem]:
    """`bytecode` is shared by all set-ups, since compiling pytest would be most of each.

    Without `runs_own`, each step's `passes` is taken on trust.
    """
    root = folder / "project"
    shared = _make(setup, root, setup.steps[:1]).shared
    variables = _inherited() | {**shared, **setup.variables, "MOUSE_FULL_INTERVAL": "0"}
    variables["XDG_STATE_HOME"] = str(folder / "state")
    _share_bytecode(root, variables, bytecode)
    try:
        for number, step in enumerate(setup.steps):
            if number:
                _apply(step.changes, root)
            fresh = folder / f"fresh-{number}"
            own = _make(setup, fresh, setup.steps[: number + 1])
            expected = _tree(fresh, setup.writes)
            if runs_own:
                code, output = _run_own(setup, fresh, own, bytecode)
                if (code == 0) != step.passes:
                    yield Problem("bad set-up", f"step {number}: exit code {code}\n{output}")
                    return
            is_last = number == len(setup.steps) - 1
            yield from _check_verdicts(setup, number, root, variables, is_last=is_last)
            if changed := {
                path for path, _ in expected.items() ^ _tree(root, setup.writes).items()
            }:
                yield Problem("tree changed", f"step {number}: {sorted(changed)[:10]}")
    finally:
        _mouse(root, variables, "stop")


def _check_verdicts(
    setup: Setup, number: int, root: Path, variables: Mapping[str, str], *, is_last: bool
) -> Iterator[Problem]:
    step = setup.steps[number]
    for flags in ([], ["--full"]) if is_last or step.needs_full else ([],):
        answer = _mouse(root, variables, "wait", "--json", f"--timeout={_PATIENCE_S}", *flags)
        report: dict[str, Any] = json.loads(answer.stdout)
        where = f"step {number}, `{' '.join(['wait', *flags])}`"
        if is_last and not flags:
            named = " ".join(each["what"] for each in report["not_checked"])
            for part in (part for part in setup.not_checked if part not in named):
                yield Problem("not named", f"{where}: {part!r} is not in {report['not_checked']}")
        if step.needs_full and not flags:
            continue
        if answer.returncode not in ((0,) if step.passes else (1, 2)):
            said = [
                *(f"{each['test_id']}: {each['error_message']}" for each in report["failures"]),
                *(each["message"] for each in report["errors"]),
                *report["warnings"],
            ]
            detail = "\n".join([f"{where}: exit code {answer.returncode}", *said])
            yield Problem("false failure" if step.passes else "false pass", detail)


def _make(setup: Setup, root: Path, steps: Sequence[Step]) -> Variables:
    root.mkdir(parents=True)
    variables = setup.toolchain(root)
    for changes in (steps[0].changes, {"git": _COMMIT}, *(step.changes for step in steps[1:])):
        _apply(changes, root)
    return variables


def _apply(changes: Changes, root: Path) -> None:
    for name, change in changes.items():
        path = root / name
        match change:
            case Shell(command):
                subprocess.run(command, shell=True, cwd=root, check=True, capture_output=True)
            case Mode(bits):
                path.chmod(bits)
            case Replace(old, new):
                if old not in (text := path.read_text()):
                    raise ValueError(f"{name} does not contain {old!r}")
                path.write_text(text.replace(old, new, 1))
            case None if path.is_dir():
                shutil.rmtree(path)
            case None:
                path.unlink()
            case _ if name.endswith("/"):
                path.mkdir(parents=True)
            case _:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text := textwrap.dedent(change).lstrip("\n"))
                if text.startswith("#!"):
                    path.chmod(0o755)


def _run_own(setup: Setup, root: Path, own: Variables, bytecode: Path) -> tuple[int, str]:
    cache = {"PYTHONPYCACHEPREFIX": str(bytecode)}
    answer = subprocess.run(
        setup.command,
        shell=True,
        cwd=root,
        env=_inherited() | cache | {**own.shared, **own.activated, **setup.variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=_PATIENCE_S,
    )
    return answer.returncode, answer.stdout[-2000:]


def _mouse(
    root: Path, variables: Mapping[str, str], *arguments: str
) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", "-m", "mouse", "-C", str(root), *arguments]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def _share_bytecode(root: Path, variables: Mapping[str, str], bytecode: Path) -> None:
    state = Path(variables["XDG_STATE_HOME"], "mouse", state_path(root).name)
    state.mkdir(mode=0o700, parents=True)
    bytecode.mkdir(parents=True, exist_ok=True)
    (state / "bytecode").symlink_to(bytecode)


def _inherited() -> dict[str, str]:
    own = ("MOUSE_", "PYTEST_", "PYTHON", "HYPOTHESIS_", "VIRTUAL_ENV")
    return {n: value for n, value in os.environ.items() if not n.startswith(own) and n != "CI"}


def _tree(root: Path, left_out: Sequence[str]) -> dict[str, bytes | None]:
    found: dict[str, bytes | None] = {}
    for folder, folders, names in os.walk(root):
        paths = {name: os.path.relpath(f"{folder}/{name}", root) for name in (*folders, *names)}
        kept = {
            name: path
            for name, path in paths.items()
            if name not in (".git", "node_modules") and path not in left_out
        }
        folders[:] = (name for name in folders if name in kept)
        for path in kept.values():
            found[path] = (root / path).read_bytes() if (root / path).is_file() else None
    return found
