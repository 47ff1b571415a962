"""What each key does in the live view."""

import re
from typing import NamedTuple

from mouse.model.report import Failure
from mouse.present.live.state import ViewState

QUIT = "quit"


class Subcommand(NamedTuple):
    """One of Mouse's own, which the view starts."""

    arguments: list[str]
    takes_the_terminal: bool = True


_KEY = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|O[A-Z])|.", re.DOTALL)
_ESCAPE, _ENTER, _ERASE, _END_OF_INPUT = "\x1b", "\r\n", "\x7f\x08", "\x04"
_NEXT, _PREVIOUS = ("j", "\x1b[B", "\x1bOB", "\t"), ("k", "\x1b[A", "\x1bOA", "\x1b[Z")
_ON_A_FAILURE = {
    "r": ("run",),
    "o": ("run", "--show-output"),
    "d": ("debug",),
    "u": ("update-snapshots",),
    "F": ("focus",),
}


def commands_for(typed: str, state: ViewState) -> list[str | Subcommand]:
    """Changes what is looked at. Returns commands for the daemon, subcommands, or QUIT."""
    pressed = (_press(key, state) for key in _KEY.findall(typed))
    return [command for command in pressed if command]


def _press(key: str, state: ViewState) -> str | Subcommand | None:
    state.notice = ""
    if state.runner_args is not None:
        return _type_arguments(key, state)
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
    elif key == "F" and state.report.focus:
        return Subcommand(["focus", "--clear"], takes_the_terminal=False)
    elif key == ":" and state.entries:
        state.runner_args = ""
    elif key in _ON_A_FAILURE:
        return _on_the_failure(state, *_ON_A_FAILURE[key])
    elif key == "l" and (failure := state.failure) and (places := _places(failure)):
        return Subcommand(["affected", "--", *places])
    else:
        return {"a": "run_all", "f": "run_failing", "q": QUIT, _END_OF_INPUT: QUIT}.get(key)
    return None


def _on_the_failure(state: ViewState, name: str, *flags: str) -> Subcommand | None:
    """With no failure to choose, `o` shows the output of the tests in focus, or of the last save."""
    if failure := state.failure:
        suite = [] if name == "focus" else [f"--suite={failure.suite}"]
        return Subcommand([name, *flags, *suite, "--", failure.test_id], name != "focus")
    names = state.report.focus or state.report.changed_files
    return Subcommand([name, *flags, "--", *names]) if flags and names else None


def _places(failure: Failure) -> list[str]:
    """The edited line that is blamed, or else where the exception was raised."""
    edited = [change.place for change in failure.related_changes if change.line]
    return edited[:1] or [*filter(None, [failure.raised_at])]


def _type_arguments(key: str, state: ViewState) -> Subcommand | None:
    typed, state.runner_args = state.runner_args or "", None
    if key in _ENTER:
        return _on_the_failure(state, "run", f"--runner-args={typed}")
    if key != _ESCAPE:
        state.runner_args = typed[:-1] if key in _ERASE else typed + key * key.isprintable()
    return None


def _type(key: str, state: ViewState) -> None:
    if key in _ENTER:
        state.is_typing = False
    elif key in _ERASE:
        state.filter = state.filter[:-1]
    elif key.isprintable():
        state.filter += key
