"""Enqueueing, beside another process that shares the store."""

import asyncio
from contextlib import closing

from mouse.engine.planning import pending
from mouse.engine.workspace.workspace import Workspace
from tests.daemon.support import SHOP
from tests.engine.support import run_all


def test_what_another_process_stores_meanwhile_is_kept(project, monkeypatch):
    project.write(SHOP)
    prepare = pending.prepare_to_enqueue

    async def prepare_slowly(*given, **named):
        monkeypatch.setattr(pending, "prepare_to_enqueue", prepare)
        await prepare(*given, **named)
        assert (await asyncio.to_thread(run_all, project)).status == "pass"

    with closing(Workspace(project.root, project.environ)) as workspace:
        asyncio.run(workspace.load())
        monkeypatch.setattr(pending, "prepare_to_enqueue", prepare_slowly)
        asyncio.run(pending.enqueue_changes(workspace))

    status = project.status()
    assert (status["status"], status["verified"]) == ("pass", "full")
