"""What each key does in the live view."""

import re

from mouse.present.live.state import ViewState

QUIT = "quit"

_KEY = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O[A-Z])|.", re.DOTALL)
_ESCAPE, _ENTER, _ERASE, _END_OF_INPUT = "\x1b", "\r\n", "\x7f\x08", "\x04"
_NEXT, _PREVIOUS = ("j", "\x1b[B", "\x1bOB", "\t"), ("k", "\x1b[A", "\x1bOA", "\x1b[Z")


def commands_for(typed: str, state: ViewState) -> list[str]:
    """Changes what is looked at, and returns what is for the daemon to do, or QUIT."""
    pressed = (_press(key, state) for key in _KEY.findall(typed))
    return [command for command in pressed if command]


def _press(key: str, state: ViewState) -> str | None:
    if key == _ESCAPE:
        state.filter, state.is_typing, state.shows_trace = "", False, False
    elif state.is_typing and len(key) == 1:
        _type(key, state)
    elif key in _NEXT or key in _PREVIOUS:
        state.step(1 if key in _NEXT else -1)
    elif key in _ENTER:
        state.shows_trace = not state.shows_trace and bool(state.entries)
    elif key == "/":
        state.is_typing = True
    elif key == "p":
        return "resume" if state.is_paused else "pause"
    else:
        return {"a": "run_all", "f": "run_failing", "q": QUIT, _END_OF_INPUT: QUIT}.get(key)
    return None


def _type(key: str, state: ViewState) -> None:
    if key in _ENTER:
        state.is_typing = False
    elif key in _ERASE:
        state.filter = state.filter[:-1]
    elif key.isprintable():
        state.filter += key
