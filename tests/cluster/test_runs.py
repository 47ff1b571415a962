import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cluster.support import Cluster
from tests.contract.test_contract import STACKS
from tests.daemon.support import processes_of, spawn
from tests.harness import PATIENCE_S, Project, counts, eventually, failed_ids, need
from tests.runners import environments

CONFTEST = """
    import os, pytest

    def note(text):
        with open(os.environ["LOG"], "a") as log:
            log.write(f"{os.environ.get('WORKER', 'here')} {text}\\n")

    @pytest.fixture(autouse=True)
    def noted(request):
        note(request.node.name)
        yield
        note("cleaned")
"""
HELD = """
    import os, time

    def test_{name}():
        while os.path.exists(os.environ["LOG"] + ".hold") and os.environ.get("WORKER") in {held}:
            time.sleep(0.02)

    def test_{name}_next():
        pass
"""


def places(project: Project) -> dict[str, list[str]]:
    """Where each test has run since this was last asked."""
    log, found = Path(project.environ["LOG"]), {}
    for place, name in map(str.split, log.read_text().splitlines()):
        found.setdefault(name, []).append(place)
    log.write_text("")
    return found


def start_held(project: Project, *held: str) -> subprocess.Popen[str]:
    tests = {f"test_{name}.py": HELD.format(name=name, held=list(held)) for name in "ab"}
    project.write({"conftest.py": CONFTEST, **tests})
    log = Path(project.environ["LOG"])
    log.with_suffix(".hold").touch()
    run = spawn(project, "run", "--all", "--json")
    eventually(lambda: all(f"{name} test_" in log.read_text() for name in ("one", "two")))
    return run


def runners_left(project: Project) -> list[int]:
    commands = {pid: Path(f"/proc/{pid}/cmdline") for pid in processes_of(project)}
    return [
        pid
        for pid, file in commands.items()
        if file.exists() and b"_mouse_probe" in file.read_bytes()
    ]


def test_workers_get_the_edits_and_no_secret_and_what_needs_one_runs_here(
    project: Project, cluster: Cluster
) -> None:
    cluster.add_workers("one", "two")
    project.write(
        {
            "conftest.py": CONFTEST,
            ".gitignore": "private*\ntest_ignored.py\n",
            "private.txt": "a private text",
            ".env.test": "DB_PASSWORD=hidden-password\nFLAVOUR=plain\n",
            "prices é.py": "",
            "prices.py": "RATE = 1\n",
            "test_a.py": """
                import os, prices
                def test_a():
                    assert prices.RATE == 1 and os.environ["FLAVOUR"]
                """,
            "test_b.py": """
                import os
                def test_b():
                    assert ("DB_PASSWORD" in os.environ) != ("WORKER" in os.environ)
                """,
            "test_file.py": """
                import os
                def test_file():
                    assert not os.path.exists("private.txt")
                """,
            "test_skip.py": """
                import os, pytest
                @pytest.mark.skipif("DB_PASSWORD" not in os.environ, reason="it needs one")
                def test_skip():
                    assert False
                """,
            "test_ignored.py": "def test_ignored():\n    assert False",
        }
    )
    project.git("init")
    before = project.tree()

    report = project.run("--all", "--retries=0")

    assert {each.partition("::")[2] for each in failed_ids(report)} == {
        "test_file",
        "test_skip",
        "test_ignored",
    }
    ran = places(project)
    assert {*ran["test_a"], *ran["test_b"]} == {"one", "two"}
    assert "on 2 workers of the cluster" in report["not_checked"][-1]["why"]
    assert any(
        "test_file.py ran here, for using private.txt" in each for each in report["warnings"]
    )
    sent = cluster.contents("one")
    assert not any(
        words in content for content in sent for words in (b"a private text", b"hidden-password")
    )
    assert project.tree() == before

    project.replace("prices.py", "1", "2")
    assert "test_a.py::test_a" in failed_ids(project.run("--all", "--retries=0"))
    assert places(project)["test_file"] == ["here"]
    assert len(set(cluster.contents("one")) - set(sent)) == 2, (
        "the file, and the list that names it"
    )

    project.environ |= {"MOUSE_CLUSTER_FILES": "private*", "MOUSE_CLUSTER_VARIABLES": "DB_*"}
    assert {"test_b.py::test_b", "test_file.py::test_file"} <= failed_ids(
        project.run("--all", "--retries=0")
    )
    assert places(project)["test_file"] != ["here"]


@pytest.mark.parametrize(
    ("ignored", "text"),
    [
        ("tests/conftest.py", "import os\nos.environ['BROKEN'] = '1'"),
        ("local_settings.py", "import os\nos.environ['BROKEN'] = '1'"),
    ],
)
def test_an_ignored_file_that_is_loaded_only_if_it_is_there_still_counts(
    project: Project, cluster: Cluster, ignored: str, text: str
) -> None:
    cluster.add_workers("one")
    test = """
        import os
        try:
            import local_settings
        except ImportError:
            pass
        def test_a():
            assert "BROKEN" not in os.environ
    """
    project.write(
        {".gitignore": ignored, ignored: text, "tests/test_a.py": test, "conftest.py": ""}
    )

    report = project.run("--all", "--retries=0")

    assert failed_ids(report) == {"tests/test_a.py::test_a"}
    assert ignored in report["warnings"][0]


def test_a_skip_is_checked_here_in_every_run(project: Project, cluster: Cluster) -> None:
    cluster.add_workers("one")
    test = """
        import os, pytest
        @pytest.mark.skipif("API_TOKEN" not in os.environ, reason="it needs one")
        def test_a():
            assert False
    """
    project.write({"test_a.py": test})
    assert [counts(project.run("--all")) for _ in range(2)] == [(0, 0, 1)] * 2

    project.environ["API_TOKEN"] = "a-secret-token"

    assert failed_ids(project.run("--all", "--retries=0")) == {"test_a.py::test_a"}


def test_a_worker_with_other_packages_is_refused_until_it_is_set_up(
    project: Project, cluster: Cluster
) -> None:
    here, other = (
        environments.program(environments.OLDEST),
        environments.program(environments.TOO_OLD),
    )
    project.environ["MOUSE_PYTHON"] = here
    cluster.add_workers("one", MOUSE_PYTHON=".venv")
    cluster.add_workers("two", MOUSE_PYTHON=other)
    project.write({"conftest.py": CONFTEST, "test_a.py": "import built\ndef test_a(): pass"})
    project.write({".gitignore": "built.py", "built.py": "\n"})

    refused = project.run("--all")

    assert (refused["status"], places(project)["test_a"]) == ("pass", ["here"])
    [warning] = refused["warnings"]
    assert (
        "pytest is 6.2.5 there and 7.0.1 here" in warning and cluster.address_of("two") in warning
    )

    project.environ["MOUSE_CLUSTER_SETUP"] = (
        f'echo "$WORKER setup" >>"$LOG"; touch built.py; ln -s {Path(here).parents[1]} .venv'
    )
    for setups in (["one", "two"], []):
        assert project.run("--all")["status"] == "pass"
        ran = places(project)
        assert (sorted(ran.get("setup", [])), ran["test_a"]) == (setups, ["one"])


def test_a_failure_is_tried_on_its_worker_and_then_here(project: Project, cluster: Cluster) -> None:
    cluster.add_workers("one")
    tests = """
        import os, pathlib

        def test_flaky():
            marker = pathlib.Path(os.environ["LOG"] + ".marker")
            assert marker.exists() or marker.touch()

        def test_there():
            assert "WORKER" not in os.environ

        def test_real():
            raise ValueError(__file__)
    """
    project.write({"conftest.py": CONFTEST, "test_a.py": tests})

    report = project.run("--all", "--retries=1")

    found = {each["test_name"]: each for each in report["failures"]}
    assert {name: each["classification"] for name, each in found.items()} == {
        "test_flaky": "flaky_candidate",
        "test_there": "environment_issue",
        "test_real": "real_failure",
    }
    assert cluster.address_of("one") in report["environment_issues"][0]["issue"]
    assert found["test_real"]["error_message"].endswith(str(project.root / "test_a.py"))
    ran = places(project)
    assert (set(ran["test_flaky"]), ran["test_there"][:2], ran["test_there"][-1]) == (
        {"one"},
        ["one"] * 2,
        "here",
    )


@pytest.mark.parametrize("victim", ["worker", "scheduler"])
def test_a_kill_loses_no_test_and_leaves_no_process(
    project: Project, cluster: Cluster, victim: str
) -> None:
    cluster.add_workers("one", "two")
    run = start_held(project, *(["one"] if victim == "worker" else ["one", "two"]))

    (cluster.workers["one"] if victim == "worker" else cluster.scheduler).send_signal(
        signal.SIGKILL
    )

    out, err = run.communicate(timeout=PATIENCE_S)
    report = json.loads(out)
    assert (run.returncode, counts(report), "Traceback" in err) == (0, (4, 0, 0), False)
    assert "was lost" in report["warnings"][0]
    ran = places(project)
    assert {*ran["test_a_next"], *ran["test_b_next"]} == {"two" if victim == "worker" else "here"}
    eventually(lambda: not runners_left(project))
    if victim == "scheduler":
        assert "cannot be reached" in project.run("--all")["warnings"][0]


def test_cancelling_lets_remote_tests_clean_up(project: Project, cluster: Cluster) -> None:
    cluster.add_workers("one", "two")
    run = start_held(project, "one", "two")

    run.send_signal(signal.SIGINT)

    assert "a test on the worker" in next(line for line in run.stderr if "waiting for" in line)
    eventually(
        lambda: (
            len(list(cluster.folder.glob("*/mouse/cluster/copies/*/state/suites/*/stop-*"))) == 2
        )
    )
    os.unlink(f"{project.environ['LOG']}.hold")
    run.communicate(timeout=PATIENCE_S)
    ran = places(project)
    assert (run.returncode, sorted(ran["cleaned"]), "test_a_next" in ran) == (
        130,
        ["one", "two"],
        False,
    )
    assert not runners_left(project)


def test_the_daemon_streams_a_workers_failure_and_keeps_likely_runs_here(
    project: Project, cluster: Cluster
) -> None:
    cluster.add_workers("one")
    tests = "import prices\ndef test_rate():\n    assert prices.rate() == 1\n"
    project.write(
        {
            "conftest.py": CONFTEST,
            "prices.py": "def rate():\n    return 1\n",
            "test_a.py": HELD.format(name="a", held=["one"]),
        }
    )
    project.replace("test_a.py", "def test_a(", f"{tests}def test_a(")
    project.environ["MOUSE_RETRIES"] = "0"
    project.warm_up()
    places(project)
    hold, seq = Path(f"{project.environ['LOG']}.hold"), project.last_seq()
    hold.touch()

    project.replace("prices.py", "1", "2")

    eventually(
        lambda: (
            "settled" in [event.data["stage"] for event in project.events("TEST_FAILED", after=seq)]
        )
    )
    assert places(project)["test_rate"] == ["here", "one"]
    hold.unlink()
    assert failed_ids(project.wait()) == {"test_a.py::test_rate"}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in ("vitest", "unittest") else pytest.mark.thorough)
        for name in sorted(STACKS.keys() - {"go", "cargo", "command", "pytest"})
    ],
)
def test_other_runners_give_the_same_results(project: Project, cluster: Cluster, name: str) -> None:
    stack = STACKS[name]
    project.environ |= stack.variables
    stack.prepare(project)
    project.write(
        dict(
            [
                stack.test_file("first", ["passes", "fails", "skipped"]),
                stack.test_file("second", ["passes"]),
            ]
        )
    )
    if (packages := project.root / "node_modules").exists():
        project.environ["MOUSE_CLUSTER_SETUP"] = f"ln -s {packages.resolve()} node_modules"
    own = {
        key: value for key, value in project.environ.items() if not key.startswith("MOUSE_CLUSTER")
    }
    cluster.add_workers("one", "two", **own)

    report = project.run("--all", "--retries=0")

    assert (counts(report), report["errors"], len(report["failures"])) == ((2, 1, 1), [], 1)
    assert [
        warning for warning in report["warnings"] if "cluster" in warning or " here" in warning
    ] == []
    assert any("on 2 workers" in each["why"] for each in report["not_checked"])


def test_tls_is_set_up_by_dasks_own_settings(project: Project, tmp_path: Path) -> None:
    need(shutil.which("openssl"), "openssl")
    pem = tmp_path / "cluster.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=cluster"]
    subprocess.run([*request, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    options = [f"--tls-{name}={pem}" for name in ("ca-file", "cert", "key")]
    project.write({"test_a.py": "import os\ndef test_a():\n    assert os.environ['WORKER']"})
    with Cluster(tmp_path / "cluster", project.environ, *options) as cluster:
        cluster.add_workers("one")
        assert cluster.address.startswith("tls://")
        project.environ["MOUSE_CLUSTER"] = cluster.address
        assert "has no certificate" in project.run("--all", "--retries=0")["warnings"][0]

        prefix = "DASK_DISTRIBUTED__COMM__TLS__"
        project.environ |= {
            prefix + name: str(pem) for name in ("CA_FILE", "CLIENT__CERT", "CLIENT__KEY")
        }

        report = project.run("--all")
        assert (report["status"], report["warnings"]) == ("pass", [])


def test_without_a_cluster_nothing_of_dask_is_imported(project: Project) -> None:
    project.write({"test_a.py": "def test_a(): pass"})
    command = [sys.executable, "-X", "importtime", *project.command("run", "--all")[1:]]

    ended = subprocess.run(command, env=project.environ, capture_output=True, text=True)

    assert (ended.returncode, "mouse.engine" in ended.stderr) == (0, True)
    assert not re.search(r"\| +(dask|distributed)\b", ended.stderr)
