"""Keeps glibc from holding on to freed memory. With another C library these do nothing."""

import ctypes

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Short-lived threads would come to have eight heaps a core, each keeping some megabytes."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
