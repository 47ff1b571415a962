"""Playwright Test: its projects, its broken files, and a real browser on a served page."""

import asyncio
import json
import shutil
import socket
import zipfile
from pathlib import Path

import pytest

from mouse.model.jobs import Job, TimeLimits, job_for
from mouse.runners.node.playwright import PLAYWRIGHT
from mouse.runners.protocol import Listener
from tests.harness import Project, eventually, need
from tests.node.plain import by_name, errors, install, run, runner_for, stop_once_started, tallies
from tests.runners.strict import run_strictly

_HEAD = 'import { expect, test } from "@playwright/test";'
ZOO = {
    "playwright.config.ts": """
        export default {
          testDir: "e2e", retries: 1, maxFailures: 1, workers: 1, reporter: "html",
          projects: [
            { name: "setup", testMatch: "*.setup.ts" },
            { name: "one", dependencies: ["setup"] },
            { name: "two", dependencies: ["setup"], grep: /twice/ },
          ],
        };
    """,
    "e2e/login.setup.ts": f"{_HEAD} test('logs in', () => {{}});",
    "e2e/other.spec.ts": "throw new Error('the script leaves this out');",
    "e2e/helper.ts": "export const = ;",
    "e2e/shop-broken.spec.ts": f"import './helper'; {_HEAD} test('lost', () => {{}});",
    "e2e/shop [id].spec.ts": f"""
        {_HEAD}
        test("runs twice", () => {{}});
        test.fixme("is put off", () => {{}});
        test("is retried", () => expect(test.info().retry).toBe(1));
        test("has no snapshot", () => {{
          expect("text").toMatchSnapshot();
        }});
    """,
}
SERVED = {
    "server.cjs": """
        require("http").createServer((_, response) => {
          response.setHeader("content-type", "text/html");
          response.end("<button onclick='this.textContent++'>0</button>");
        }).listen(process.env.PORT, "127.0.0.1");
    """,
    "playwright.config.js": """
        const quiet = "gpu quic background-networking component-update sync".split(" ");
        module.exports = {
          webServer: { command: "node server.cjs", url: `http://127.0.0.1:${process.env.PORT}` },
          use: {
            baseURL: `http://127.0.0.1:${process.env.PORT}`,
            screenshot: "only-on-failure",
            trace: "retain-on-failure",
            launchOptions: {
              executablePath: process.env.CHROMIUM,
              args: quiet.map((what) => `--disable-${what}`),
            },
          },
        };
    """,
}


def serve(project: Project) -> int:
    install(project, "playwright test", "@playwright/test")
    project.write(SERVED)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port: int = free.getsockname()[1]
    project.environ["PORT"] = str(port)
    return port


def is_served(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.thorough
def test_projects_are_counted_past_a_broken_file_and_can_be_narrowed(project: Project) -> None:
    install(project, "playwright test shop -u --project one two", "@playwright/test", type="module")
    project.write(ZOO)
    before, runner = project.tree(), runner_for(PLAYWRIGHT, project)

    result = run(runner, Job())

    assert tallies(result) == (4, 2, 1)
    assert errors(result) == {
        "e2e/shop-broken.spec.ts": ("collect", None),
        "has no snapshot": ("call", 6),
    }
    tests = by_name(result)
    assert tests["is retried"].hidden_error_info
    assert all(result.observations.usage[each.file].spawns for each in result.outcomes)
    twice = tests["runs twice"].target
    assert twice.test_id == "e2e/shop [id].spec.ts › runs twice [two]"
    assert [each.target for each in run(runner, job_for([twice])).outcomes] == [twice]
    assert project.tree() == before


def test_a_browser_run_keeps_its_artifacts_and_stops_its_server(
    project: Project, tmp_path: Path
) -> None:
    chromium = shutil.which("chromium")
    need(chromium, "chromium")
    project.environ["CHROMIUM"] = str(chromium)
    port = serve(project)
    test = """
        test("counts", async ({ page }) => {
          await page.goto("/");
          await page.getByRole("button").click();
          await test.info().attach("../cart", { body: "[1]", contentType: "application/json" });
          expect(await page.textContent("button")).toBe("2");
        });
    """
    project.write({"page.spec.ts": _HEAD + test})
    before, folder = project.tree(), tmp_path / "artifacts"

    [outcome] = run(runner_for(PLAYWRIGHT, project), Job(artifacts=folder)).outcomes

    assert outcome.error_info
    assert (outcome.error_info.line, 'Received: "1"' in outcome.error_info.message) == (6, True)
    kept = {Path(path).suffix: Path(path) for path in outcome.artifacts}
    assert all(path.is_relative_to(folder) for path in kept.values())
    assert kept[".png"].read_bytes().startswith(b"\x89PNG")
    assert zipfile.is_zipfile(kept[".zip"])
    assert json.loads(kept[".json"].read_text()) == [1]
    assert not is_served(port)
    assert project.tree() == before


def test_a_missing_browser_is_an_environment_issue_with_its_command(project: Project) -> None:
    install(project, "playwright test", "@playwright/test")
    project.environ["PLAYWRIGHT_BROWSERS_PATH"] = str(project.root.parent / "no-browsers")
    tests = """
        import { firefox, test } from "@playwright/test";
        test("is given a page", ({ page }) => {});
        test("starts its own", async () => { await firefox.launch(); });
    """
    project.write({"page.spec.ts": tests})

    report = project.run("--all", "--retries=0")

    assert [each["classification"] for each in report["failures"]] == ["environment_issue"] * 2
    [issue] = report["environment_issues"]
    assert (report["status"], issue["suggestion"]) == ("fail", "Run `npx playwright install`.")
    assert report["suites"][0]["test_command"] == "npx playwright test"


@pytest.mark.thorough
def test_the_server_stops_even_if_playwright_must_be_killed(project: Project) -> None:
    port = serve(project)
    stuck = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)"
    project.write({"stuck.spec.ts": f"{_HEAD} test('is stuck', () => {stuck});"})
    runner = runner_for(PLAYWRIGHT, project)

    async def cancel_once_started() -> None:
        started = asyncio.Event()
        task = asyncio.create_task(
            runner.run(
                Job(stop_limits=TimeLimits(test_s=1)), Listener(started=lambda _: started.set())
            )
        )
        task.add_done_callback(lambda _: started.set())
        await started.wait()
        assert is_served(port)
        task.cancel()
        await asyncio.wait([task])

    run_strictly(cancel_once_started())

    eventually(lambda: not is_served(port))


def test_a_stopped_run_finishes_its_file_and_tears_down(project: Project) -> None:
    install(project, "playwright test", "@playwright/test")
    head = f'{_HEAD} import fs from "node:fs"; const mark = (name) => fs.writeFileSync(name, "");'
    waits = """
        test.afterEach(() => mark("cleaned"));
        test("waits", async () => {
          const { stopFile } = JSON.parse(fs.readFileSync(process.env.MOUSE_JOB));
          while (!fs.existsSync(stopFile)) await new Promise((go) => setTimeout(go, 10));
        });
    """
    settings = "{ workers: 1, timeout: 0, globalTeardown: './end.js' }"
    project.write(
        {
            "playwright.config.js": f"module.exports = {settings};",
            "end.js": "module.exports = () => require('fs').writeFileSync('ended', '');",
            "a.spec.ts": head + waits,
            "b.spec.ts": f"{head} test('is later', () => mark('started'));",
        }
    )

    stop_once_started(runner_for(PLAYWRIGHT, project))

    made = [(project.root / name).exists() for name in ("cleaned", "ended", "started")]
    assert made == [True, True, False]
