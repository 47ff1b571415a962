"""Work in threads: it never holds the loop up, leaves a stale answer or outlives Mouse."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from mouse.model.errors import MouseError
from mouse.model.outcomes import Target
from mouse.project import git
from mouse.project.subprocesses import STRICT_LOOP, capture
from mouse.project.threads import in_thread
from mouse.project.variables import steady_variables, variables_for_tests
from mouse.runners.jvm.sources import EditedSources, Sources
from mouse.runners.memo import Memo
from mouse.runners.scratch import finish_in_thread
from tests.compiled.support import runner_of
from tests.harness import Project, eventually
from tests.runners.strict import run_strictly

STARTS_A_CHILD = "sleep 600 & echo $! > draft; mv draft child; wait"


def has_ended(pid_file: Path) -> bool:
    state = subprocess.run(
        ["ps", "-ostat=", "-p", pid_file.read_text().strip()], capture_output=True
    )
    return state.stdout.strip()[:1] in (b"", b"Z")


def on_path(folder: Path, name: str, script: str) -> str:
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o700)
    return f"{folder}:{os.environ['PATH']}"


def test_a_timeout_ends_the_programs_children_too(tmp_path: Path) -> None:
    with pytest.raises(subprocess.TimeoutExpired):
        capture(["/bin/sh", "-c", STARTS_A_CHILD], cwd=tmp_path, timeout_s=1)

    eventually(lambda: has_ended(tmp_path / "child"))


def test_an_abandoned_program_ends_with_mouse(tmp_path: Path) -> None:
    script = f"""if True:
        import os, threading, time
        from mouse.project.subprocesses import capture
        work = lambda: capture(["/bin/sh", "-c", {STARTS_A_CHILD!r}], timeout_s=600)
        threading.Thread(target=work, daemon=True).start()
        while not os.path.exists("child"):
            time.sleep(0.01)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)

    eventually(lambda: has_ended(tmp_path / "child"))


def test_a_strict_loop_refuses_a_subprocess_and_is_hidden_from_tests(tmp_path: Path) -> None:
    async def scenario() -> None:
        assert (await in_thread(capture, ["echo", "hi"], timeout_s=60)).stdout == b"hi\n"
        with pytest.raises(AssertionError, match="on the event loop"):
            capture(["true"], timeout_s=60)

    run_strictly(scenario())
    assert variables_for_tests(tmp_path, {STRICT_LOOP: "1"}) == {}
    assert steady_variables({STRICT_LOOP: "1"}) == {}


def test_a_git_that_hangs_is_an_error(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", on_path(tmp_path / "bin", "git", "exec sleep 600"))
    monkeypatch.setattr(git, "_TIMEOUT_S", 0.05)

    for ask in (git.tracked_but_ignored, git.is_repository, lambda r: git.was_committed(r, "a")):
        with pytest.raises(MouseError, match=r"`git \S+` did not answer .*; run `git status`"):
            ask(tmp_path)


def test_an_answer_asked_for_before_a_clear_is_not_kept() -> None:
    has_read, may_return, disk = threading.Event(), threading.Event(), ["old"]

    def read() -> str:
        if (content := disk[0]) == "old":
            has_read.set()
            may_return.wait()
        return content

    memo = Memo(read)
    abandoned = threading.Thread(target=memo.get, daemon=True)
    abandoned.start()
    has_read.wait()
    disk[0] = "new"
    memo.clear()
    assert memo.get() == "new"
    may_return.set()
    abandoned.join()
    disk[0] = "unseen"

    assert (memo.get(), memo.latest) == ("new", "new")


def test_a_cancelled_run_waits_for_work_that_writes() -> None:
    may_write, written = threading.Event(), []

    async def scenario() -> None:
        task = asyncio.create_task(finish_in_thread(lambda: written.append(may_write.wait())))
        for _ in range(5):
            await asyncio.sleep(0)
            task.cancel()
        assert not task.done()
        may_write.set()
        await asyncio.wait([task])
        assert (task.cancelled(), written) == (True, [True])

    run_strictly(scenario())


@pytest.mark.parametrize("name", ["pytest", "unittest", "behave", "go", "cargo", "maven", "gradle"])
def test_a_new_runner_gives_its_commands_without_a_subprocess(project: Project, name: str) -> None:
    project.write({"poetry.lock": "", "go.mod": "module shop\n"})
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):  # or Poetry would not be asked
        project.environ.pop(variable, None)

    async def commands() -> list[str]:
        runner = runner_of(project, name)
        return [runner.reference().command, runner.rerun_command([Target.named("a::b")])]

    assert all(run_strictly(commands()))


def test_a_reference_follows_the_files_that_are_forgotten(project: Project) -> None:
    project.write({"package.json": json.dumps({"scripts": {"test": "mocha a.js"}})})
    mocha, minitest = runner_of(project, "mocha"), runner_of(project, "minitest")
    assert "matches no file" in str(mocha.reference().runs_whole)
    assert minitest.reference().command.startswith("ruby ")

    def save(path: str, text: str) -> None:
        project.write({path: text})
        for runner in (mocha, minitest):
            runner.forget([path])

    save("a.js", "")
    assert mocha.reference().runs_whole is None
    save("package.json", json.dumps({"scripts": {"test": "tsc && mocha a.js"}}))
    assert "`tsc`" in str(mocha.reference().runs_whole)
    save("Rakefile", "Rake::TestTask.new\n")
    assert minitest.reference().command == "rake test"


def test_a_likely_run_of_java_reads_only_what_changed(project: Project) -> None:
    kept, edited, gone = (f"app/src/test/java/{name}Test.java" for name in "ABC")
    project.write(dict.fromkeys([kept, edited, gone], "package old;"))
    cold = Sources(project.root, "app")
    digests = {path: cold.digest(path) for path in cold.files}
    new = ["app/src/main/java/build/D.java", "app/target/E.java", "app/.hidden/F.java", "G.java"]
    project.write(dict.fromkeys([kept, edited, *new], "package changed;"))
    (project.root / gone).unlink()

    likely, fresh = EditedSources(cold, [edited, gone, *new]), Sources(project.root, "app")

    assert likely.everything == fresh.everything
    assert (likely.digest(kept), likely.digest(edited)) == (digests[kept], fresh.digest(edited))
    assert likely.class_in(edited) == "changed.BTest"
