"""Jest and Vitest."""

from benchmarks.setups.model import Setup

SETUPS: list[Setup] = []
