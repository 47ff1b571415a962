"""The warm path that Node's runners share, through Jest: never stale, and never in the way."""

import asyncio
import json
import os
import signal
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from mouse.daemon.client import Client
from mouse.model.jobs import Job, TimeLimits, job_for
from mouse.model.outcomes import Target
from mouse.runners.protocol import Listener
from tests.daemon.support import processes_of
from tests.harness import Project, eventually
from tests.node.sources import DiskSources
from tests.node.test_jest import jest_in
from tests.runners.environments import node_modules
from tests.runners.strict import run_strictly

SHOP = {
    "package.json": json.dumps({"scripts": {"test": "jest --config settings.json"}}),
    "settings.json": json.dumps({"transform": {}, "globals": {"WANTED": 2}}),
    "price/index.js": "module.exports = 2;",
    "price.test.js": """
        test("price", () => {
          require("fs").writeFileSync(process.env.PID_FILE, String(process.pid));
          expect(require("./price")).toBe(WANTED);
        });
    """,
}


class Warmed(DiskSources):
    def __init__(self, project: Project, files: dict[str, str]) -> None:
        super().__init__(project)
        self._pid_file = project.root.parent / "pid"
        project.environ["PID_FILE"] = str(self._pid_file)
        self.runner = jest_in(project, files)
        assert self.runner.warm
        self.warm = self.runner.warm

    @property
    def pid(self) -> int:
        return int(self._pid_file.read_text())

    @property
    def is_ready(self) -> bool:
        return self.warm.is_ready(self, exactly=True)

    def sneak(self, path: str, text: str) -> None:
        """A save that leaves the file's time as it was."""
        file = self.project.root / path
        stamp = file.stat().st_mtime_ns
        file.write_text(text)
        os.utime(file, ns=(stamp, stamp))

    async def failures(self, file: str = "price.test.js", job: Job | None = None) -> str:
        result = await self.warm.run(job or job_for([Target.named(file)]), self, Listener())
        assert result.outcomes, result
        return "\n".join(
            outcome.error_info.message for outcome in result.outcomes if outcome.error_info
        )

    def play(self, scenario: Callable[[], Awaitable[None]]) -> None:
        async def prepared() -> None:
            try:
                await self.warm.prepare(self)
                await scenario()
            finally:
                self.warm.close()

        run_strictly(prepared())


def test_every_kind_of_change_reaches_the_same_process(project: Project) -> None:
    shop = Warmed(project, SHOP)

    async def scenario() -> None:
        assert shop.is_ready
        assert not await shop.failures()
        pid = shop.pid
        shop.sneak("price/index.js", "module.exports = 3;")
        assert "Received: 3" in await shop.failures()

        # Read by a run, and undone before Mouse had compared it.
        shop.sneak("price/index.js", "module.exports = 2;")
        assert not await shop.failures()
        shop.sneak("price/index.js", "module.exports = 4;")
        shop.runner.forget(["price/index.js"])
        assert "Received: 4" in await shop.failures()

        project.write({"price.js": "module.exports = 5;"})  # it shadows the folder
        assert "Received: 5" in await shop.failures()
        (project.root / "price.js").rename(project.root / "cost.js")
        assert "Received: 4" in await shop.failures()
        (project.root / "price/index.js").unlink()
        assert "Cannot find module" in await shop.failures()
        project.write({"new.test.js": "test('new', () => { throw new Error('seen'); });"})
        assert await shop.failures("new.test.js") == "seen"
        assert shop.pid == pid

        project.write({"price.js": "module.exports = 2;"})
        assert not await shop.failures()
        project.replace("settings.json", "2", "6")
        assert not shop.is_ready
        assert "Expected: 6" in await shop.failures()
        assert shop.is_ready

    shop.play(scenario)


def test_global_set_up_runs_for_each_job_and_is_never_stale(project: Project) -> None:
    log = project.root.parent / "log"
    note = f"require('fs').appendFileSync({str(log)!r}, require('./word'))"
    files = {
        "settings.json": json.dumps({"transform": {}, "globalSetup": "./up.js"}),
        "up.js": f"module.exports = () => {note};",
        "word.js": "module.exports = 'a';",
    }
    shop = Warmed(project, SHOP | files)

    async def scenario() -> None:
        assert not log.exists()
        await shop.failures()
        await shop.failures()
        project.replace("word.js", "'a'", "'b'")
        await shop.failures()
        assert log.read_text() == "aab"

    shop.play(scenario)


def test_it_outlives_a_cancellation_but_not_a_hang_growth_or_a_leak(project: Project) -> None:
    files = {
        "gate.test.js": """
            afterAll(() => require("fs").writeFileSync("../torn-down", ""));
            test.each([...Array(600).keys()])("%i", () => new Promise((go) => setTimeout(go, 100)));
        """,
        "hang.test.js": "test('spins', () => { for (;;); });",
        "hoard.test.js": "test('hoards', () => { require('os').hoard = Buffer.alloc(6e8, 1); });",
        "leak.test.js": """
            const server = require("net").createServer().unref();
            test("serves", (done) => void server.listen(0, "127.0.0.1", done));
        """,
    }
    shop = Warmed(project, SHOP | files)

    async def scenario() -> None:
        await shop.failures()
        pid, started = shop.pid, asyncio.Event()
        listener = Listener(started=lambda _: started.set())
        run = asyncio.create_task(shop.warm.run(Job(files=("gate.test.js",)), shop, listener))
        await started.wait()
        run.cancel()
        await asyncio.wait([run])
        assert (project.root.parent / "torn-down").exists()
        assert (await shop.failures(), shop.pid) == ("", pid)

        hang = replace(job_for([Target.named("hang.test.js")]), hang_limits=TimeLimits(test_s=0.1))
        assert "hung" in await shop.failures(job=hang)
        assert not await shop.failures()
        assert shop.pid != pid
        assert shop.is_ready
        assert not await shop.failures("hoard.test.js")
        assert not shop.is_ready

        assert Path(f"/proc/{shop.pid}").exists()
        assert not await shop.failures("leak.test.js")
        eventually(lambda: not Path(f"/proc/{shop.pid}").exists())

    shop.play(scenario)


def test_a_process_that_cannot_start_leaves_a_note_until_it_can(project: Project) -> None:
    shop = Warmed(project, SHOP | {"settings.json": json.dumps({"preset": "absent"})})

    async def scenario() -> None:
        assert "likely runs start cold" in (shop.warm.note or "")
        assert "absent" in (shop.warm.note or "")
        assert shop.is_ready
        project.write(SHOP)
        assert not shop.is_ready
        await shop.warm.prepare(shop)
        assert shop.warm.note is None

    shop.play(scenario)


def test_a_save_fails_warm_and_the_process_dies_with_its_daemon(project: Project) -> None:
    pid_file = project.root.parent / "pid"
    project.environ["PID_FILE"] = str(pid_file)
    project.write(SHOP)
    (project.root / "node_modules").symlink_to(node_modules())
    project.warm_up()
    waiting, seq = processes_of(project), project.last_seq()

    project.replace("price/index.js", "2", "3")

    assert project.result("likely", after=seq)["failed"] == 1
    answer = Client(project.root).ask("status", json=True)
    assert answer
    daemon = json.loads(answer["text"])["daemon"]
    assert daemon["notes"] == []
    (warm,) = (p for p in waiting if b"jest-warm" in Path(f"/proc/{p}/cmdline").read_bytes())
    assert warm in processes_of(project)
    os.kill(daemon["pid"], signal.SIGKILL)
    eventually(lambda: not processes_of(project))
