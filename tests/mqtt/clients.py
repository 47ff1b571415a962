"""Mosquitto's own clients, as a user types them."""

import json
import subprocess
from pathlib import Path
from typing import Any

from benchmarks.broker import HOST, Mosquitto, Service
from tests.harness import eventually


def _client(name: str, broker: Mosquitto, topic: str) -> list[str]:
    return [f"mosquitto_{name}", "-h", HOST, "-p", str(broker.port), "-t", topic]


def publish(broker: Mosquitto, topic: str, payload: str | bytes, *options: str) -> None:
    payload = payload.encode() if isinstance(payload, str) else payload
    source = [] if "-l" in options else ["-s" if payload else "-n"]
    command = [*_client("pub", broker, topic), "-q", "1", *source, *options]
    subprocess.run(command, input=payload, check=True, timeout=60)


def retained(broker: Mosquitto, topic: str) -> Any:
    command = [*_client("sub", broker, topic), "-C", "1"]
    return json.loads(subprocess.check_output(command, timeout=60))


class Listener(Service):
    def __init__(self, broker: Mosquitto, log: Path) -> None:
        self._broker = broker
        super().__init__([*_client("sub", broker, "#"), "-v"], log)

    def start(self) -> None:
        super().start()
        # Not one retained message at QoS 1, since some brokers offer neither.
        knock = [*_client("pub", self._broker, "ready"), "-m", "{}"]
        eventually(lambda: subprocess.run(knock, check=True, timeout=60) and self.heard("ready"))

    def heard(self, topic: str) -> list[Any]:
        lines = (line.partition(" ") for line in self.said.split("\n")[:-1])
        return [json.loads(payload) for name, _, payload in lines if name == topic]
