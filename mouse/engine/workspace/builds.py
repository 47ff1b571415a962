"""Which builds a suite's tests load, and which files those are made from."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from mouse.engine.workspace.files import Files
from mouse.impact.prose import is_prose
from mouse.model.builds import Build
from mouse.model.outcomes import Observations
from mouse.model.sources import Snapshot, is_file
from mouse.model.suite import Suite
from mouse.model.suite_index import SuiteIndex
from mouse.project.paths import is_under
from mouse.runners.conventions import is_built, is_surely_built
from mouse.runners.extensions import extension_builds, is_extension, is_native_source


@dataclass(frozen=True, kw_only=True)
class SuiteBuilds:
    suite: Suite
    files: Files
    index: SuiteIndex
    loaded: frozenset[str]  # the modules that its tests were seen to load
    read: frozenset[str]  # and all else that they used, also outside the project
    may_load_more: bool  # than they were seen to

    def after(self, seen: Observations) -> "SuiteBuilds":
        """With what a run that is not stored yet has observed."""
        usage = seen.usage.values()
        return replace(
            self,
            loaded=self.loaded.union(*(used.modules for used in usage)),
            read=self.read.union(seen.outside, *(used.reads for used in usage)),
        )

    @cached_property
    def extensions(self) -> list[Build]:
        """Those that only the user can rebuild."""
        return [] if self.suite.always_builds else self._native

    @cached_property
    def configured(self) -> Build | None:
        """`build_command`, if it is seen to make extensions. Any other runs before every cold run."""
        suite, outputs = self.suite, {path for each in self._native for path in each.outputs}
        if not (suite.always_builds and suite.build_command and outputs):
            return None
        return Build(
            key=f"build_command {suite.name} {suite.build_command}",
            name=self._native[0].name,
            directory=suite.directory,
            command=suite.build_command,
            runs_in=suite.directory,
            sources=r"[\s\S]*",
            outputs=tuple(sorted(outputs)),
        )

    @cached_property
    def packages(self) -> list[Build]:
        """Those of the workspace that must be current before the tests, in order."""
        return self.with_needs({*self._loaded_packages, *self.suite.builds.required})

    @cached_property
    def all(self) -> list[Build]:
        return [*self.packages, *self.extensions, *filter(None, [self.configured])]

    def with_needs(self, keys: set[str]) -> list[Build]:
        in_order = self.suite.builds.in_order
        wanted = keys.union(*(each.needs for each in in_order if each.key in keys))
        return [each for each in in_order if each.key in wanted]

    def reason_to_build(self, paths: Iterable[str]) -> str | None:
        for path in paths if self.all else ():
            for build in self.all:
                if self._is_source(build, path):
                    return f"{path} may change the build of {build.name}"
        return None

    def is_loaded_as_built(self, path: str) -> bool:
        """Whether tests see an edit to it only after a build."""
        unloaded = self.suite.builds.required - self._loaded_packages
        return any(self._is_source(b, path) for b in self.all if b.key not in unloaded)

    def sources_of(self, build: Build, digests: Snapshot) -> dict[str, str]:
        return {path: digest for path, digest in digests.items() if self._is_source(build, path)}

    def outputs_of(self, build: Build) -> list[str]:
        """The entry points that it makes, and whatever else of it the tests use."""
        found = outputs_among(build, (*build.outputs, *self._may_be_built), self._is_ignored)
        if build.key in self.suite.builds.required:  # such a task may generate code anywhere
            loaded = (p for p in self._may_be_built & self.loaded if is_under(p, build.directory))
            found += [path for path in loaded if path not in found and self._is_ignored(path)]
        return found

    def places_of(self, build: Build) -> set[str]:
        """The files and folders of its package that it may replace."""
        return {_top(build, path) for path in self.outputs_of(build)}

    def is_missing(self, build: Build) -> bool:
        root, outputs = self.files.tree.root, self.outputs_of(build)
        return bool(outputs) and not any(os.path.exists(root / path) for path in outputs)

    @cached_property
    def _native(self) -> list[Build]:
        return extension_builds(self.files.tree.root, self.loaded | self.read, self.files.digests)

    @cached_property
    def _may_be_built(self) -> set[str]:
        used = self.loaded | self.read
        return {path for path in used if self._may_be_ignored(path) or is_surely_built(path)}

    @cached_property
    def _loaded_packages(self) -> set[str]:
        builds, found = self.suite.builds, set()
        for build in builds.in_order:
            is_assumed = self.may_load_more and build.key in builds.declared
            paths = [*self._may_be_built, *(build.outputs if is_assumed else ())]
            if outputs_among(build, paths, self._is_ignored):
                found.add(build.key)
        return found

    def _is_source(self, build: Build, path: str) -> bool:
        if build is self.configured:  # what the tests run as it is needs no build
            is_run = path in self.loaded or self.index.is_test_file(path)
            if is_run and not (is_native_source(path) or self._has_compiled_twin(path)):
                return False
        return not is_extension(path) and is_source_of(build, path, self._is_ignored)

    def _has_compiled_twin(self, path: str) -> bool:
        stem = f"{os.path.splitext(path)[0]}."
        return any(output.startswith(stem) for each in self._native for output in each.outputs)

    def _is_ignored(self, path: str) -> bool:
        return self._may_be_ignored(path) and self.files.tree.is_ignored(path)

    def _may_be_ignored(self, path: str) -> bool:
        """The snapshot has an ignored file only if a test used it. This reads nothing."""
        return path not in self.files.digests or path in self.files.tree.included.used


def is_source_of(build: Build, path: str, is_ignored: Callable[[str], bool]) -> bool:
    is_named = is_file(path) and build.is_made_from(path)
    return is_named and not (is_prose(path) or is_surely_built(path) or is_ignored(path))


def outputs_among(
    build: Build, paths: Iterable[str], is_ignored: Callable[[str], bool]
) -> list[str]:
    """A package's entry points may be its sources, so a name alone seldom tells."""
    prefix, tops = f"{build.directory}/", {_top(build, entry) for entry in build.outputs}
    return [
        path
        for path in dict.fromkeys(path for path in paths if path.startswith(prefix))
        if is_built(path.removeprefix(prefix), lambda inner: is_ignored(prefix + inner))
        or (_top(build, path) in tops and is_ignored(path))
    ]


def _top(build: Build, path: str) -> str:
    prefix = f"{build.directory}/"
    return prefix + path.removeprefix(prefix).partition("/")[0]
