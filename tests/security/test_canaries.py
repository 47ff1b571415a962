"""Secrets go in by every door, and every byte that Mouse keeps or sends is searched for them."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.broker import Mosquitto
from blackboard.location import state_dir
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import Target
from mouse.present.formats import FORMATS
from mouse.project.secrets import Masker
from mouse.runners.artifacts import mask_artifacts
from mouse.runners.node.playwright import PLAYWRIGHT
from mouse.runners.protocol import Listener as RunListener
from mouse.runners.secret_keys import askable_job, masked_key
from tests.daemon.support import processes_of
from tests.harness import Project, counts, eventually
from tests.mqtt.clients import Listener
from tests.node import plain
from tests.security.support import command_lines, contents, leaks, network_sockets

# Each secret is made of these, so that a piece gives it away however its other signs are escaped.
CANARY = "Qz[0-9]"
SHELL = {
    "API_TOKEN": "Qz1Qz1Qz1Qz1-" * 30,
    "ODD_SECRET": "Qz2 &Qz2/\u00e9Qz2<'Qz2+\"Qz2\\!",
    "DATABASE_URL": "postgres://ada:Qz3%40Qz3%2FQz3@db/shop",
    "BLACKBOARD_MQTT_PASSWORD": "Qz4Qz4Qz4Qz4",
    "MOUSE_LLM_API_KEY": "Qz5Qz5Qz5Qz5",
}
LEAKY = """
    import html, json, os, pytest, shlex
    from urllib.parse import quote, quote_plus, unquote
    import shop

    NAMES = "API_TOKEN ODD_SECRET DATABASE_URL FILE_TOKEN SUITE_TOKEN".split()
    TOKEN, ODD, URL, *_ = ALL = [os.environ[name] for name in NAMES]

    def test_mouses_own_are_not_inherited():
        assert not {"BLACKBOARD_MQTT_PASSWORD", "MOUSE_LLM_API_KEY"} & os.environ.keys()

    @pytest.mark.parametrize("secret", ALL[:2], ids=lambda secret: secret[:40])
    def test_named(secret):
        assert shop.is_open() or secret != ODD

    def test_told():
        print("-" * 32_500, TOKEN, "-" * 40_000)  # cut where the output is shortened
        for show in (str, repr, json.dumps, quote, quote_plus, html.escape, shlex.quote):
            print(*map(show, ALL), unquote(URL))
        print(open("mouse.toml").read())
        assert shop.is_open() or dict(zip(NAMES, ALL)) == {"API_TOKEN": TOKEN[:-1]}
    """
SETTINGS = """
    retries = 1
    bridges = {bridges}

    [[suite]]
    name = "shop"
    command = "python -m pytest -o cache_dir_note=Qz7Qz7Qz7Qz7"
    env = {{ SUITE_TOKEN = "Qz7Qz7Qz7Qz7" }}

    [[suite]]
    name = "script"
    command = '''OWN_TOKEN=Qz8Qz8Qz8Qz8 sh -c 'echo "1..1\\nnot ok 1 - $OWN_TOKEN $API_TOKEN"' '''

    [[suite]]
    name = "built"
    command = "true"
    build_command = 'echo "a.c:1:2: error: $FILE_TOKEN pg://ada:Qz9Qz9Qz9Qz9@db"; exit 1'
    """


def test_no_secret_is_kept_or_sent(project: Project, broker: Mosquitto, tmp_path: Path) -> None:
    lines = tmp_path / "events.jsonl"
    project.environ |= SHELL
    project.write(
        {
            "mouse.toml": SETTINGS.format(bridges=json.dumps([f"{broker.url}/shop", str(lines)])),
            ".env.test": "FILE_TOKEN=Qz6Qz6Qz6Qz6",
            "shop.py": "def is_open():\n    return False",
            "test_leaky.py": LEAKY,
        }
    )
    with Listener(broker, tmp_path / "heard") as listener:
        report = project.wait()
        assert [(suite["name"], counts(suite)) for suite in report["suites"]] == [
            ("shop", (2, 2, 0)),
            ("script", (0, 1, 0)),
            ("built", (0, 0, 0)),
        ]
        [named] = (f for f in report["failures"] if f["test_name"] == "test_named[***]")
        assert [retry["result"] for retry in named["retry_results"]] == ["fail"]
        eventually(
            lambda: listener.heard("shop/TEST_RESULT") and "TEST_RESULT" in lines.read_text()
        )
        places = {"the broker": listener.said.encode(), "the bridged file": lines.read_bytes()}
    questions = [("report", "latest", "--format", name) for name in FORMATS]
    questions += [("status", "--json"), ("history", "test_named", "--json"), ("doctor",)]
    for question in questions:
        answer = project.mouse(*question)
        assert answer.out
        places[" ".join(question)] = (answer.out + answer.err).encode()
    assert network_sockets([broker.process.pid])  # so a port would be seen
    assert not leaks(places | command_lines(project) | contents(state_dir(project.root)), CANARY)

    project.replace("shop.py", "False", "True")
    assert counts(project.wait()["suites"][0]) == (4, 0, 0)


TITLED = """
    import { expect, test } from "vitest";
    import { isOpen } from "./shop.js";

    const { ONE_TOKEN, OTHER_TOKEN } = process.env;
    for (const token of [ONE_TOKEN, OTHER_TOKEN]) {
      test(`takes ${token}`, () => expect(isOpen || token).not.toBe(ONE_TOKEN));
    }
    """


def titled(project: Project) -> None:
    project.environ |= {"ONE_TOKEN": "Qz1Qz1Qz1Qz1", "OTHER_TOKEN": "Qz2Qz2Qz2Qz2"}
    project.write({"shop.js": "export const isOpen = false;", "mouse.toml": "retries = 1"})


def assert_one_fails_and_is_retried(report: dict) -> None:
    assert (counts(report), report["errors"]) == ((1, 1, 0), [])
    [failure] = report["failures"]
    assert (failure["test_name"], failure["classification"]) == ("takes ***", "real_failure")
    assert [retry["result"] for retry in failure["retry_results"]] == ["fail"]
    assert "***" not in failure["rerun_command"]


def test_masked_keys_differ_and_are_asked_for_by_file() -> None:
    mask = Masker({"ONE_TOKEN": "Qz1Qz1Qz1Qz1", "OTHER_TOKEN": "Qz2Qz2Qz2Qz2"})
    one, other, bold = (
        masked_key(f"a.js::takes {word}#0", mask) for word in ("Qz1" * 4, "Qz2" * 4, "***b***")
    )
    assert one != other and "Qz" not in one + other
    job = askable_job(job_for([Target("takes", key) for key in (one, other, bold)]))
    assert [test.key for test in job.tests] == ["a.js", "a.js::takes ***b***#0"]


@pytest.mark.thorough
def test_titles_that_differ_only_in_a_secret_stay_apart(project: Project) -> None:
    titled(project)
    plain.install(project, "node --test", type="module")
    source = TITLED.replace('{ expect, test } from "vitest"', 'test from "node:test"')
    source = source.replace("expect(isOpen || token).not.toBe(", "notEqual(isOpen || token, ")
    project.write({"shop.test.js": f'import {{ notEqual }} from "node:assert";{source}'})
    assert_one_fails_and_is_retried(project.run("--all"))
    project.replace("shop.js", "false", "true")
    assert counts(project.run("--only-failed")) == (2, 0, 0)
    assert project.status()["failures"] == []

    dying = "test(`dies ${process.env.ONE_TOKEN}`, () => process.exit(3)); test('after', () => {});"
    project.write({"dying.test.js": f'import test from "node:test"; {dying}'})
    assert counts(project.run("--all", "--retries=0")) == (3, 1, 0)
    assert not leaks(contents(state_dir(project.root)), CANARY)


@pytest.mark.thorough
def test_a_warm_vitest_keeps_no_secret_and_opens_no_port(project: Project) -> None:
    titled(project)
    plain.install(project, "vitest --api", "vitest")
    config = "export default { server: { hmr: { port: 0 } }, test: { api: true } };"
    project.write({"shop.test.js": TITLED, "vitest.config.mjs": config})
    project.warm_up()
    assert_one_fails_and_is_retried(project.status())
    assert any(b"vitest-warm" in line for line in command_lines(project).values())
    assert network_sockets(processes_of(project)) == []
    seq = project.last_seq()
    project.replace("shop.js", "false", "true")
    assert project.result("likely", after=seq)["passed"] == 2
    assert counts(project.wait()) == (2, 0, 0)
    eventually(lambda: project.activity() == "idle")
    assert not leaks(command_lines(project) | contents(state_dir(project.root)), CANARY)


def test_only_artifacts_that_are_plain_text_are_rewritten(tmp_path: Path) -> None:
    kept, elsewhere = tmp_path / "kept", tmp_path / "elsewhere"
    kept.mkdir()
    elsewhere.write_bytes(b"Qz1Qz1Qz1Qz1")
    (kept / "link").symlink_to(elsewhere)
    (kept / "page.md").write_bytes(b"Qz1Qz1Qz1Qz1\r\n")
    (kept / "shot.png").write_bytes(b"\x89PNG")
    mask_artifacts(kept, Masker({"TOKEN": "Qz1Qz1Qz1Qz1"}))
    found = [file.read_bytes() for file in sorted(kept.iterdir())]
    assert found == [b"Qz1Qz1Qz1Qz1", b"***\r\n", b"\x89PNG"]


@pytest.mark.thorough
def test_a_cancelled_playwright_run_leaves_masked_artifacts(project: Project) -> None:
    plain.install(project, "playwright test", "@playwright/test")
    source = """
        const { test } = require("@playwright/test");
        const { writeFileSync } = require("node:fs");
        test("writes", async ({}, info) => {
          writeFileSync(info.outputPath("page.md"), "token: Qz1Qz1Qz1Qz1\\r\\n");
          writeFileSync(info.outputPath("shot.png"), Buffer.from([0x89]));
          await new Promise((resolve) => setTimeout(resolve, 600_000));
        });
        """
    project.write({"page.spec.js": source})
    context = plain.runner_for(PLAYWRIGHT, project).context
    runner = PLAYWRIGHT.make(replace(context, mask=Masker({"TOKEN": "Qz1Qz1Qz1Qz1"})))
    kept = project.root.parent / "kept"

    async def cancel_midway() -> None:
        running = asyncio.create_task(runner.run(Job(artifacts=kept), RunListener()))
        await asyncio.to_thread(eventually, lambda: list(kept.rglob("shot.png")))
        running.cancel()
        await asyncio.wait([running])

    asyncio.run(cancel_midway())
    [page], [shot] = kept.rglob("page.md"), kept.rglob("shot.png")
    assert (page.read_bytes(), shot.read_bytes()) == (b"token: ***\r\n", b"\x89")
