"""Package scripts, Mocha, node:test and Playwright."""

from benchmarks.setups.model import Setup

SETUPS: list[Setup] = []
