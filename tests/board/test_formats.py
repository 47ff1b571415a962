"""A board that a release wrote opens whole in every later one."""

import shutil
from pathlib import Path

from blackboard import Blackboard
from blackboard.bridged_paths import BridgedPaths
from blackboard.bridges import jsonl
from blackboard.bridges.crossing import position_of
from blackboard.log import MIGRATIONS

HERE = Path(__file__).parent


def test_each_format_has_a_fixture() -> None:
    kept = {path.parent.name for path in HERE.glob("format_*/events.db")}
    assert kept == {f"format_{number + 1}" for number in range(len(MIGRATIONS))}


def test_format_2_keeps_its_events_arrivals_and_positions(tmp_path: Path) -> None:
    shutil.copytree(HERE / "format_2", tmp_path / "board")
    with Blackboard(tmp_path / "board") as board:
        assert [event.to_json() for event in board.read()] == [
            '{"seq":1,"id":"4fb1737a03e5475571186977456a0b03","timestamp":"2026-12-25T18:07:54.553Z",'
            '"agent":"editor","event_type":"FILE_CHANGED","data":{"file":"café.py"}}',
            '{"seq":2,"id":"from-afar","timestamp":"2026-12-25T18:07:54.558Z",'
            '"agent":"far","event_type":"FILE_CHANGED","data":{"files":["a.py","b.py"]}}',
            '{"seq":3,"id":"0455fa0212a9878c7192560fa6dcee1d","timestamp":"2026-12-25T18:07:54.558Z",'
            '"agent":"cli","event_type":"NOTE","data":{"count":3,"nested":{"ok":true,"none":null}}}',
        ]
        assert board.own_seqs(1, 3) == {1, 3}
        assert board.subscribe(name="reader").next_nowait().seq == 2
        assert position_of(board, "mqtt://broker.example:1883/shop").load() == 1
        cursor = jsonl._load(jsonl._store_of(board, Path("/srv/shop/events.jsonl")))
        assert cursor[:3] == ("0" * 32, 1234, 55)
        assert board.post("A").seq == 4


def test_a_bridged_path_is_a_link_named_by_its_digest(tmp_path: Path) -> None:
    (tmp_path / "bridged").mkdir()
    (tmp_path / "bridged/c952ef83c6845b6c").symlink_to("/srv/shop/events.jsonl")
    paths = BridgedPaths(tmp_path)
    assert paths.read() == {"/srv/shop/events.jsonl"}
    paths.discard(Path("/srv/shop/events.jsonl"))
    assert not paths.read()
