"""Gives freed memory back to the system."""

import ctypes


def release_free_memory() -> None:
    """glibc keeps what threads have freed, which over thousands of saves doubles its heap."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
