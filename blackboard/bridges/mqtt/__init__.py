"""The bridge to an MQTT 5 broker."""

import asyncio
import os

from blackboard.bridges.crossing import Crossing
from blackboard.bridges.mqtt.access import read_access
from blackboard.bridges.mqtt.connection import together
from blackboard.bridges.mqtt.events import Exchange
from blackboard.bridges.mqtt.status import mirror_status
from blackboard.bridges.targets import Broker


async def carry(crossing: Crossing, broker: Broker) -> None:
    """Until cancelled, whatever becomes of the broker."""
    access = read_access(broker, os.environ, crossing.say)
    has_daemon = asyncio.Event()
    await together(
        Exchange(crossing, access, has_daemon).run(), mirror_status(crossing, access, has_daemon)
    )
