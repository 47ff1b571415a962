import pytest

from mouse.store import disposables
from tests.endurance.support import benchmark


@pytest.mark.end_to_end
def test_nothing_drifts_over_saves_switches_and_a_rebase(tmp_path):
    options = "--saves=40", "--samples=2", "--verdict-every=13", "--untimed"
    assert "1 rebases" in benchmark("soak", tmp_path, *options)


def test_bytecode_of_deleted_sources_goes_and_the_rest_is_held_to_its_share(tmp_path, monkeypatch):
    monkeypatch.setattr(disposables, "MAX_BYTECODE_BYTES", 250)
    folder = tmp_path / f"state/bytecode{tmp_path}"
    (folder / "gone").mkdir(parents=True)
    (folder / "gone/a.cpython-311.pyc").touch()
    for name in "abc":
        (tmp_path / f"{name}.py").touch()
        (folder / f"{name}.cpython-311.pyc").write_bytes(bytes(100))
    disposables.prune_bytecode(tmp_path / "state")
    assert [path.suffix for path in folder.iterdir()] == [".pyc", ".pyc"]


def test_overgrown_suites_are_emptied(tmp_path, monkeypatch):
    monkeypatch.setattr(disposables, "MAX_SUITES_BYTES", 50)
    scratch = tmp_path / "suites/unit"
    (scratch / "cache").mkdir(parents=True)
    (scratch / "cache/entry").write_bytes(bytes(100))
    assert disposables.are_suites_overgrown(tmp_path)
    disposables.empty_suites(tmp_path)
    assert [path.name for path in scratch.iterdir()] == ["lock"]
