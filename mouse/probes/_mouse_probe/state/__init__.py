"""Finds the state that a test leaves behind for later tests."""
