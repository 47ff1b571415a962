"""Failures that depend on order, workers or chance."""

from benchmarks.setups.model import Setup

SETUPS: list[Setup] = []
