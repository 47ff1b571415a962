"""A daemon of an earlier release imports this name to learn that an upgrade is complete."""

import mouse.daemon.supervisor  # noqa: F401
