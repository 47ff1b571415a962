"""Events to and from a broker. Neither side lets go of one before the other has it."""

import asyncio
import math
import time
from contextlib import aclosing

import aiomqtt
from paho.mqtt.client import MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from blackboard.bridges.crossing import ALWAYS_ACCEPTED, Crossing
from blackboard.bridges.daemon_link import DaemonLink
from blackboard.bridges.mqtt.access import CA_VARIABLE, Access
from blackboard.bridges.mqtt.connection import Connection, keep_trying, together
from blackboard.bridges.mqtt.limits import Limits
from blackboard.bridges.mqtt.payloads import read_payload
from blackboard.bridges.targets import PASSWORD_VARIABLE, USERNAME_VARIABLE
from blackboard.errors import InvalidEventError
from blackboard.events import Event

_ANSWER_S = 30.0
_MOST_TRIES = 4
_SMALL_BYTES = 1024
_COMPLAINTS_A_MINUTE = 10
_HINTS = {
    "authorized": f"check {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}, and the broker's ACL",
    "password": f"check {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}",
    "CERTIFICATE_VERIFY_FAILED": f"name its authority's certificate in {CA_VARIABLE}",
    "protocol version": "the broker must speak MQTT 5",
}


class Exchange:
    def __init__(self, crossing: Crossing, access: Access, daemon: DaemonLink) -> None:
        self._crossing = crossing
        self._access = access
        self._broker = access.broker
        self._daemon = daemon
        self._problem: str | None = None
        self._complaints: dict[str, float] = {}
        self._tries: dict[int, int] = {}  # by `seq`, for the event whose answer is awaited
        self._largest_sent_bytes = _SMALL_BYTES
        self._limits = Limits()
        self._is_connected = asyncio.Event()

    @property
    def is_connected(self) -> bool:
        return self._is_connected.is_set()

    async def limits(self) -> Limits:
        """Waits until it is connected."""
        await self._is_connected.wait()
        return self._limits

    async def run(self) -> None:
        await keep_trying(self._while_connected, self._tell)

    async def _while_connected(self) -> None:
        identifier = f"bbe{self._crossing.identity}"
        async with Connection(
            self._access, identifier, complain=self.complain, is_lasting=True
        ) as connection:
            if connection.limits != self._limits:
                self._limits = connection.limits
                for shortcoming in self._limits.shortcomings():
                    self._crossing.say(shortcoming)
            self._is_connected.set()
            try:
                await together(
                    connection.watch(), self._receive(connection), self._send(connection)
                )
            finally:
                self._is_connected.clear()

    async def _receive(self, connection: Connection) -> None:
        options = SubscribeOptions(
            qos=1, noLocal=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND
        )
        topics = sorted(map(self._broker.topic, self._crossing.accepted))
        answers = await connection.subscribe([(topic, options) for topic in topics])
        for topic, answer in zip(topics, answers, strict=False):
            if isinstance(answer, ReasonCode) and answer.is_failure:
                self.complain(f"the broker will not deliver {topic}: {answer}")
        self._problem = None
        self._crossing.say(f"connected to {self._broker}")
        while True:
            message = await connection.receive()
            is_new = self._take(message)
            connection.acknowledge(message)
            if is_new and message.topic == self._broker.topic(ALWAYS_ACCEPTED):
                await self._daemon.ready()
            await asyncio.sleep(0)  # a backlog must not hold up what goes out

    def _take(self, message: MQTTMessage) -> bool:
        event_type = message.topic.removeprefix(self._broker.topic(""))
        # The session still has the subscriptions of earlier runs, which may have accepted more.
        if message.retain or event_type not in self._crossing.accepted:
            return False
        try:
            data, agent, event_id = read_payload(event_type, message.payload)
            return self._crossing.take(event_type, data, agent=agent, event_id=event_id)
        except InvalidEventError as error:
            self.complain(f"dropped a message on {message.topic}: {error}")
            return False

    async def _send(self, connection: Connection) -> None:
        async with aclosing(self._crossing.outgoing()) as batches:
            async for batch in batches:
                # After a break they go singly, so that only the event that caused it is blamed.
                for part in [[event] for event in batch] if self._tries else [batch]:
                    await self._publish(connection, part)

    async def _publish(self, connection: Connection, events: list[Event]) -> None:
        payloads = [event.to_json().encode() for event in events]
        if self._is_too_large(events[0], len(payloads[0])):
            self._crossing.sent(events[0])
            return
        topics = [self._broker.topic(event.event_type) for event in events]
        qos = connection.limits.qos
        answers = [
            asyncio.create_task(connection.publish(topic, payload, qos=qos, timeout=math.inf))
            for topic, payload in zip(topics, payloads, strict=True)
        ]
        try:
            for event, payload, answer in zip(events, payloads, answers, strict=True):
                self._tries = {event.seq: self._tries.get(event.seq, 0) + 1}
                async with asyncio.timeout(_ANSWER_S):
                    await answer
                self._tries = {}
                self._largest_sent_bytes = max(self._largest_sent_bytes, len(payload))
                self._crossing.sent(event)
        except TimeoutError:
            raise aiomqtt.MqttError("the broker does not answer") from None
        finally:
            for answer in answers:
                answer.cancel()
            await asyncio.gather(*answers, return_exceptions=True)

    def _is_too_large(self, event: Event, size: int) -> bool:
        """A broker hangs up on what is over its limit, and that event would hold up all others."""
        if self._tries.get(event.seq, 0) < _MOST_TRIES or size <= self._largest_sent_bytes:
            return False
        self._crossing.say(
            f"skipped event {event.seq} ({size} bytes), on which the connection broke "
            f"{_MOST_TRIES} times; let the broker take packets of 2 MiB"
        )
        return True

    def _tell(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            hint = next((f"; {hint}" for word, hint in _HINTS.items() if word in problem), "")
            self._crossing.say(f"not connected to {self._broker}, trying again: {problem}{hint}")

    def complain(self, complaint: str) -> None:
        now = time.monotonic()
        self._complaints = {said: at for said, at in self._complaints.items() if at > now - 60}
        if complaint not in self._complaints and len(self._complaints) < _COMPLAINTS_A_MINUTE:
            self._complaints[complaint] = now
            self._crossing.say(complaint)
