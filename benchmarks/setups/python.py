"""pytest, unittest and behave."""

from benchmarks.setups.model import Setup

SETUPS: list[Setup] = []
