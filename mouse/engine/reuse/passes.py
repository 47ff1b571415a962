"""Test functions that an edit affects, and that have passed since it, before they are recorded again.

Without these, each save would repeat the tests of every edit since the project was last idle.
"""

from collections.abc import Collection
from dataclasses import replace

from mouse.engine.reuse.observed_run import ObservedRun
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.languages import language_named
from mouse.impact.precise import Choice
from mouse.model.edits import Depth
from mouse.model.recording import SPAWN, START_UP, Log, Recording, Segment
from mouse.project.threads import in_thread

_MOST_RUNS = 50


class Passes:
    def __init__(self) -> None:
        self.functions: set[str] = set()
        self._recording: Recording | None = None
        self._seen: Recording | None = None  # that, with the inputs of later runs added
        self._revision = -1
        self._runs: list[dict[str, bool]] = []  # each segment in order, and whether it left state
        self._stopped: tuple[Choice, ObservedRun] | None = None
        self._touched: dict[str, str] = {}  # the digest of each, if it had only one

    def add(self, choice: Choice, log: Log) -> None:
        """Of a run that needed no widening."""
        seen, recording = self._seen, self._recording
        if not (seen and recording) or choice.has_found_differences or START_UP not in log.segments:
            self.functions, self._runs = set(), []
            return
        segments = {
            name: Segment(tuple({*each.inputs, *seen.inputs_of(name)}))
            for name, each in log.segments.items()
        }
        mentions = {f: words | seen.mentions.get(f, words) for f, words in log.mentions.items()}
        self._seen = replace(
            seen,
            in_order=seen.in_order | segments,
            mentions=seen.mentions | mentions,
            modules=seen.modules | log.modules,
        )
        self.functions -= log.segments.keys()
        self.functions.update(
            name
            for name, each in log.segments.items()
            if name in recording.results
            and name in recording.position
            and each[2:] == recording.in_order[name][2:]
            and SPAWN not in segments[name].inputs
        )
        self._runs.append({name: bool(each.writes) for name, each in log.segments.items()})

    def note_stop(self, choice: Choice, observed: ObservedRun) -> None:
        """Its log is read later, since the save that stopped it is waiting."""
        self._stopped = choice, observed

    def note_saves(self, workspace: Workspace, paths: list[str], repeated: Collection[str]) -> None:
        """Under the run, whose tests may have seen those versions. `repeated` had several."""
        for path in paths:
            has_one_version = path not in repeated and path not in self._touched
            self._touched[path] = workspace.files.digests.get(path, "") if has_one_version else ""

    async def bring_up_to_date(
        self, workspace: Workspace, runtime: SuiteRuntime, recording: Recording
    ) -> None:
        """Drops those that edits have affected since. Each settled run begins with this."""
        stopped, self._stopped = self._stopped, None
        functions: set[str] = set()
        try:
            if stopped and recording is self._recording:
                choice, log = stopped[0], await stopped[1].log()
                is_wider = await in_thread(choice.widen, log)
                if not (log.refusal or is_wider):
                    self.add(choice, log)
            is_comparable = workspace.revisions.remembers(self._revision)
            if self.functions and recording is self._recording and is_comparable:
                functions = await self._unaffected(workspace, runtime)
        finally:  # if this is cancelled, none is kept
            runs = [run for run in self._runs if not functions.isdisjoint(run)]
            self.functions, self._runs = (
                (functions, runs) if len(runs) < _MOST_RUNS else (set(), [])
            )
            self._seen = self._seen if self.functions else recording
            self._recording, self._revision, self._touched = (
                recording,
                workspace.revisions.latest,
                {},
            )

    async def _unaffected(self, workspace: Workspace, runtime: SuiteRuntime) -> set[str]:
        then, now = workspace.revisions.changes_after(self._revision), workspace.files.digests
        await workspace.files.compare_ahead(then)
        edits, seen = workspace.files.edits_from(then), self._seen
        language = language_named(runtime.kind.language)
        assert seen and language
        # Those runs did not note the names that tests look up, by which other edits are followed.
        if any(edit.depth not in (Depth.BODIES, Depth.LAYOUT) for edit in edits):
            return set()
        edited = {edit.path for edit in edits}
        if any(
            now.get(path) != digest or path not in edited for path, digest in self._touched.items()
        ):
            return set()
        old = {path: workspace.cache.content(then[path] or "") for path in edited}
        impact = await in_thread(
            language.impact, edits, seen, runtime.index, old, workspace.sources.read
        )
        if impact.by_imports or any("::" not in name for name in impact.segments):
            return set()
        affected = set(impact.segments)
        for run in self._runs:  # a later test may have got the edited code's result from a cache
            is_tainted = False
            for name, has_writes in run.items():
                if is_tainted:
                    affected.add(name)
                is_tainted |= has_writes and name in impact.segments
        return self.functions - affected
