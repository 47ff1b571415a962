"""Targets, who is trusted with what, and the board's side of a bridge. No network."""

from pathlib import Path

import pytest

from blackboard import Blackboard, BlackboardError
from blackboard.bridges.crossing import Crossing
from blackboard.bridges.targets import parse_target
from blackboard.log import Retention
from mouse.model.errors import MouseError
from mouse.project.bridges import environment_for
from mouse.project.settings import load_settings

SECRET = {"BLACKBOARD_MQTT_PASSWORD": "sesame"}


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("MQTT://Broker.invalid/Team/cart/", "mqtt://broker.invalid:1883/Team/cart"),
        ("mqtts://[::1]/my%20cart", "mqtts://[::1]:8883/my cart"),
        ("mqtt://h.invalid:9/ann%40laptop/5%25", "mqtt://h.invalid:9/ann%40laptop/5%25"),
    ],
)
def test_a_broker_has_one_spelling_that_reads_back(text: str, normal: str) -> None:
    broker = parse_target(text, Path())
    assert str(broker) == normal
    assert parse_target(normal, Path()) == broker


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("mqtt://ann:sesame@h.invalid/cart", "BLACKBOARD_MQTT_PASSWORD"),
        ("mqtt://ann:sesame/@h.invalid/cart", "BLACKBOARD_MQTT_PASSWORD"),
        ("mqtt://h.invalid/cart?password=sesame", "mqtt://HOST"),
        ("mqtt://h.invalid:99999/cart", "mqtt://HOST"),
        ("mqtt:///cart", "mqtt://HOST"),
        ("http://h.invalid/cart", "mqtt://HOST"),
        ("board.txt", r"\.jsonl"),
        ("mqtt://h.invalid", "no prefix"),
        *((f"mqtt://h.invalid/{bad}", "topic") for bad in ("a/+", "a/#", "$SYS", "a%00")),
    ],
)
def test_a_bad_target_gets_advice_and_is_not_quoted(text: str, advice: str, tmp_path: Path) -> None:
    (tmp_path / "mouse.toml").write_text(f'bridges = ["{text}"]')
    with pytest.raises(MouseError) as raised:
        load_settings(tmp_path, {})
    raised.match(advice)
    assert "sesame" not in str(raised.value)


def test_a_projects_files_get_no_other_host_and_no_password() -> None:
    far, near = (parse_target(f"mqtts://{h}:9/cart", Path()) for h in ("h.invalid", "127.0.0.1"))
    assert environment_for(near, SECRET | {"PATH": "/bin"}) == {"PATH": "/bin"}
    for others in ("", "mqtt://h.invalid:9", "mqtts://h.invalid", "mqtts://h.invalid.invalid:9"):
        with pytest.raises(MouseError, match=r"MOUSE_TRUSTED_BROKERS=mqtts://h\.invalid:9"):
            environment_for(far, SECRET | {"MOUSE_TRUSTED_BROKERS": others})
    for given in ({"MOUSE_TRUSTED_BROKERS": "mqtts://H.invalid:9/"}, {"MOUSE_BRIDGES": str(far)}):
        assert environment_for(far, SECRET | given) == SECRET | given


def test_one_bridge_at_a_time_keeps_its_identity(tmp_path: Path) -> None:
    with Blackboard(tmp_path) as board:
        with (
            Crossing(board, "there", accept=(), say=print) as first,
            pytest.raises(BlackboardError, match="already bridged"),
        ):
            Crossing(board, "there", accept=(), say=print)
        with Crossing(board, "there", accept=(), say=print) as second:
            assert second.identity == first.identity


def test_foreign_events_stay_foreign_through_pruning(tmp_path: Path) -> None:
    with Blackboard(tmp_path, retention=Retention(max_bytes=2000)) as board:
        for number in range(50):
            board.post("OWN")
            for is_new in (True, False):
                taken = board.admit("FOREIGN", {}, agent="a", event_id=str(number), bridge="b")
                assert taken is is_new
        assert board.own_seqs(0, 100) == {event.seq for event in board.read("OWN")}
        assert len(board.read()) < 100
