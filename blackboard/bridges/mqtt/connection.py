"""One connection to a broker, and making the next when it breaks."""

import asyncio
import logging
import math
import random
import socket
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Self, TypeVar

import aiomqtt
from paho.mqtt.client import MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from blackboard.bridges.mqtt.access import Access
from blackboard.bridges.mqtt.limits import Limits
from blackboard.events import MAX_EVENT_BYTES

T = TypeVar("T")

_KEEPALIVE_S = 15
_SESSION_S = 7 * 24 * 3600  # as long as a board keeps events
_MOST_UNACKNOWLEDGED = 100
_MOST_UNREAD_BYTES = 8 * 1024 * 1024
_MESSAGE_OVERHEAD_BYTES = 1024
_FIRST_PAUSE_S = 0.1
_LONGEST_PAUSE_S = 10.0

# Errors are reported once, in the bridge's own words.
_SILENT = logging.Logger("mqtt", level=logging.CRITICAL + 1)


def properties(packet: int, **values: int) -> Properties:
    made = Properties(packet)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        setattr(made, name, value)
    return made


class Connection(aiomqtt.Client):
    """aiomqtt acknowledges a message before it is stored, and hides refusals. This one does not.

    Its public API offers neither, so this class, and no other code, uses its protected members.
    """

    def __init__(
        self,
        access: Access,
        identifier: str,
        *,
        complain: Callable[[str], None],
        is_lasting: bool = False,
        will: aiomqtt.Will | None = None,
    ) -> None:
        super().__init__(
            access.broker.host,
            access.broker.port,
            identifier=identifier,
            protocol=aiomqtt.ProtocolVersion.V5,
            clean_start=not is_lasting,
            properties=properties(
                PacketTypes.CONNECT,
                SessionExpiryInterval=_SESSION_S if is_lasting else 0,
                ReceiveMaximum=_MOST_UNACKNOWLEDGED,
                MaximumPacketSize=2 * MAX_EVENT_BYTES,
            ),
            will=will,
            keepalive=_KEEPALIVE_S,
            tls_context=access.tls,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=_SILENT,
        )
        if access.username:
            self._client.username_pw_set(access.username, access.password)  # type: ignore[arg-type]
        self._client.manual_ack_set(True)
        self.limits = Limits()  # known once it is connected
        self._complain = complain
        self._unread: asyncio.Queue[MQTTMessage] = asyncio.Queue()
        self._unread_bytes = 0
        # Or asyncio would print a break that nobody happened to be waiting for.
        self._disconnected.add_done_callback(lambda ended: ended.cancelled() or ended.exception())

    async def __aenter__(self) -> Self:
        try:
            return await super().__aenter__()
        except aiomqtt.MqttError:
            self._client.disconnect()  # a broker that was only slow would still let it in
            raise

    async def receive(self) -> MQTTMessage:
        message = await self._unread.get()
        self._unread_bytes -= len(message.payload) + _MESSAGE_OVERHEAD_BYTES
        return message

    def acknowledge(self, message: MQTTMessage) -> None:
        self._client.ack(message.mid, message.qos)

    async def watch(self) -> None:
        """Raises MqttError once the connection breaks."""
        await asyncio.wait([self._disconnected])
        raise aiomqtt.MqttError("the connection broke")

    def _on_connect(
        self,
        client: Any,
        userdata: Any,
        flags: Any,
        reason_code: ReasonCode,
        properties: Properties | None = None,
    ) -> None:
        self.limits = Limits.stated_in(properties)
        # paho ignores the broker's limit, and its setter refuses once there is a connection.
        client._max_inflight_messages = min(
            client.max_inflight_messages, self.limits.most_in_flight
        )
        super()._on_connect(client, userdata, flags, reason_code, properties)

    def _on_message(self, client: Any, userdata: Any, message: MQTTMessage) -> None:
        # The broker holds back at QoS 1, but nothing limits a flood at QoS 0.
        if message.qos == 0 and self._unread_bytes > _MOST_UNREAD_BYTES:
            self._complain("dropping a flood of messages at QoS 0; publish at QoS 1")
            return
        self._unread_bytes += len(message.payload) + _MESSAGE_OVERHEAD_BYTES
        self._unread.put_nowait(message)

    def _on_publish(
        self, client: Any, userdata: Any, mid: int, reason_code: ReasonCode, properties: Properties
    ) -> None:
        if reason_code.is_failure:
            self._complain(f"the broker refused a message, which is lost: {reason_code}")
        super()._on_publish(client, userdata, mid, reason_code, properties)

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        def write() -> None:
            try:
                client.loop_write()
            except Exception as error:
                if not self._disconnected.done():
                    self._disconnected.set_exception(error)

        def await_room() -> None:
            # aiomqtt would watch the descriptor even if the broker had closed it meanwhile.
            if sock.fileno() >= 0:
                self._loop.add_writer(sock.fileno(), write)

        self._loop.call_soon_threadsafe(await_room)

    async def _wait_for(self, fut: Awaitable[T], timeout: float | None) -> T:
        # Python 3.11's `wait_for`, which aiomqtt uses, can swallow a cancellation.
        try:
            async with asyncio.timeout(None if timeout == math.inf else timeout or self.timeout):
                return await (asyncio.shield(fut) if asyncio.isfuture(fut) else fut)
        except TimeoutError:
            raise aiomqtt.MqttError("the broker does not answer") from None


async def keep_trying(attempt: Callable[[], Awaitable[None]], tell: Callable[[str], None]) -> None:
    """Until an attempt returns. The pauses grow, and differ, so that bridges do not come at once."""
    pause_s = _FIRST_PAUSE_S
    while True:
        began_at = time.monotonic()
        try:
            return await attempt()
        except aiomqtt.MqttError as error:
            tell(str(error))
        if time.monotonic() > began_at + _LONGEST_PAUSE_S:
            pause_s = _FIRST_PAUSE_S
        await asyncio.sleep(pause_s * random.uniform(0.5, 1))
        pause_s = min(pause_s * 2, _LONGEST_PAUSE_S)


async def together(*work: Coroutine[Any, Any, None]) -> None:
    """Until the first of these ends, and as it does."""
    tasks = list(map(asyncio.create_task, work))
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in ended:
        task.result()
