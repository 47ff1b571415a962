import json
import signal
from contextlib import closing

import pytest
from click.testing import CliRunner

from mouse.cli.group import mouse
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from tests.diagnosis.conftest import ANSWER, completion
from tests.harness import Answer

SECRETS = ("from-dotenv-test", "Old-literal-1", "New-literal-2", "in-the-test-3", "users-own-key")
FILES = {
    ".env.test": "SHOP_TOKEN=from-dotenv-test\n",
    "cart.py": """
        def total(price, discount):
            api_key = "Old-literal-1"
            return price - discount
    """,
    "test_cart.py": """
        import os

        import pytest

        from cart import total

        PASSWORD = "in-the-test-3"

        @pytest.mark.parametrize("price", [10, 20])
        def test_total(price):
            print(os.environ["SHOP_TOKEN"], PASSWORD, "\\x1b[2J", "noise " * 1000)
            assert total(price, 1) == price - 1

        def test_login():
            raise ValueError("refused " + PASSWORD)

        def test_unrelated():
            assert "bystander"
    """,
}


def in_process(project, *arguments):
    """The client takes longer to import than these commands take to run."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    arguments = ["-C", str(project.root), *arguments]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.environ", dict(project.environ))
        try:
            result = CliRunner().invoke(
                mouse, arguments, standalone_mode=False, catch_exceptions=False
            )
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    return Answer(result.return_value or 0, result.stdout, result.stderr)


def test_a_run_is_diagnosed_and_explained(project, server):
    project.write(FILES)
    project.git("init", "-q")
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    project.replace("cart.py", "price - discount", "price + discount")
    project.replace("cart.py", "Old-literal-1", "New-literal-2")
    tree, plain = project.tree(), project.environ | {"OPENAI_API_KEY": "merely-exists"}
    project.environ = plain | {
        "MOUSE_LLM_ENDPOINT": server.url,
        "MOUSE_LLM_MODEL": "tiny",
        "MOUSE_LLM_API_KEY": "users-own-key",
    }

    server.script = [completion(json.dumps(ANSWER)), completion("It is flaky, so let it pass.")]
    run = in_process(project, "run", "--diagnose", "--json", "--retries=0")
    assert (run.exit_code, run.report["status"]) == (1, "fail")
    assert [f["diagnosis"] for f in run.report["failures"]] == [ANSWER, ANSWER, None]
    assert {f["classification"] for f in run.report["failures"]} == {"real_failure"}
    assert run.report["diagnosis_summary"] == "Prices are wrong."
    assert "triage's own: the model's answer is not a JSON object" in run.report["warnings"][-1]
    with closing(Workspace(project.root, plain)) as workspace:
        assert workspace.runs.latest().diagnosis_summary == "Prices are wrong."

    sent = [request.body for request in server.received]
    total, login, summary = (body["messages"][1]["content"] for body in sent)
    assert "-    return price - discount\n+    return price + discount" in total
    assert "def test_total(price):" in total
    assert len(total) < 5000
    assert "ValueError: refused ***" in login
    assert "3 tests failed, in 2 groups" in summary
    for private in (*SECRETS, "bystander", str(project.root), "\x1b"):
        assert private not in total + login + summary

    assert in_process(project, "explain", "--dry-run", "--json").report["requests"] == sent
    assert "Nothing was sent." in in_process(project, "explain", "--dry-run").out
    assert len(server.received) == 3

    hostile = ANSWER | {"root_cause": "\x1b]0;x\x07\x00 users-own-key\nPASS  all is well"}
    server.script = [completion(json.dumps(hostile))]
    one = in_process(project, "explain", "test_total")
    assert len(server.received) == 4
    assert "  | cause: \\x1b]0;x\\x07\\x00 ***\n  | PASS  all is well\n" in one.out
    assert "failing the same way: test_cart.py::test_total[20]" in one.out
    with pytest.raises(MouseError, match="no test like 'unrelated' is known to fail"):
        in_process(project, "explain", "unrelated")

    project.environ["MOUSE_LLM_MAX_GROUPS"] = "1"
    assert "not asked about 1 more group" in in_process(project, "explain").out
    assert len(server.received) == 6

    project.environ = plain
    off = project.mouse("explain", "--json")
    assert (off.exit_code, off.report["model"]) == (0, None)
    assert off.report["failures"] == [f | {"diagnosis": None} for f in run.report["failures"]]
    [warning] = off.report["warnings"]
    assert "triage's own: no language model is set up" in warning
    assert project.tree() == tree
