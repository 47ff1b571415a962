"""The bridge to an MQTT 5 broker."""

import os

from blackboard.bridges.crossing import Crossing
from blackboard.bridges.daemon_link import DaemonLink
from blackboard.bridges.mqtt.access import read_access
from blackboard.bridges.mqtt.connection import together
from blackboard.bridges.mqtt.events import Exchange
from blackboard.bridges.mqtt.status import mirror_status
from blackboard.bridges.targets import Broker


async def carry(crossing: Crossing, broker: Broker) -> None:
    """Until cancelled, whatever becomes of the broker."""
    access = read_access(broker, os.environ, crossing.say)
    daemon = DaemonLink(crossing.board.status_socket)
    exchange = Exchange(crossing, access, daemon)
    await together(exchange.run(), mirror_status(crossing, access, daemon, exchange))
