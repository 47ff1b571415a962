"""Declares a hook wrapper in the cheapest style that the project's pluggy has."""

from __future__ import annotations

from typing import Any

import pytest

try:
    outermost = pytest.hookimpl(wrapper=True, tryfirst=True)
    _IS_NEW_STYLE = True
except TypeError:  # before pluggy 1.1
    outermost = pytest.hookimpl(hookwrapper=True, tryfirst=True)
    _IS_NEW_STYLE = False


def result_of(sent: Any) -> Any:
    """`sent` is the value of the wrapper's `yield`, which it must also return."""
    return sent if _IS_NEW_STYLE else sent.get_result()
