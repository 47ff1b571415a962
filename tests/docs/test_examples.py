"""Runs the commands in the manual's shell blocks, and the examples in `--help`.

A page's blocks run in order, in one copy of examples/cart that is a git repository. A command must
exit with 0, unless the output shown for it has a FAIL line or its comment says `exits with N`.
Every line of output that a `console` block shows must be printed. Commands in running text are not
run; tests/test_docs.py checks their names and options.

To give a page another project or a server, add it to SET_UPS. To leave a command out, add it to
RUN_ELSEWHERE or NOT_RUN. terminal.py lists the commands that run until they are stopped.
"""

import ast
import shutil
import socket
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from benchmarks.broker import HOST
from mouse.cli.examples import EXAMPLES
from tests.diagnosis.conftest import ANSWER
from tests.diagnosis.conftest import server as server
from tests.docs.pages import PAGES, ROOT, Step, blocks_of, name_of, steps_of
from tests.docs.terminal import Terminal
from tests.harness import Project, need
from tests.mqtt.conftest import broker as broker
from tests.mqtt.conftest import needs_mosquitto as needs_mosquitto
from tests.node import plain
from tests.runners import environments

_SHOP = "tests/cli/test_suites.py::test_the_shop_has_one_status_for_three_runners"
# By a command's first line: the function that runs it, and text in that function that proves it.
RUN_ELSEWHERE = {
    "#!/bin/sh": (
        "tests/agents/test_recipes.py::test_a_push_and_a_ci_job_stop_a_breaking_commit",
        '"Before a push"',
    ),
    "set -eu": (
        "tests/agents/test_recipes.py::test_a_push_and_a_ci_job_stop_a_breaking_commit",
        '"Test only what changed"',
    ),
    "mouse -C . wait": (_SHOP, "project.wait()"),
    "mouse -C . run --suite e2e": (_SHOP, 'project.run("--suite", "e2e")'),
    "scripts/vsix.sh": ("tests/editors/code_server.py::build_extension", "scripts/vsix.sh"),
}
_INDEX = "It needs a package index."
NOT_RUN = {
    "pipx install .": _INDEX,
    "python3 -m venv .venv && .venv/bin/pip install pytest": _INDEX,
    "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt": _INDEX,
    "npm install --prefix web": _INDEX,
    "scripts/check.sh": "It runs these tests. CI runs it.",
    "code --install-extension editors/vscode/dist/mouse.vsix": (
        "It needs desktop VS Code. With --thorough, tests/editors installs the file in code-server."
    ),
    'systemctl --user enable --now "mouse@$(systemd-escape --path "$PWD").service"': (
        "It needs a running systemd."
    ),
}
HELP = [f"mouse {example}" for examples in EXAMPLES.values() for example in examples]
HELP_FOR_NODE = [command for command in HELP if command.endswith(".ts")]

Fixture = Callable[[str], object]


def copy_example(name: str, folder: Path) -> None:
    made = shutil.ignore_patterns(".venv", "node_modules", "__pycache__", ".pytest_cache")
    shutil.copytree(ROOT / "examples" / name, folder, ignore=made, dirs_exist_ok=True)


def commit(project: Project) -> None:
    project.git("init", "--initial-branch=main")
    project.git("add", ".")
    project.git("commit", "-m", "Start")


def in_cart(terminal: Terminal, fixture: Fixture) -> None:
    copy_example("cart", terminal.project.root)
    commit(terminal.project)


def in_broken_cart(terminal: Terminal, fixture: Fixture) -> None:
    in_cart(terminal, fixture)
    terminal.project.replace("src/cart/pricing.py", " >= ", " > ")


def in_checkout(terminal: Terminal, fixture: Fixture) -> None:
    """Without Mouse's source, so continuous-test.sh installs nothing and uses `mouse` on PATH."""
    terminal.folder = terminal.project.root.with_name("mouse")
    shutil.copytree(ROOT / "scripts", terminal.folder / "scripts")
    for name in ("cart", "library", "shop"):
        copy_example(name, fixture("make_project")(f"mouse/examples/{name}").root)
    copy_example("cart", fixture("make_project")("mouse/your-project").root)


def for_getting_started(terminal: Terminal, fixture: Fixture) -> None:
    in_checkout(terminal, fixture)
    terminal.project.root.rmdir()  # the page makes ~/cart
    terminal.waits_until_idle = True  # as the daemon is while one reads on


def for_neo(terminal: Terminal, fixture: Fixture) -> None:
    in_cart(terminal, fixture)
    shutil.copytree(ROOT / "scripts", terminal.folder / "scripts")
    (terminal.folder / "../neo/scripts").mkdir(parents=True)


def in_library(terminal: Terminal, fixture: Fixture) -> None:
    in_checkout(terminal, fixture)
    terminal.environ["MOUSE_PYTHON"] = environments.program(environments.MIDDLE)
    terminal.environ = {k: v for k, v in terminal.environ.items() if not k.startswith("PG")}


def for_django(terminal: Terminal, fixture: Fixture) -> None:
    in_library(terminal, fixture)
    terminal.folder /= "examples/library"


def for_monorepos(terminal: Terminal, fixture: Fixture) -> None:
    need(shutil.which("chromium"), "Chromium")  # Playwright's settings look for it
    copy_example("shop", terminal.folder)
    (terminal.folder / "web/node_modules").symlink_to(environments.node_modules())


def for_fixing(terminal: Terminal, fixture: Fixture) -> None:
    in_cart(terminal, fixture)
    terminal.environ["MOUSE_PYTHON"] = environments.program(environments.SET_UPS)  # has syrupy
    del terminal.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    terminal.must_print = {"mouse debug": "(Pdb)"}


def for_selection(terminal: Terminal, fixture: Fixture) -> None:
    in_cart(terminal, fixture)
    terminal.run_block([Step("mouse run --all --record")])
    terminal.project.replace("src/cart/catalog.py", "text.casefold()", "text.lower()")


def for_sharing(terminal: Terminal, fixture: Fixture) -> None:
    in_cart(terminal, fixture)
    fixture("make_project")("cart-topic")
    terminal.must_print = {"wait": "(settled"}  # without shared results, it would be a full run


def with_a_broker(terminal: Terminal, fixture: Fixture) -> None:
    in_cart(terminal, fixture)
    terminal.addresses = {"1883": str(fixture("broker").port), "localhost": HOST}
    settings = next(t for t in (ROOT / "docs/bridges.md").read_text().split("```") if "toml" in t)
    terminal.project.write({"mouse.toml": terminal.localized(settings.removeprefix("toml"))})


def with_a_model(terminal: Terminal, fixture: Fixture) -> None:
    """The endpoint is a stand-in that gives a fixed answer."""
    in_broken_cart(terminal, fixture)
    terminal.addresses = {"http://localhost:8080/v1": fixture("server").url}
    terminal.must_print = {"--diagnose": ANSWER["root_cause"]}


def for_dask(terminal: Terminal, fixture: Fixture) -> None:
    in_cart(terminal, fixture)
    with socket.create_server((HOST, 0)) as free:
        terminal.addresses = {"8786": str(free.getsockname()[1])}
    terminal.must_print = {"mouse run": "on 1 worker"}


SET_UPS = {
    "README.md": in_checkout,
    "docs/bridges.md": with_a_broker,
    "docs/clusters.md": for_dask,
    "docs/diagnosis.md": with_a_model,
    "docs/feed.md": in_broken_cart,
    "docs/fixing.md": for_fixing,
    "docs/getting-started.md": for_getting_started,
    "docs/monorepos.md": for_monorepos,
    "docs/orchestrators.md": for_neo,
    "docs/runners/django.md": for_django,
    "docs/selection.md": for_selection,
    "docs/sharing.md": for_sharing,
    "examples/cart/README.md": in_checkout,
    "examples/library/README.md": in_library,
    "examples/shop/README.md": in_checkout,
}


@pytest.fixture
def terminal(make_project: Callable[..., Project], tmp_path: Path) -> Iterator[Terminal]:
    """In ~/cart, with a home of its own and no way to a package index or the user's systemd."""
    project = make_project("cart")
    for name in ("scratch", "runtime"):
        (tmp_path / name).mkdir()
    project.environ |= {
        "HOME": str(tmp_path),
        "TERM": "xterm",
        "DASK_TEMPORARY_DIRECTORY": str(tmp_path / "scratch"),
        "XDG_CACHE_HOME": str(tmp_path / ".cache"),
        "XDG_CONFIG_HOME": str(tmp_path / ".config"),
        "XDG_RUNTIME_DIR": str(tmp_path / "runtime"),
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/runtime/bus",
        "PIP_NO_INDEX": "1",
        "UV_OFFLINE": "1",
        "npm_config_offline": "true",
    }
    terminal = Terminal(project, tmp_path / "scratch")
    yield terminal
    terminal.stop_daemons()


def to_run(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.name not in RUN_ELSEWHERE | NOT_RUN]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(to_run, blocks_of(page)))], ids=name_of
)
def test_the_commands_of_a_page_work(
    page: Path, terminal: Terminal, tmp_path: Path, request: pytest.FixtureRequest
) -> None:
    SET_UPS.get(name_of(page), in_cart)(terminal, request.getfixturevalue)
    terminal.addresses["/tmp/"] = f"{tmp_path}/scratch/"

    for block in blocks_of(page):
        if any("jq " in step.command for step in block):
            need(shutil.which("jq"), "jq")
        terminal.run_block(to_run(block))


def test_the_examples_in_the_help_work(terminal: Terminal, make_project) -> None:
    """In order, in a project with the files that they name, whose one test fails."""
    shop = terminal.project = make_project("shop")
    terminal.folder = shop.root
    terminal.environ["MOUSE_RETRIES"] = "0"
    shop.write(
        {
            "pytest.ini": "[pytest]\npythonpath = src\n",
            "src/cart.py": "# A cart.\n" * 10 + "def total(a, b):\n    return a + b\n",
            "tests/test_cart.py": "import cart\ndef test_total(): assert cart.total(2, 3) == 5",
        }
    )
    commit(shop)
    shop.replace("src/cart.py", "a + b", "a - b")

    for command in (command for command in HELP if command not in HELP_FOR_NODE):
        fails = {"debug", "run", "status", "wait"} & set(command.split())
        terminal.run_block(to_run([Step(command, exit_code=1 if fails else 0)]))


def test_the_examples_in_the_help_for_node_work(terminal: Terminal) -> None:
    plain.install(terminal.project, "vitest")
    test = 'import { expect, test } from "vitest";\ntest("a", () => expect(1).toMatchSnapshot());'
    terminal.project.write({"src/cart.test.ts": test})

    terminal.run_block(map(Step, HELP_FOR_NODE))

    assert (terminal.folder / "src/__snapshots__/cart.test.ts.snap").exists()


def test_no_exception_is_stale() -> None:
    names = [step.name for page in PAGES for block in blocks_of(page) for step in block] + HELP
    assert (RUN_ELSEWHERE | NOT_RUN).keys() <= set(names)
    assert SET_UPS.keys() <= {name_of(page) for page in PAGES if blocks_of(page)}
    for name, (runner, proof) in RUN_ELSEWHERE.items():
        assert names.count(name) == 1, f"{runner} runs only one of the blocks that start {name}"
        path, function = runner.split("::")
        source = (ROOT / path).read_text()
        [node] = [node for node in ast.parse(source).body if getattr(node, "name", "") == function]
        assert proof in ast.get_source_segment(source, node), runner


@pytest.mark.parametrize(
    "block",
    ["true\nfalse | cat\n", "true  # exits with 1\n", "$ echo a\nb\n", "mouse watch --nothing\n"],
)
def test_a_wrong_example_fails(block: str, terminal: Terminal) -> None:
    with pytest.raises(AssertionError):
        terminal.run_block(steps_of(block))
