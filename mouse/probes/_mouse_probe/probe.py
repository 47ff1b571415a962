"""The pytest plug-in that carries out one job: a cold run, a checkpoint, or a fork of one."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from functools import partial
from typing import Any, Callable

import pytest
from _pytest.assertion.rewrite import rewrite_asserts

from . import checkpoint, forks, import_paths, launch, measuring, options, thresholds
from .attribution import Attribution
from .concluding import Concluding
from .errors import describe
from .hazards import PendingCleanUp
from .narrowing import Narrowing
from .reporting import Describing, Streaming
from .shielding import Shielding
from .stopping import Stopping
from .swap import Swapper
from .traced_tests import TracedTests


class Probe:
    def __init__(self, start: launch.Start) -> None:
        self._observer, self._channel, self._job, self._variables, self._segments = start
        self._start, observer = start, self._observer
        self._stopping = Stopping(self.send, on_abort=self._aborted)
        self._stopping.file = self._job.get("stop_file")
        self._concluding = Concluding(self.send)
        self._clean_up: PendingCleanUp | None = None
        self._plugins: Any = None
        self._relying_on_cwd: set[str] = set()
        self._narrowing = Narrowing(observer.places)
        self._attribution = Attribution(observer, self._narrowing)
        self._tracing: TracedTests | None = None
        self._own_descriptors: set[int] = set()
        self._modules_at_start: set[str] = set()
        self._distributed = False
        self._recorders: list[object] = []
        observer.on_write = lambda path: self.send("wrote", path=path)

    def send(self, kind: str, **fields: Any) -> None:
        if self._channel:
            self._channel.send(kind, **fields)

    def conclude(self, code: int, error: BaseException | None) -> None:
        if error:
            self._blame_set_up(error)
        if not self._stopping.is_wanted:
            self._concluding.explain(code, error, self._job)
        self.send("done", exit_code=code, complete=code == 0 and self._concluding.was_exited)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        self._own_descriptors = set(checkpoint.open_descriptors())
        self._modules_at_start = set(sys.modules)
        if self._job.get("pause") == "early" and not self._pause_early():
            pytest.exit("this checkpoint is of no use")
        if self._stopping.is_wanted:
            raise SystemExit(pytest.ExitCode.INTERRUPTED)  # nothing is set up yet
        if self._job.get("pause") == "late" or self._job.get("record") == "alone":
            self._clean_up = PendingCleanUp(self._observer)
            self._clean_up.watch(early_config, "add_cleanup")
            self._plugins = early_config.pluginmanager
        if "pytest_django" in sys.modules:
            from .for_django.databases import take_over

            take_over(self._start)
        self._narrowing.take(self._job)
        if self._segments:
            self._start_recording(early_config.known_args_namespace)
        self._prepare_options(early_config.known_args_namespace)
        if self._job.get("trace"):
            self._tracing = TracedTests(self._observer)
            if self._job.get("pause"):
                self._tracing.tracer.start()
        result = yield
        error = result.excinfo[1] if result.excinfo else None
        if error and hasattr(error, "path") and error.__cause__:
            self._fail_to_load(self._narrowing.file_of(error.path), error.__cause__)

    @pytest.hookimpl(tryfirst=True)
    def pytest_internalerror(self, excinfo: Any) -> None:
        self._blame_set_up(excinfo.value)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        if self._channel is None:
            self._job = config.workerinput["mouse"]
            self._narrowing.take(self._job)
            self._stopping.file = self._job["stop_file"]
        elif self._job["clears_cache"] and hasattr(config.option, "cacheclear"):
            config.option.cacheclear = True
        options.override(config.option, self._job)
        self._stopping.defer_interrupts()
        launch.leave_the_path()  # xdist has by now noted it for its workers
        for name in ("lfplugin", "nfplugin"):  # they would store test ids, secrets and all
            config.pluginmanager.set_blocked(name)
        places, narrowing = self._observer.places, self._narrowing
        shielding = Shielding(self._stopping)
        plugins = [narrowing, self._attribution, Describing(places, narrowing), shielding]
        if self._channel:
            plugins += [
                Streaming(config, places, narrowing, self.send, self._tracing),
                self._tracing,
                self._concluding,
                *self._recorders,
            ]
        for plugin in filter(None, plugins):
            config.pluginmanager.register(plugin)
        yield

    @pytest.hookimpl(optionalhook=True, trylast=True)
    def pytest_xdist_setupnodes(self) -> None:
        shared = ("root", "databases", "builds_afresh", "coverage", "coverage_file", "is_full")
        self._variables.prepare_workers(**{name: self._job[name] for name in shared})

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_newgateway(self) -> None:
        self._variables.prepare_next_worker()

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
            self._relying_on_cwd.update(observed.pop("relying_on_cwd", ()))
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
            forks.clean_up(session)  # first, since Mouse cannot wait for a fork's exit
            self.send("done", exit_code=2 if result.excinfo else int(bool(session.testsfailed)))
            os._exit(0)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        yield
        config = session.config
        self._attribution.note_snapshot_owners()
        observed = self._observer.as_json()
        if self._distributed:  # the processes that a controller starts are its workers
            observed["usage"][""]["spawns"] = False
        observed.update(
            collected=sorted(self._attribution.collected),
            written=sorted(self._observer.written),
            patterns=config.getini("python_files"),
            seed=options.seed_of(config.option),
        )
        self.send("observed", **observed)
        relying = self._check_imports(config)
        getattr(config, "workeroutput", {})["mouse"] = {**observed, "relying_on_cwd": relying}
        if self._channel is None:  # a worker may be killed once it has reported
            measuring.stop()

    def _aborted(self, error: BaseException) -> None:
        observer = self._observer
        self.send("interrupted", error_info=describe(error, observer.owner, observer.places))

    def _blame_set_up(self, error: BaseException) -> None:
        """pytest calls an error in a project's hook or plug-in its own, and names no file."""
        if self._concluding.has_started or not isinstance(error, Exception):
            return
        if frames := describe(error, "", self._observer.places)["frames"]:
            self._fail_to_load(frames[0].rpartition(":")[0], error)

    def _fail_to_load(self, file: str, error: BaseException) -> None:
        error_info = {**describe(error, file, self._observer.places), "phase": "collect"}
        outcome = dict.fromkeys(("test_id", "key", "file", "name"), file)
        for kind in ("failed", "finished"):
            self.send(kind, outcome={**outcome, "failed": 1, "error_info": error_info})

    def _prepare_options(self, chosen: Any) -> None:
        job = self._job
        if thresholds.is_measuring(chosen) and job["is_full"] and not job.get("coverage"):
            self._observer.places.note_coverage()
            os.environ["COVERAGE_FILE"] = job["coverage_file"]
        if self._channel and not (job.get("pause") or job["is_likely"]):
            self._concluding.name_omissions(chosen)
        options.override(chosen, job)
        if job.get("coverage"):
            measuring.give_way(job["coverage"], chosen)

    def _check_imports(self, config: Any) -> list[str]:
        """Only where Mouse chose `python -m pytest`, since the project may run `pytest`."""
        if not self._job.get("is_guessed") or self._job["is_likely"] or self._job.get("pause"):
            return []
        names = self._relying_on_cwd
        if not self._distributed:
            files = [self._observer.places.root + file for file in self._attribution.collected]
            names.update(import_paths.relying_on_cwd(config, files))
        if names:
            self.send("warning", text=import_paths.warning(names))
        return sorted(names)

    def _start_recording(self, chosen: Any) -> None:
        from .isolated_tests import IsolatedTests
        from .isolation import Isolation
        from .recording import Recording, reason_not_to_record

        segments, narrowing = self._segments, self._narrowing
        assert segments
        if refusal := reason_not_to_record(chosen):
            segments.write({"refusal": refusal})
            raise SystemExit(pytest.ExitCode.INTERRUPTED)  # nothing is set up yet
        recording = Recording(segments, narrowing)
        self._recorders.append(recording)
        if self._job["record"] == "alone":
            isolation = Isolation(segments, self._stopping, self.send, self._fork_hazard)
            self._recorders.append(IsolatedTests(isolation, recording, narrowing))

    def _fork_hazard(self) -> str | None:
        assert self._clean_up
        hazard = checkpoint.fork_hazard(self._own_descriptors)
        return hazard or self._clean_up.hazard() or self._clean_up.in_hooks(self._plugins)

    def _pause_early(self) -> bool:
        unfit = checkpoint.preload(self._job["preload"], self._observer)
        if unfit:
            self.send("unfit", module=unfit)
            return False
        return self._pause(checkpoint.fork_hazard(self._own_descriptors))

    def _pause_late(self, session: pytest.Session) -> bool:
        assert self._tracing
        if self._stopping.is_wanted:  # some files were not collected
            session.items[:] = []
            return False
        swapper = Swapper(self._tracing, partial(rewrite_asserts, config=session.config))
        installed = checkpoint.installed_modules(self._observer, self._modules_at_start)
        self.send("imports", modules=installed)
        hazard = self._fork_hazard()
        capture = session.config.pluginmanager.get_plugin("capturemanager")
        if not self._pause(hazard, on_fork=lambda: forks.discard_captured(capture)):
            session.items[:] = []
            return False
        if capture:  # its files are shared with earlier children
            capture.read_global_capture()
        swapper.apply_or_exit(self._job["patches"], self.send)
        self._narrowing.take(self._job)
        self._stopping.defer_interrupts()
        session.items = self._narrowing.choose(session.items)
        session.testscollected = len(session.items)
        for item in session.items:
            if type(item) is pytest.Function:
                forks.avoid_rendering(item)
        return True

    def _pause(self, hazard: str | None, on_fork: Callable[[], None] = lambda: None) -> bool:
        """Become a checkpoint. Returns True in each fork, once that has its job."""
        assert self._channel
        if not (channel := checkpoint.pause(self._channel, self._observer, hazard, on_fork)):
            return False
        self._channel = channel
        self._own_descriptors.add(channel.descriptor)
        self._job = self._channel.receive()
        self._stopping.file = self._job["stop_file"]
        return True
