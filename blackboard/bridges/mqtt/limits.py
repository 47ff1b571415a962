"""What a broker says that it offers, as it lets a client in."""

from collections.abc import Iterator
from typing import NamedTuple, Self


class Limits(NamedTuple):
    most_in_flight: int = 65_535
    retains: bool = True
    qos: int = 1  # the highest that both sides use

    @classmethod
    def stated_in(cls, properties: object) -> Self:
        """By MQTT 5, a property that is absent sets no limit."""
        usual = cls()
        return cls(
            most_in_flight=getattr(properties, "ReceiveMaximum", usual.most_in_flight),
            retains=bool(getattr(properties, "RetainAvailable", usual.retains)),
            qos=min(getattr(properties, "MaximumQoS", usual.qos), usual.qos),
        )

    def shortcomings(self) -> Iterator[str]:
        if not self.retains:
            yield "the broker retains no messages, so a new subscriber must wait for the status"
        if not self.qos:
            yield "the broker takes only QoS 0, so events are lost when the connection breaks"
