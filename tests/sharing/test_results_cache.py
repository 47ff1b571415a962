"""Clones share results through a folder or a URL."""

import io
import json
import socket
import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
import yaml

from tests.agents.support import recipe, shell
from tests.harness import counts, eventually
from tests.runners.environments import S3, program
from tests.sharing.support import FILES, PRICE, Make, Repository, run

SECRET = "s3cret-value-of-a-variable"


def rewritten(entry: Path, name: str, content: str) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(entry) as old, zipfile.ZipFile(data, "w") as new:
        for each in old.namelist():
            new.writestr(each, content if each == name else old.read(each))
    return data.getvalue()


def test_a_folder_serves_a_clone_and_a_bad_one_costs_only_time(
    make_project: Make, tmp_path: Path
) -> None:
    variables = {"MOUSE_RESULTS_CACHE": str(tmp_path / "cache"), "API_TOKEN": SECRET}
    repository = Repository(make_project, **variables)
    [entry] = tmp_path.glob("cache/*/*.mouse")
    with zipfile.ZipFile(entry) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        assert not any(SECRET.encode() in archive.read(name) for name in archive.namelist())

    clone = repository.clone(MOUSE_RESULTS_CACHE_MODE="read", GITHUB_RUN_ID="2")
    clone.replace("shop.py", "* 2", "* 3")
    found = run(clone, "--since=main")
    assert (found.failed, found.executed, counts(found.report)) == ({PRICE}, {PRICE}, (2, 1, 0))
    clone.run("--all", "--record")
    assert list(tmp_path.glob("cache/*/*.mouse")) == [entry]

    expired = json.dumps(manifest | {"passed_at": manifest["passed_at"] - 8 * 24 * 3600})
    for data, words in [
        (entry.read_bytes()[:-40], ["is damaged"]),
        (rewritten(entry, "recording", "?"), ["is damaged"]),
        (rewritten(entry, "format.json", "[99, 1]"), ["newer Mouse"]),
        (rewritten(entry, "manifest.json", expired), []),
    ]:
        entry.write_bytes(data)
        report = repository.clone().run("--since=main")
        assert (counts(report), report["summary"]["reused"]) == ((3, 0, 0), 0)
        assert len(report["warnings"]) == len(words)
        assert all(each in report["warnings"][0] for each in words)


def test_the_ci_recipe_runs_only_what_differs(make_project: Make, tmp_path: Path) -> None:
    variables = yaml.safe_load(recipe("ci.md", "GitHub Actions", "yaml"))["jobs"]["test"]["env"]
    script = recipe("ci.md", "Test only what changed", "sh")
    main, branch = make_project("main"), make_project("branch")
    main.write(FILES)
    for arguments in ("init -qb main", "add -A", "commit -qm first", f"clone -q . {branch.root}"):
        main.git(*arguments.split())
    branch.replace("shop.py", "amount * 2", "2 * amount")
    branch.git("commit", "-qam", "second")
    on_the_runner = variables | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}

    assert shell(main, script, **on_the_runner | {"BASE": ""}).returncode == 0
    job = shell(branch, script, **on_the_runner | {"BASE": "main"})

    assert job.returncode == 0
    assert "3 passed (2 reused)" in job.stderr


def test_a_later_failure_withdraws_the_shared_pass(make_project: Make, tmp_path: Path) -> None:
    hidden = """
        import ctypes

        def test_hidden():
            assert ctypes.CDLL(None).access({path!r}, 0) != 0
    """.replace("{path!r}", repr(bytes(tmp_path / "broken")))
    cache = str(tmp_path / "cache")
    repository = Repository(make_project, {"test_a.py": hidden}, MOUSE_RESULTS_CACHE=cache)
    (tmp_path / "broken").touch()
    assert counts(repository.main.run("--all")) == (0, 1, 0)

    assert counts(repository.clone().run()) == (0, 1, 0)


@pytest.fixture
def s3() -> Iterator[dict[str, str]]:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    command = [program(S3), "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def has_a_bucket() -> bool:
        try:
            return urlopen(Request(f"{address}/results", method="PUT")).status == 200
        except OSError:
            return False

    try:
        eventually(has_a_bucket)
        yield {
            "AWS_ENDPOINT_URL": address,
            "AWS_ACCESS_KEY_ID": "a-test-key",
            "AWS_SECRET_ACCESS_KEY": "a-test-secret",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
        }
    finally:
        process.kill()
        process.wait()


def test_a_bucket_is_used_only_where_the_user_names_it(
    make_project: Make, s3: dict[str, str]
) -> None:
    url = "s3://results/shop"
    repository = Repository(make_project, MOUSE_RESULTS_CACHE=url, **s3)
    assert repository.first["warnings"] == []

    assert repository.clone().run()["summary"]["reused"] == 3

    by_the_project = repository.clone(MOUSE_RESULTS_CACHE="")
    by_the_project.write({"pyproject.toml": "", ".env.test": f"MOUSE_RESULTS_CACHE={url}"})
    by_the_project.write({"mouse.toml": f"results_cache = '{url}'"})
    [warning] = by_the_project.run("--all", "--record")["warnings"]
    assert "only MOUSE_RESULTS_CACHE may name a URL" in warning
    with urlopen(f"{s3['AWS_ENDPOINT_URL']}/results") as listing:
        assert listing.read().count(b"<Key>") == 1

    missing = repository.clone(MOUSE_RESULTS_CACHE="s3://absent/shop").run("--all", "--record")
    assert (counts(missing), len(missing["warnings"])) == ((3, 0, 0), 1)
