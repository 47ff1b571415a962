"""Worktrees of one repository share results with no settings."""

import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.harness import counts, eventually
from tests.sharing.support import CURRENCY, FILES, PRICE, Make, Repository, run, seen


def test_a_new_worktree_runs_only_what_differs(make_project: Make) -> None:
    repository = Repository(make_project)

    same = run(repository.worktree(UNRELATED="1", WINDOWID="7"))
    assert (counts(same.report), same.executed) == ((3, 0, 0), set())
    assert same.report["summary"]["reused"] == 3

    edited = repository.worktree()
    edited.replace("shop.py", "* 2", "* 3")
    assert run(edited)[:2] == ({PRICE}, {PRICE})

    assert run(repository.worktree(CURRENCY="CHF"))[:2] == ({CURRENCY}, {CURRENCY})
    assert repository.worktree(SHOP_OPTION="1").wait()["summary"]["reused"] == 0
    assert run(repository.worktree(), "--all").report["summary"]["reused"] == 0
    clone = repository.clone()
    assert clone.wait()["summary"]["reused"] == 0


def test_shared_results_say_what_their_run_did_not_check(make_project: Make) -> None:
    repository = Repository(make_project, FILES | {"tox.ini": "[testenv]\n"})

    report = run(repository.worktree()).report

    assert report["summary"]["reused"] == 3
    assert [each["what"] for each in report["not_checked"]] == ["tox's environments in tox.ini"]


def test_files_that_come_and_go_count_even_if_they_are_ignored(make_project: Make) -> None:
    optional = "def test_it():\n    try: import extra\n    except ImportError: return\n    assert 0"
    files = {"test_old.py": "def test_old(): pass\n", "test_optional.py": optional}
    other = Repository(make_project, FILES | files | {".gitignore": "local_*\n"}).worktree()
    new = dict.fromkeys(("test_new.py", "local_test.py"), "def test_it():\n    assert False\n")
    other.write(new | {"extra/notes.txt": ""})
    (other.root / "test_old.py").unlink()

    found = run(other)

    assert found.failed == {f"{file}::test_it" for file in (*new, "test_optional.py")}
    assert (counts(found.report), found.report["summary"]["reused"]) == ((3, 3, 0), 3)


def test_daemons_take_and_offer_results(make_project: Make) -> None:
    repository = Repository(make_project)
    first = repository.worktree()
    first.replace("shop.py", "amount * 2", "2 * amount")
    assert seen(first, first.wait()).executed == {PRICE}
    eventually(lambda: first.activity() == "idle")
    first.git("commit", "-qam", "a step")
    first.git("branch", "step")
    first.mouse("stop")

    second = repository.worktree()
    second.git("checkout", "-q", "step")
    assert second.wait()["summary"]["reused"] == 3
    assert second.wait("--full")["summary"]["reused"] == 0

    first.environ["UNRELATED"] = "another terminal"
    assert first.wait()["summary"]["reused"] == 3


def test_what_cannot_be_compared_runs_again_unless_it_is_listed(
    make_project: Make, tmp_path: Path
) -> None:
    (tmp_path / "rates.txt").write_text("2")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        tests = f"""
            import os, pathlib, socket, subprocess

            def test_connects():
                socket.create_connection(("127.0.0.1", {port})).close()

            def test_starts_a_program():
                subprocess.run(["true"], check=True)

            def test_reads_outside():
                assert pathlib.Path({str(tmp_path / "rates.txt")!r}).read_text() == "2"

            def test_looks_outside():
                assert not os.path.exists({str(tmp_path / "holiday")!r})
        """
        repository = Repository(make_project, FILES | {"test_outside.py": tests})
        unsafe = {
            f"test_outside.py::test_{n}" for n in ("connects", "starts_a_program", "reads_outside")
        }

        found = run(repository.worktree())
        assert (found.executed, found.report["summary"]["unshareable"]) == (unsafe, 3)
        assert any(f"localhost:{port}" in warning for warning in found.report["warnings"])

        listed = f"localhost:*, true, {tmp_path}/*.txt"
        assert run(repository.worktree(MOUSE_STABLE_DEPENDENCIES=listed)).executed == set()

        (tmp_path / "holiday").touch()
        assert run(repository.worktree()).failed == {"test_outside.py::test_looks_outside"}


def test_an_ignored_input_and_a_flaky_pass_do_not_travel(
    make_project: Make, tmp_path: Path
) -> None:
    tests = """
        import pathlib

        def test_reads_an_ignored_file():
            assert pathlib.Path("local.cfg").exists()

        def test_flaky():
            marker = pathlib.Path("local.marker")
            assert marker.exists() or marker.touch()
    """
    files = {".gitignore": "local.*\n", "local.cfg": "", "test_local.py": tests, "mouse.toml": ""}
    repository = Repository(make_project, FILES | files, MOUSE_RETRIES="2")
    other = repository.worktree()
    other.write({"local.marker": ""})

    found = run(other)

    assert found.failed == {"test_local.py::test_reads_an_ignored_file"}
    assert "test_local.py::test_flaky" in found.executed
    assert PRICE not in found.executed


def test_an_environment_of_another_checkout_never_passes(
    make_project: Make, tmp_path: Path
) -> None:
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    source = tmp_path / "main"
    (packages / "shop-1.dist-info").mkdir()
    for name, text in {
        "tools.pth": sysconfig.get_path("purelib"),
        "shop.pth": f"{source}/src",
        "shop-1.dist-info/METADATA": "Name: shop\nVersion: 1\n",
        "shop-1.dist-info/RECORD": "shop.pth,,\n",
        "shop-1.dist-info/direct_url.json": (
            f'{{"url": "{source.as_uri()}", "dir_info": {{"editable": true}}}}'
        ),
    }.items():
        (packages / name).write_text(text)
    files = {"src/shop.py": FILES["shop.py"], "test_shop.py": FILES["test_shop.py"]}
    repository = Repository(make_project, files, MOUSE_PYTHON=str(tmp_path / "env/bin/python"))
    assert repository.first["status"] == "pass"

    other = repository.worktree()
    for arguments in ((), ("--all",)):
        answer = other.mouse("run", *arguments)
        assert answer.exit_code == 2
        assert f"from another checkout, {source}" in answer.out + answer.err


def test_worktrees_may_run_at_once(make_project: Make) -> None:
    repository = Repository(make_project)
    others = [repository.worktree() for _ in range(4)]
    for number, other in enumerate(others):
        other.replace("shop.py", "amount * 2", f"amount * 2 + 0 * {number}")
    commands = (other.command("run", "--all", "--record") for other in others)
    processes = [
        subprocess.Popen(command, env=other.environ, stdout=sys.stderr)
        for other, command in zip(others, commands, strict=True)
    ]
    assert [process.wait() for process in processes] == [0] * 4

    last = repository.worktree()
    last.replace("shop.py", "amount * 2", "amount * 2 + 0 * 3")
    found = run(last)
    assert (found.executed, found.report["warnings"]) == (set(), [])
