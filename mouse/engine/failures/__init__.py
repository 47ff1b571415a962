"""Explains failures: their class, and the change to blame."""
