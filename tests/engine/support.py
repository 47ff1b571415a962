"""Drives the engine in this process, as `mouse run` does."""

import asyncio
from collections.abc import Callable
from contextlib import closing

from mouse.cli.progress import Progress
from mouse.engine import oneshot
from mouse.engine.executor.local import LocalExecutor
from mouse.engine.executor.protocol import Executor
from mouse.engine.planning.plan import RunOptions
from mouse.engine.session import Session
from mouse.engine.workspace.workspace import Workspace
from mouse.model.report import Report
from tests.harness import Project


def run_all(
    project: Project, executor: Callable[[Workspace], Executor] = LocalExecutor, **options: object
) -> Report:
    with closing(Workspace(project.root, project.environ)) as workspace:
        requested = oneshot.request(workspace, RunOptions(everything=True, **options))
        return asyncio.run(
            oneshot.run(Session(workspace, executor(workspace), Progress()), requested)
        )
