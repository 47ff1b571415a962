"""Edits to files that are no source code."""

from benchmarks.setups.model import Setup

SETUPS: list[Setup] = []
