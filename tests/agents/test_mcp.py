import json
import os
import subprocess
import sys
from functools import partial

import anyio
import anyio.to_thread

from mouse.daemon.client import Client as Daemon
from tests.agents import followers
from tests.agents.support import CART, as_installed, recipe
from tests.harness import eventually

HANGS_ON_REQUEST = """
    import os, pathlib, time

    def test_slow():
        print("not the protocol")
        if os.path.exists(os.environ["HANG"]):
            pathlib.Path(os.environ["HANG"]).write_text(str(os.getpid()))
            time.sleep(600)
"""
BAD_CALLS = [
    ("run", {"paths": ["../elsewhere.py"]}, "outside the project"),
    ("affected", {"paths": ["a\0.py"]}, "is not a path"),
    ("run", {"paths": "cart.py"}, "paths: Input should be a valid list"),
    ("run", {"since": "--all"}, "since: Value error, give a name"),
    ("run", {"command": "true"}, "`run` takes paths, since"),
    ("run", {"all": True, "paths": ["cart.py"]}, "exclude each other"),
    ("wait", {"depth": "deep"}, "'likely', 'settled' or 'full'"),
    ("wait", {"timeout": -1}, "timeout: Input should be greater"),
    ("failure", {}, "test: Field required"),
    ("rerun", {}, "there is no tool 'rerun'"),
]


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


async def until(condition):
    return await anyio.to_thread.run_sync(eventually, condition)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert "verified: " in result.content[0].text
    return result.content[0].text


def hooks_and_editor_see_red(project):
    after_edit = followers.hook(project, "PostToolUse")
    assert after_edit.returncode == 2
    assert "test_cart.py::test_total" in after_edit.stderr
    assert followers.hook(project, "Stop", stop_hook_active=False).returncode == 2
    assert followers.hook(project, "Stop", stop_hook_active=True).returncode == 1
    message = "test_total: assert -1 == 5 [real_failure]"
    assert followers.problem_in_editor(project) == ["test_cart.py", "5", "error", message]


async def from_red_to_green(client, project):
    ask = partial(call, client)
    tools = {tool.name for tool in (await client.list_tools()).tools}
    assert tools == {"status", "wait", "affected", "run", "failure", "flaky"}
    for tool, arguments, complaint in BAD_CALLS:
        result = await client.call_tool(tool, arguments)
        assert result.is_error
        assert complaint in result.content[0].text

    assert await ask("wait") == recipe("agents.md", "The MCP server", "text").strip()
    assert (await ask("wait", fail_fast=True)).startswith("FAIL  1 failed")
    failure = await ask("failure", test="total")
    assert "at: test_cart.py:5" in failure
    assert "assert total(2, 3) == 5" in failure
    plan = await ask("affected", paths=[str(project.root / "cart.py"), "--help"])
    assert "changed: cart.py, --help\n" in plan
    assert "pytest: test_cart.py: " in plan
    hooks_and_editor_see_red(project)

    project.replace("cart.py", "a - b", "a + b")
    assert (await ask("wait")).startswith("PASS  2 passed\n")
    assert (await ask("status")).startswith("PASS")
    assert followers.hook(project, "PostToolUse").returncode == 0
    assert followers.hook(project, "Stop", stop_hook_active=False).returncode == 0
    followers.check_against_schemas(project)
    assert "No test is known to be flaky." in await ask("flaky")
    narrow = await ask("run", paths=["test_cart.py"])
    assert "this run: 1 passed" in narrow


def test_a_client_drives_an_edit_from_red_to_green_and_leaves_nothing_behind(
    make_project, tmp_path
):
    from mcp import Client, StdioServerParameters  # not in every worker: it is slow to import

    project, hang = make_project("a shop"), tmp_path / "hang"
    project.write(CART | {"test_slow.py": HANGS_ON_REQUEST, "--help": "a file, not a flag"})
    project.replace("cart.py", "a + b", "a - b")
    entry = json.loads(recipe("agents.md", "The MCP server", "json"))["mcpServers"]["mouse"]
    environ = as_installed(project) | {"HANG": str(hang)}
    server = StdioServerParameters(**entry, cwd=project.root, env=environ)
    strays = []

    async def note(message):
        strays.append(message)

    async def hang_in(group, client):
        async def run():
            try:
                await client.call_tool("run", {"paths": ["test_slow.py"]})
            except Exception as error:
                assert "closed" in str(error).lower()

        hang.write_text("")
        group.start_soon(run)
        return int(await until(hang.read_text))

    async def session():
        async with anyio.create_task_group() as outliving:
            async with Client(server, message_handler=note) as client:
                await from_red_to_green(client, project)
                async with anyio.create_task_group() as cancelled:
                    pid = await hang_in(cancelled, client)
                    cancelled.cancel_scope.cancel()
                await until(lambda: is_gone(pid))
                pid = await hang_in(outliving, client)
                assert Daemon(project.root).pid
            await until(lambda: is_gone(pid) and Daemon(project.root).pid is None)

    with followers.subscribers(project, tmp_path) as outputs:
        anyio.run(session)
        for lines in outputs:
            eventually(lambda lines=lines: any(line.startswith("pass: ") for line in lines()))
            assert lines()[0].startswith("fail: 1 failed, 1 passed; test_cart.py::test_total")
    assert not strays


def test_without_the_sdk_it_says_how_to_install_it(tmp_path):
    program = "import sys; sys.modules['mcp'] = None; from mouse.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "-C", tmp_path, "mcp"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("mouse: the MCP SDK is missing")
    assert "-m pip install -e " in done.stderr
    assert "[mcp]" in done.stderr
