"""Carries out what the engine's state machine decides."""
