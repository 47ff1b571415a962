"""Brokers that offer less than Mosquitto does by default."""

import select
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from benchmarks.broker import HOST, Bridge, Mosquitto
from blackboard import Blackboard
from blackboard.location import socket_address
from tests.harness import eventually
from tests.mqtt.clients import Listener

pytestmark = pytest.mark.usefixtures("needs_mosquitto")

PUBLISH, PUBACK = 3, 4
OPEN = "allow_anonymous true"


class Relay:
    """Counts what one client has in flight. Mosquitto states its limit, but forgives a breach."""

    def __init__(self, broker: Mosquitto) -> None:
        self._broker, self._server = broker, socket.create_server((HOST, 0))
        self.url = f"mqtt://{HOST}:{self._server.getsockname()[1]}"
        self.most_in_flight = 0
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        with (
            suppress(OSError),
            self._server,
            self._server.accept()[0] as client,
            socket.create_connection((HOST, self._broker.port)) as broker,
        ):
            unparsed, in_flight = {client: bytearray(), broker: bytearray()}, 0
            while True:
                source = select.select([client, broker], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                unparsed[source] += data
                kinds = list(take_packets(unparsed[source]))
                in_flight += kinds.count(PUBLISH) if source is client else -kinds.count(PUBACK)
                self.most_in_flight = max(self.most_in_flight, in_flight)
                (broker if source is client else client).sendall(data)


def take_packets(data: bytearray) -> Iterator[int]:
    """The type of each whole packet. None here is longer than two bytes can say."""
    while len(data) > 2:
        size = 2 + data[1] if data[1] < 128 else 3 + data[1] - 128 + 128 * data[2]
        if len(data) < size:
            return
        yield data[0] >> 4
        del data[:size]


@pytest.fixture
def root(tmp_path: Path) -> Path:
    (folder := tmp_path / "cart").mkdir()
    return folder


def test_no_more_is_in_flight_than_the_broker_takes(root: Path, tmp_path: Path) -> None:
    with (
        Mosquitto(tmp_path / "broker", [OPEN, "max_inflight_messages 10"]) as broker,
        Listener(broker, tmp_path / "heard") as listener,
        Blackboard.of(root) as board,
        Bridge(root, f"{(relay := Relay(broker)).url}/cart") as bridge,
    ):
        bridge.await_connection()
        with paused(bridge):
            posted = [board.post("NOTE").id for _ in range(120)]
        eventually(lambda: len(listener.heard("cart/NOTE")) >= len(posted))
        assert [event["id"] for event in listener.heard("cart/NOTE")] == posted
    assert 1 < relay.most_in_flight <= 10
    assert bridge.said.count("connected to") == 1


@pytest.mark.parametrize(
    ("setting", "note"),
    [("retain_available false", "retains no messages"), ("max_qos 0", "only QoS 0")],
)
def test_events_the_status_and_the_will_still_go_out(root, tmp_path, setting, note) -> None:
    with (
        Mosquitto(tmp_path / "broker", [OPEN, setting]) as broker,
        Listener(broker, tmp_path / "heard") as listener,
        Blackboard.of(root) as board,
        daemon_socket(board) as daemon,
        Bridge(root, f"{broker.url}/cart") as bridge,
        daemon.accept()[0] as link,
    ):
        link.sendall(b'{"online": true}\n')
        eventually(lambda: {"online": True} in listener.heard("cart/status"))
        board.post("NOTE")
        eventually(lambda: listener.heard("cart/NOTE"))
        bridge.kill()
        eventually(lambda: not listener.heard("cart/status")[-1]["online"])
    assert bridge.said.count(note) == bridge.said.count("connected to") == 1


def test_a_status_that_the_broker_refuses_is_reported(root: Path, tmp_path: Path) -> None:
    (rules := tmp_path / "acl").write_text("topic cart/FILE_CHANGED\n")
    with (
        Mosquitto(tmp_path / "broker", [OPEN, f"acl_file {rules}"]) as broker,
        Blackboard.of(root) as board,
        daemon_socket(board),
        Bridge(root, f"{broker.url}/cart") as bridge,
    ):
        eventually(lambda: "cart/status" in bridge.said)
    assert "Not authorized" in bridge.said


def daemon_socket(board: Blackboard) -> socket.socket:
    with socket_address(board.status_socket) as address:
        server = socket.create_server(address, family=socket.AF_UNIX)
    server.settimeout(60)
    return server


@contextmanager
def paused(bridge: Bridge) -> Iterator[None]:
    """So that it finds a backlog."""
    bridge.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        bridge.process.send_signal(signal.SIGCONT)
