"""The pytest plug-in that carries out one job: a cold run, a checkpoint, or a fork of one."""

from __future__ import annotations

import atexit
import importlib
import os
import sys
from collections.abc import Generator
from contextlib import suppress
from typing import Any, Callable

import pytest

from . import checkpoint, measuring, options
from .attribution import Attribution
from .channel import Channel
from .faults import describe
from .narrowing import Narrowing
from .observer import Observer
from .reporting import Describing, Streaming
from .shielding import Shielding
from .swap import Swapper, UnsafeSwapError
from .tracing import Tracing

# pytest imports these when it explains its first failed assertion.
_NEEDED_BY_FAILURES = ("difflib", "pprint", "pygments.lexers.python", "pygments.lexers.diff")


class Probe:
    def __init__(self, observer: Observer, channel: Channel | None, job: dict[str, Any]) -> None:
        """`channel` is None in an xdist worker, which speaks through its controller."""
        self._observer = observer
        self._channel = channel
        self._job = job
        self._narrowing = Narrowing(observer.places)
        self._attribution = Attribution(observer, self._narrowing)
        self._tracing: Tracing | None = None
        self._own_descriptors: set[int] = set()
        self._modules_at_start: set[str] = set()
        self._distributed = False
        self._never_freed: list[object] = []
        observer.on_write = lambda path: self.send("wrote", path=path)

    def send(self, kind: str, **fields: Any) -> None:
        if self._channel:
            self._channel.send(kind, **fields)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        self._own_descriptors = set(checkpoint.open_descriptors())
        self._modules_at_start = set(sys.modules)
        if self._job.get("pause") == "early" and not self._pause_early():
            pytest.exit("this checkpoint is of no use")
        self._narrowing.take(self._job)
        options.override(early_config.known_args_namespace, self._job)
        if self._job.get("coverage"):
            measuring.give_way(self._job["coverage"], early_config.known_args_namespace)
        if self._job.get("trace"):
            self._tracing = Tracing(self._observer)
            if self._job.get("pause"):
                self._tracing.tracer.start()
        result = yield
        error = result.excinfo[1] if result.excinfo else None
        if error and hasattr(error, "path") and error.__cause__:
            file = self._narrowing.file_of(error.path)
            fault = {**describe(error.__cause__, file, self._observer.places), "phase": "collect"}
            for kind in ("failed", "finished"):
                self.send(kind, test_id=file, key=file, file=file, name=file, failed=1, fault=fault)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        if self._channel is None:
            self._job = config.workerinput["mouse"]
            self._narrowing.take(self._job)
        options.override(config.option, self._job)
        for name in ("lfplugin", "nfplugin"):  # they would store test ids, secrets and all
            config.pluginmanager.set_blocked(name)
        places, narrowing = self._observer.places, self._narrowing
        plugins = [narrowing, self._attribution, Describing(places, narrowing), Shielding()]
        if self._channel:
            plugins += [
                Streaming(config, places, narrowing, self.send, self._tracing),
                self._tracing,
            ]
        for plugin in filter(None, plugins):
            config.pluginmanager.register(plugin)
        yield

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._distributed = True
        node.workerinput["mouse"] = self._job

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.send("collected", count=len(ids))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        observed = getattr(node, "workeroutput", {}).get("mouse")
        if observed:
            self.send("observed", **observed)
        else:
            self.send("blind")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        forked = self._job.get("pause") == "late" and self._pause_late(session)
        if not self._distributed:
            self.send("collected", count=len(session.items))
        result = yield
        if forked:
            self._leave_fork(session, interrupted=bool(result.excinfo))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        yield
        config = session.config
        observed = self._observer.as_json()
        if self._distributed:  # the processes that a controller starts are its workers
            observed["usage"][""]["spawns"] = False
        seed = getattr(config.option, "randomly_seed", None)
        observed.update(
            collected=sorted(self._attribution.collected),
            written=sorted(self._observer.written),
            patterns=config.getini("python_files"),
            seed=seed if isinstance(seed, int) else None,
        )
        self.send("observed", **observed)
        getattr(config, "workeroutput", {})["mouse"] = observed
        if self._channel is None:  # a worker may be killed once it has reported
            measuring.stop()

    def _pause_early(self) -> bool:
        unfit = checkpoint.preload(self._job["preload"], self._observer)
        if unfit:
            self.send("unfit", module=unfit)
            return False
        return self._pause(checkpoint.fork_hazard(self._own_descriptors))

    def _pause_late(self, session: pytest.Session) -> bool:
        assert self._tracing
        swapper = Swapper(self._tracing, self._tracing.tracer.stop(), session.config)
        installed = checkpoint.installed_modules(self._observer, self._modules_at_start)
        self.send("imports", modules=installed)
        for name in _NEEDED_BY_FAILURES:
            with suppress(ImportError):
                importlib.import_module(name)
        hazard = checkpoint.fork_hazard(self._own_descriptors) or _session_hooks(session.config)
        capture = session.config.pluginmanager.get_plugin("capturemanager")
        if not self._pause(hazard, on_fork=lambda: _discard_captured(capture)):
            session.items[:] = []
            return False
        if capture:  # its files are shared with earlier children
            capture.read_global_capture()
        try:
            for path, patch in self._job["patches"].items():
                swapper.apply(path, patch)
        except UnsafeSwapError as error:
            self.send("refused", reason=str(error))
            os._exit(0)
        self._narrowing.take(self._job)
        # Freeing these would visit every test and function of the project, before the first test.
        self._never_freed += session.items, swapper
        session.items = self._narrowing.choose(session.items)
        session.testscollected = len(session.items)
        for item in session.items:
            if type(item) is pytest.Function:
                _spare_rendering(item)
        return True

    def _pause(self, hazard: str | None, on_fork: Callable[[], None] = lambda: None) -> bool:
        """Become a checkpoint. Returns True in each fork, once that has its job."""
        assert self._channel
        if hazard:
            self.send("refused", reason=hazard)
            return False
        usages = self._observer.usage.values()
        self._channel = checkpoint.serve(
            self._channel,
            on_fork,
            modules=sorted({path for usage in usages for path in usage.modules}),
            reads=sorted({path for usage in usages for path in usage.reads | usage.listed}),
        )
        self._own_descriptors.add(self._channel.descriptor)
        self._observer.written.clear()
        self._job = self._channel.receive()
        return True

    def _leave_fork(self, session: pytest.Session, *, interrupted: bool) -> None:
        """Tear down this fork's fixtures, but not the session, which later forks share."""
        plugins = session.config.pluginmanager
        with suppress(Exception):
            plugins.get_plugin("runner").pytest_sessionfinish(session)  # type: ignore[union-attr]
        self.send("done", exit_code=2 if interrupted else int(bool(session.testsfailed)))
        with suppress(Exception):
            plugins.get_plugin("tmpdir").pytest_sessionfinish(session, 0)  # type: ignore[union-attr]
        atexit._run_exitfuncs()
        os._exit(0)


def _discard_captured(capture: Any) -> None:
    """Unread: a fork that was killed may have left gigabytes in the files that all forks share."""
    if capture:
        capture.resume_global_capture()
        for descriptor in (1, 2):
            with suppress(OSError):
                os.ftruncate(descriptor, 0)
        capture.suspend_global_capture()


def _spare_rendering(item: pytest.Function) -> None:
    """Even with `--tb=no`, pytest spends milliseconds on a traceback that nobody will read."""
    render = item.repr_failure

    def brief(excinfo: Any) -> Any:
        return (
            render(excinfo)
            if excinfo.errisinstance(pytest.FixtureLookupError)
            else excinfo.typename
        )

    item.repr_failure = brief  # type: ignore[method-assign]


def _session_hooks(config: pytest.Config) -> str | None:
    """A checkpoint would hold whatever such hooks set up while other runs need it."""
    for plugin in config.pluginmanager.get_plugins():
        hooks = set(vars(plugin)) if getattr(plugin, "__name__", "").endswith("conftest") else set()
        if hooks & {"pytest_configure", "pytest_sessionstart"} and hooks & {
            "pytest_unconfigure",
            "pytest_sessionfinish",
        }:
            return "a conftest.py sets the session up and tears it down in hooks"
    return None
