"""`blackboard bridge`, with a real Mosquitto."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from benchmarks.bridge import Tally, cross
from benchmarks.broker import HOST, LOSSLESS, Bridge, Mosquitto
from blackboard import Blackboard
from tests.harness import eventually, need
from tests.mqtt.clients import Listener, publish

pytestmark = pytest.mark.usefixtures("needs_mosquitto")

CHANGED = "team/cart/FILE_CHANGED"


@pytest.fixture
def root(tmp_path: Path) -> Path:
    (folder := tmp_path / "cart").mkdir()
    return folder


@pytest.fixture
def board(root: Path) -> Iterator[Blackboard]:
    with Blackboard.of(root) as opened:
        yield opened


def test_nothing_is_lost_or_repeated_through_restarts_and_kills(tmp_path: Path) -> None:
    sound = Tally(lost=0, twice=0, is_in_order=True, echoes=0)
    assert cross(tmp_path, events=300, rounds=1, seed=1) == [sound, sound]
    manual = (Path(__file__).parents[2] / "docs/bridges.md").read_text()
    assert set(LOSSLESS) <= set(manual.splitlines())


def test_only_sound_and_wanted_messages_come_in_and_none_goes_back(
    broker: Mosquitto, root: Path, board: Blackboard, tmp_path: Path
) -> None:
    whole = {"id": "e1", "agent": "ed", "event_type": "FILE_CHANGED", "data": {"file": "whole"}}
    board.post("NOTE", {"is": "older than the bridge"})
    publish(broker, CHANGED, '{"file": "retained"}', "-r")
    with Bridge(root, f"{broker.url}/team/cart/", "--accept", "NOTE") as bridge:
        bridge.await_connection()
        own = board.post("NOTE", {"is": "own"})
        for payload in [
            '\ufeff{"file": "src/é.py"}\r\n',
            json.dumps(whole),
            json.dumps(whole),
            *("", "src/cart.py", b"\xff\xfe", "[1]", '{"n": NaN}', "[" * 100_000),
            *(json.dumps(whole | {"id": bad}) for bad in ("gap-1-2", ["x"], "x" * 999)),
            json.dumps(whole | {"id": "e2", "event_type": "TEST_RESULT"}),
            json.dumps(whole | {"id": "e3", "agent": 7}),
            *(json.dumps({"file": "x" * size}) for size in (1_100_000, 2_200_000)),
        ]:
            publish(broker, CHANGED, payload)
        publish(broker, "team/cart/NOTE", own.to_json())
        publish(broker, "team/cart/TEST_RESULT", "{}")
        publish(broker, "team/other/FILE_CHANGED", '{"file": "of another project"}')
        with Listener(broker, tmp_path / "heard") as listener:
            publish(broker, "team/cart/NOTE", '{"is": "foreign"}')
            eventually(lambda: len(board.read("NOTE")) == 3)
            last = board.post("NOTE", {"is": "last"})
            eventually(lambda: json.loads(last.to_json()) in listener.heard("team/cart/NOTE"))
            assert len(listener.heard("team/cart/NOTE")) == 2
            assert listener.heard(CHANGED) == [{"file": "retained"}]
        assert bridge.stop() == 0
    assert [(event.agent, event.data) for event in board.read(after=own.seq)] == [
        ("mqtt", {"file": "src/é.py"}),
        ("ed", {"file": "whole"}),
        ("mqtt", {"is": "foreign"}),
        ("anonymous", {"is": "last"}),
    ]
    assert f"dropped a message on {CHANGED}: it is not JSON" in bridge.said
    assert bridge.said.count("connected to") == 1
    assert "Traceback" not in bridge.said
    assert " as bbs" not in broker.said  # with no daemon, it leaves the status alone


def test_tls_is_verified_the_password_stays_secret_and_a_limit_holds_nothing_up(
    root: Path, board: Blackboard, tmp_path: Path
) -> None:
    need(shutil.which("openssl"), "OpenSSL")
    key, certificate, passwords = (str(tmp_path / name) for name in ("key", "cert", "passwords"))
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    named = ["-addext", f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *named], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "ann", "right-sésame"], check=True)
    settings = [f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}"]
    right = {
        "BLACKBOARD_MQTT_USERNAME": "ann",
        "BLACKBOARD_MQTT_PASSWORD": "right-sésame",
        "BLACKBOARD_MQTT_CA_FILE": certificate,
    }
    with Mosquitto(tmp_path / "broker", [*settings, "max_packet_size 4096"]) as broker:
        url = f"mqtts://{HOST}:{broker.port}/cart"
        for wrong, advice in [
            ({"BLACKBOARD_MQTT_CA_FILE": ""}, "certificate in BLACKBOARD_MQTT_CA_FILE"),
            ({"BLACKBOARD_MQTT_PASSWORD": "wrong-sésame"}, "and BLACKBOARD_MQTT_PASSWORD"),
        ]:
            with Bridge(root, url, environ=os.environ | right | wrong) as refused:
                eventually(lambda: advice in refused.said)  # noqa: B023
        assert ": connected to" not in refused.said
        posted = [board.post("NOTE", {"text": "x" * size}) for size in (2000, 5000, 2000)]
        with Bridge(root, url, environ=os.environ | right) as bridge:
            eventually(lambda: f"skipped event {posted[1].seq} " in bridge.said)
            assert bridge.stop() == 0
    assert bridge.said.count("skipped") == 1
    assert "sésame" not in bridge.said
    assert "Traceback" not in bridge.said
