"""Keeps the retained `PREFIX/status` true.

It has a connection of its own, and only while a daemon serves this board: a backlog of events does
not make it late, and a bridge that only listens in on a prefix leaves no will there.
"""

import asyncio
import json
from contextlib import suppress

import aiomqtt
from paho.mqtt.packettypes import PacketTypes

from blackboard.bridges.crossing import Crossing
from blackboard.bridges.daemon_link import DaemonLink
from blackboard.bridges.mqtt.access import Access
from blackboard.bridges.mqtt.connection import Connection, keep_trying, properties, together
from blackboard.bridges.mqtt.events import Exchange

TOPIC = "status"
OFFLINE = json.dumps({"online": False, "status": "unknown"}).encode()

_FAREWELL_S = 1.0
# A broker that crashes forgets wills, yet may keep what was retained. So that has to lapse.
_EXPIRY_S = 60
_REFRESH_S = 20
_FAILURES_TO_REPORT = 3


async def mirror_status(
    crossing: Crossing, access: Access, daemon: DaemonLink, exchange: Exchange
) -> None:
    while True:
        await daemon.connect()
        mirror = _Mirror(crossing, access, exchange)
        await together(daemon.follow(mirror.hear), keep_trying(mirror.publish, mirror.failed))


class _Mirror:
    def __init__(self, crossing: Crossing, access: Access, exchange: Exchange) -> None:
        self._access = access
        self._exchange = exchange
        self._failures = 0  # in a row
        self._identifier = f"bbs{crossing.identity}"
        self._topic = access.broker.topic(TOPIC)
        self._latest = OFFLINE
        self._news = asyncio.Event()

    def hear(self, status: bytes) -> None:
        self._latest = status
        self._news.set()

    def failed(self, problem: str) -> None:
        """What breaks both connections is for the other one to report."""
        self._failures += 1
        if self._failures >= _FAILURES_TO_REPORT and self._exchange.is_connected:
            self._complain(problem)

    def _complain(self, problem: str) -> None:
        self._exchange.complain(f"cannot publish {self._topic}: {problem}")

    async def publish(self) -> None:
        # A broker turns away a client whose will it cannot keep, so its limits must be known first.
        limits = await self._exchange.limits()
        qos, retain = limits.qos, limits.retains
        will = aiomqtt.Will(self._topic, OFFLINE, qos=qos, retain=retain)
        async with Connection(
            self._access, self._identifier, will=will, complain=self._complain
        ) as connection:
            try:
                await together(connection.watch(), self._keep_fresh(connection))
            finally:
                # Leaving in good order cancels the will.
                with suppress(aiomqtt.MqttError):
                    await connection.publish(
                        self._topic, OFFLINE, qos=qos, retain=retain, timeout=_FAREWELL_S
                    )

    async def _keep_fresh(self, connection: Connection) -> None:
        lapsing = properties(PacketTypes.PUBLISH, MessageExpiryInterval=_EXPIRY_S)
        qos, retain = connection.limits.qos, connection.limits.retains
        while True:
            self._news.clear()
            await connection.publish(
                self._topic, self._latest, qos=qos, retain=retain, properties=lapsing
            )
            self._failures = 0
            with suppress(TimeoutError):
                async with asyncio.timeout(_REFRESH_S):
                    await self._news.wait()
