"""Go and Cargo."""

from benchmarks.setups.model import Setup

SETUPS: list[Setup] = []
