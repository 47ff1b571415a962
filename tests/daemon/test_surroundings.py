"""Settings, variables and packages that change under a running daemon."""

import sqlite3
import subprocess
import sys
import sysconfig
import zlib
from contextlib import closing
from pathlib import Path

from blackboard.location import state_dir
from tests.daemon.support import SHOP, assert_all_answered_once, settled_results
from tests.harness import counts, failed_ids

SECRET = "s3cr3t-" + "v4lue-0451"


def test_bad_input_is_named_and_then_mended(project):
    def error():
        answer = project.mouse("wait", "--json")
        assert (answer.exit_code, answer.report["daemon"]["running"]) == (2, True)
        assert settled_results(project)[-1]["project"]["status"] == "error"
        [found] = answer.report["errors"]
        assert "\n" not in found["message"] and "; " in found["message"]
        return found["message"]

    assert "no tests" in error()
    project.write(SHOP)
    assert counts(project.wait()) == (2, 0, 0)

    project.write({"mouse.toml": "retrys = 1"})
    assert "'retries'" in error()
    assert "ERROR" in project.mouse("status").out
    project.replace("names.py", "name.title()", "name.title(")
    error()
    project.write({"mouse.toml": "retries = 0"})
    [failure] = project.wait()["failures"]
    assert (failure["test_id"], failure["retry_results"]) == ("tests/test_names.py", [])
    assert "SyntaxError" in failure["error_message"]

    for name in ("test_names.py", "test_prices.py"):
        (project.root / "tests" / name).unlink()
    assert "no tests" in error()
    project.write(SHOP)
    assert counts(project.wait()) == (2, 0, 0)
    assert_all_answered_once(project)


def test_variables_follow_their_files_and_secrets_are_kept_nowhere(project):
    source = """
        import os

        def test_mode():
            print(os.environ["API_TOKEN"])
            assert os.environ["MODE"] == "on", os.environ["API_TOKEN"]
        """
    variables = f"API_TOKEN={SECRET}\nMODE=on\n"
    project.write({"test_mode.py": source, ".env.test": variables, ".gitignore": ".env*\n"})
    project.warm_up()
    seq = project.last_seq()
    project.replace(".env.test", "MODE=on", "MODE=off")
    assert project.result("settled", after=seq)["status"] == "fail"
    project.replace("test_mode.py", '"on"', '"up"')
    assert project.wait("--likely")["status"] == "fail"
    project.write({"mouse.toml": "[[suite]]\nname = 'mine'\nenv = {MODE = 'up'}\n"})
    report = project.wait()
    assert (report["status"], [suite["name"] for suite in report["suites"]]) == ("pass", ["mine"])

    project.mouse("stop")
    state = state_dir(project.root)
    kept = [file.read_bytes() for file in state.rglob("*") if file.is_file()]
    for name, query in (("state", "report FROM runs"), ("cache", "content FROM sources")):
        with closing(sqlite3.connect(state / f"{name}.db")) as database:
            kept += [zlib.decompress(packed) for (packed,) in database.execute(f"SELECT {query}")]
    assert any(b"AssertionError" in content for content in kept)
    assert not any(SECRET.encode() in content for content in kept)


def test_installing_packages_is_a_change(project):
    venv = project.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(venv)}))
    del project.environ["MOUSE_PYTHON"]
    project.write({"test_tax.py": "def test_tax():\n    import tax\n    assert tax.RATE == 1\n"})
    [error] = project.wait()["errors"]
    assert "pytest" in error["message"] and "install" in error["message"]

    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert project.wait()["failures"][0]["classification"] == "environment_issue"
    project.warm_up()
    seq = project.last_seq()
    (packages / "tax.py").write_text("RATE = 1")
    assert project.result("settled", after=seq)["status"] == "pass"
    (packages / "tax.py").write_text("RATE = 22")
    assert project.status()["status"] != "pass"
    assert failed_ids(project.wait()) == {"test_tax.py::test_tax"}
