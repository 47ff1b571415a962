"""Asks a language model about failures."""
