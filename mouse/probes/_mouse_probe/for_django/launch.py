"""Starts the project's own script for Django's tests, with the probe in it."""

from __future__ import annotations

import importlib
import os
import runpy
import sys
import traceback
from contextlib import suppress

from ..for_unittest.session import Session
from ..launch import begin, exit_code_of
from ..patching import when_imported
from .databases import take_over
from .hooks import Hooks

# These can be imported before there are settings.
_PRELOADED = ("django.test.runner", "django.core.management.commands.migrate", "django.urls")


def main(descriptor: int) -> None:
    if not (start := begin(descriptor, "django")):
        return
    take_over(start)
    if start.job.get("pause") == "early":
        with suppress(Exception):
            list(map(importlib.import_module, _PRELOADED))
    session = Session(start)
    hooks = Hooks(session)
    when_imported("django.test.runner", hooks.patch)
    session.perform(lambda: _run(session, hooks))


def _run(session: Session, hooks: Hooks) -> int:
    __tracebackhide__ = True
    recorder, script, pid = session.recorder, session.job["script"], os.getpid()
    file = recorder.file_of(script) if script else "django"
    sys.argv[:] = [session.job["typed_script"] or "-m", *session.job["arguments"]]
    code = 0
    try:
        if script and os.path.basename(script) != "django-admin":
            runpy.run_path(script, run_name="__main__")
        else:
            runpy.run_module("django", run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if recorder.current or pid != os.getpid():
            raise
        code = exit_code_of(ending)
        if isinstance(ending.code, str):
            print(ending.code, file=sys.stderr)
    except Exception as error:
        traceback.print_exc()
        hooks.error, code = hooks.error or error, 1
    if code and hooks.error and not hooks.has_run_tests:
        recorder.fail_to_start(hooks.error, file)
    elif not hooks.has_a_runner:  # another kind of TEST_RUNNER, whose exit code is all there is
        recorder.send("collected")
        if not code:
            recorder.begin(file)
            recorder.count("passed")
            recorder.finish()
        recorder.is_complete = True
    return code
