from tests.mqtt.conftest import broker, needs_mosquitto

__all__ = ["broker", "needs_mosquitto"]
