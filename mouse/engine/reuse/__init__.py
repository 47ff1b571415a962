"""Stored results that stand in for a run, and the recorded inputs that say when they may."""
