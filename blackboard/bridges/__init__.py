"""Bridges: a board's own events go out to a target, and others' come in, once each."""
