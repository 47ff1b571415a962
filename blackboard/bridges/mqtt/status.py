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

TOPIC = "status"
OFFLINE = json.dumps({"online": False, "status": "unknown"}).encode()

_FAREWELL_S = 1.0
# A broker that crashes forgets wills, yet may keep what was retained. So that has to lapse.
_EXPIRY_S = 60
_REFRESH_S = 20


async def mirror_status(crossing: Crossing, access: Access, daemon: DaemonLink) -> None:
    while True:
        await daemon.connect()
        mirror = _Mirror(crossing, access)
        await together(daemon.follow(mirror.hear), keep_trying(mirror.publish, lambda _: None))


class _Mirror:
    def __init__(self, crossing: Crossing, access: Access) -> None:
        self._access = access
        self._identifier = f"bbs{crossing.identity}"
        self._topic = access.broker.topic(TOPIC)
        self._latest = OFFLINE
        self._news = asyncio.Event()

    def hear(self, status: bytes) -> None:
        self._latest = status
        self._news.set()

    async def publish(self) -> None:
        will = aiomqtt.Will(self._topic, OFFLINE, qos=1, retain=True)
        async with Connection(
            self._access, self._identifier, will=will, complain=lambda _: None
        ) as connection:
            try:
                await together(connection.watch(), self._keep_fresh(connection))
            finally:
                # Leaving in good order cancels the will.
                with suppress(aiomqtt.MqttError):
                    await connection.publish(
                        self._topic, OFFLINE, qos=1, retain=True, timeout=_FAREWELL_S
                    )

    async def _keep_fresh(self, connection: Connection) -> None:
        lapsing = properties(PacketTypes.PUBLISH, MessageExpiryInterval=_EXPIRY_S)
        while True:
            self._news.clear()
            await connection.publish(
                self._topic, self._latest, qos=1, retain=True, properties=lapsing
            )
            with suppress(TimeoutError):
                async with asyncio.timeout(_REFRESH_S):
                    await self._news.wait()
