"""Makes a copy of a project on a worker ready to run, or says why it cannot be."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mouse.cluster.copy import Copy
from mouse.cluster.environment import differences, facts_of, variables_on_a_worker
from mouse.cluster.messages import ClusterError, Project
from mouse.cluster.store import Store
from mouse.model.errors import MouseError
from mouse.project.digests import digest_of
from mouse.project.interpreter import interpreter_if_any
from mouse.project.secrets import Masker
from mouse.project.subprocesses import capture_text
from mouse.runners.bytecode import forget_bytecode
from mouse.runners.databases import drop_databases
from mouse.runners.protocol import RunnerContext
from mouse.runners.registry import KINDS

_SETUP_TIMEOUT_S = 1800
_OUTPUT_CHARACTERS = 300


@contextmanager
def prepared(project: Project) -> Iterator[RunnerContext]:
    """Raises ClusterError, or OSError."""
    store = Store()
    with store.claimed(project.name) as folder:
        copy, entries = (
            Copy(folder, Path(project.root).name or "project"),
            store.entries(project.lists),
        )
        context = _context(project, copy)
        forget_bytecode(context, copy.update(store, entries))
        wanted = digest_of(repr((project.setup_command, sorted(project.facts.items()))).encode())
        if (
            (problem := _problem(project, context))
            and project.setup_command
            and copy.setup != wanted
        ):
            _set_up(project.setup_command, context)
            copy.note_setup(wanted, entries)
            forget_bytecode(context, copy.update(store, entries))  # it may have rewritten some
            problem = _problem(project, context := _context(project, copy))
        if problem:
            advice = "" if project.setup_command else "; `cluster_setup` can prepare it"
            raise ClusterError(context.mask(problem) + advice)
        try:
            yield context
        finally:
            drop_databases(copy.state, keeps_files=True)


def _context(project: Project, copy: Copy) -> RunnerContext:
    variables = variables_on_a_worker(project.variables, project.root, copy.root)
    scratch = copy.state / "suites" / digest_of(project.suite.name.encode())[:12]
    scratch.mkdir(parents=True, exist_ok=True)
    is_here = project.python and interpreter_if_any(copy.root, ".", project.python, variables)
    return RunnerContext(
        root=copy.root,
        suite=project.suite,
        state=copy.state,
        scratch=scratch,
        variables=variables,
        python=os.environ.get("MOUSE_PYTHON") or (project.python if is_here else None),
        mask=Masker(variables),
    )


def _problem(project: Project, context: RunnerContext) -> str:
    try:
        environment = KINDS[project.suite.runner].make(context).environment()
    except MouseError as error:
        return error.message
    return differences(project.facts, facts_of(environment, context.root))


def _set_up(command: str, context: RunnerContext) -> None:
    """Without the worker's own environment active, which an installer would change."""
    variables = {name: value for name, value in context.variables.items() if name != "VIRTUAL_ENV"}
    try:
        ended = capture_text(
            ["/bin/sh", "-c", command],
            cwd=context.root,
            variables=variables,
            timeout_s=_SETUP_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        raise ClusterError(f"`cluster_setup` took over {_SETUP_TIMEOUT_S // 60} minutes") from None
    if ended.returncode:
        said = " ".join(context.mask(ended.stdout + ended.stderr).split())[-_OUTPUT_CHARACTERS:]
        raise ClusterError(f"`cluster_setup` exited with {ended.returncode}: {said}")
