"""Follows behave's run. A formatter would not hear of hooks, cleanups or the end of a scenario."""

from __future__ import annotations

from functools import partial, wraps
from importlib import import_module
from typing import Any, Callable

from ..errors import clip
from ..observer import SESSION
from ..recorder import Recorder
from .loading import Loading, runner

_model: Any = import_module("behave.model")
_FAILURES = ("failed", "error", "hook_error", "cleanup_error", "undefined", "pending")
_HOOKS = [
    f"{when}_{what}"
    for when in ("before", "after")
    for what in ("all", "feature", "rule", "scenario", "step", "tag")
]


class Running:
    def __init__(self, recorder: Recorder, loading: Loading) -> None:
        self._recorder = recorder
        self._loading = loading
        self._raised: list[tuple[BaseException, str]] = []  # by hooks and cleanups, with the phase
        self._reported: set[str] = set()
        self._hooks_running = 0
        _surround(import_module("behave.matchers").Match, "run", self._run_step)
        _surround(runner.ModelRunner, "run_model", self._run_all)
        _surround(_model.Feature, "run", self._run_feature)
        _surround(_model.Scenario, "run", self._run_scenario)
        runner.Context._do_cleanups = self._guarded(runner.Context._do_cleanups, "teardown")

    def _guarded(self, function: Any, phase: str) -> Callable[..., Any]:
        @wraps(function)
        def guarded(*args: Any, **options: Any) -> Any:
            self._hooks_running += 1
            try:
                with self._recorder.stopping.abortable(False):
                    return function(*args, **options)
            except BaseException as error:
                self._raised.append((error, phase))
                raise
            finally:
                self._hooks_running -= 1

        return guarded

    def _run_step(self, run: Callable[[], bool], *_: Any) -> bool:
        """A step that a hook executes is part of that hook."""
        with self._recorder.stopping.abortable(not self._hooks_running):
            return run()

    def _run_all(self, run: Callable[[], bool], session: Any) -> bool:
        recorder, hooks = self._recorder, session.hooks
        for name in filter(hooks.__contains__, _HOOKS):
            phase = "setup" if name.startswith("before") else "teardown"
            hooks[name] = self._guarded(hooks[name], phase)
        file = recorder.file_of(hooks.get("__file__") or session.config.base_dir)
        failed = run()
        self._blame(file)
        recorder.is_complete = not (session.aborted or recorder.stopping.is_wanted)
        return failed

    def _run_feature(self, run: Callable[[], bool], feature: Any, session: Any) -> bool:
        recorder, file = self._recorder, self._loading.file_of(feature)
        if recorder.stopping.is_wanted:
            return False
        outer, self._raised = self._raised, []
        with recorder.loading(file, owner=file):
            failed = run()
            self._blame(file)
        self._raised = outer
        for scenario in feature.walk_scenarios():  # those that `--name` left out
            test_id = self._loading.id_of(scenario)
            is_unreported = test_id not in self._reported and recorder.choice.wants(test_id)
            if is_unreported and scenario.status.name == "skipped":
                recorder.begin(test_id, scenario.line)
                recorder.count("skipped")
        recorder.finish()
        recorder.observer.owner = SESSION
        return failed

    def _run_scenario(self, run: Callable[[], bool], scenario: Any, session: Any) -> bool:
        recorder, test_id = self._recorder, self._loading.id_of(scenario)
        if not recorder.choice.wants(test_id) or recorder.stopping.is_wanted:
            scenario.mark_skipped()
            return False
        # Its outcome is sent only when the next begins, because the project may retry it.
        if recorder.current.get("test_id") != test_id:
            recorder.begin(test_id, scenario.line)
        elif recorder.current.pop("failed", 0):
            recorder.current.setdefault("hidden_error_info", recorder.current.pop("error_info"))
        self._reported.add(test_id)
        outer, self._raised = self._raised, []
        failed = run()
        if failed or session.aborted or scenario.status.name in _FAILURES:
            recorder.fail(self._error_info_of(scenario))
        elif scenario.status.name in ("passed", "skipped"):
            recorder.count(scenario.status.name)
        elif session.config.dry_run:
            recorder.count("skipped")
        self._raised = outer
        return failed

    def _error_info_of(self, scenario: Any) -> dict[str, Any]:
        step = next((each for each in scenario.all_steps if each.status.name in _FAILURES), None)
        error, phase = self._raised[0] if self._raised else (None, "call")
        if step and (step.exception or not error or step.status.name == "undefined"):
            error, phase = step.exception, "call"
        message = "the run was aborted during this scenario"
        if step:
            message = f"the step is {step.status.name}: {step.keyword} {step.name}"
        error_info: dict[str, Any] = (
            self._recorder.describe(error) if error else {"message": message}
        )
        place = step or scenario
        where = f"{self._loading.file_of(scenario)}:{place.line}"
        trace = f"{where}: {place.keyword} {place.name}\n{error_info.get('stack_trace', message)}"
        error_info.update(
            line=place.line,
            phase=phase,
            frames=[where, *error_info.get("frames", ())],
            stack_trace=clip(trace),
            output=clip(scenario.captured.make_report()),
        )
        if isinstance(error, KeyboardInterrupt):
            self._recorder.send("interrupted", error_info=error_info)
        return error_info

    def _blame(self, file: str) -> None:
        """For a hook or a cleanup that failed outside any scenario."""
        if self._raised:
            error, phase = self._raised[0]
            if isinstance(error, KeyboardInterrupt):
                self._recorder.interrupted(error)
            self._recorder.fail_file(file, error, phase)
            if phase == "setup":
                self._recorder.send("stopped_early")


def _surround(kind: Any, name: str, wrapper: Callable[..., bool]) -> None:
    """`wrapper` gets the call to make, and its positional arguments."""
    original = getattr(kind, name)

    def method(*args: Any, **options: Any) -> bool:
        return wrapper(partial(original, *args, **options), *args)

    setattr(kind, name, method)
