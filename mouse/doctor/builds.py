"""Whether what the tests load was built from the sources as they are now."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from blackboard.location import state_path
from mouse.doctor.checks import Check
from mouse.engine.workspace.builds import is_source_of, outputs_among
from mouse.model.builds import Build
from mouse.model.suite import Suite
from mouse.project.digests import read_state
from mouse.project.paths import folder_of, is_under
from mouse.project.tree import Tree
from mouse.runners.extensions import extension_builds, is_native_source
from mouse.store.builds import BuildRecords

_ADDON_FOLDER = "build/Release"  # node-gyp's


def examine(tree: Tree, suites: list[Suite]) -> Iterator[Check]:
    paths, records = list(tree.paths()), BuildRecords(tree.root, state_path(tree.root))
    yield from _packages(tree, suites, paths, records)
    yield from _extensions(tree, suites, paths, records)


def _packages(
    tree: Tree, suites: list[Suite], paths: list[str], records: BuildRecords
) -> Iterator[Check]:
    required = {key for suite in suites for key in suite.builds.required}
    needed = required.union(*(suite.builds.declared for suite in suites))
    for build in {b.key: b for s in suites for b in s.builds.in_order if b.key in needed}.values():
        if not (outputs := outputs_among(build, build.outputs, tree.is_ignored)):
            continue
        if any(os.path.exists(tree.root / path) for path in outputs):
            changed = records.changed_since_built(build, _sources(tree, build, paths))
            yield _verdict(build, changed, is_rebuilt=True)
        elif build.key in required:
            yield Check(
                "build", "ok", f"{build.name} is not built yet, and will be before its tests"
            )
        else:
            finding = f"the build of {build.name} is missing, so tests that load it will fail"
            yield Check("build", "warning", finding, f"run `{build.typed}`")


def _extensions(
    tree: Tree, suites: list[Suite], paths: list[str], records: BuildRecords
) -> Iterator[Check]:
    if not any(map(is_native_source, paths)):
        return
    # Once a run has shown which ones the tests load, those of other interpreters do not count.
    loaded = extension_builds(tree.root, records.all_outputs(), paths)
    for build in loaded or extension_builds(tree.root, _beside(tree, paths), paths):
        near = (
            s
            for s in suites
            if is_under(s.directory, build.directory) or is_under(build.directory, s.directory)
        )
        changed = records.changed_since_built(build, _sources(tree, build, paths))
        yield _verdict(build, changed, is_rebuilt=any(suite.always_builds for suite in near))


def _verdict(build: Build, changed: list[str], *, is_rebuilt: bool) -> Check:
    if not changed:
        return Check("build", "ok", f"the build of {build.name} is current")
    problem, advice = build.staleness(changed)
    if is_rebuilt:
        return Check(
            "build", "warning", problem, "none needed: the next run that loads it builds it"
        )
    return Check("build", "fault", problem, advice)


def _beside(tree: Tree, paths: list[str]) -> Iterator[str]:
    """Every file in the folders where a build in place would put an extension."""
    addons = (f"{folder_of(p)}/{_ADDON_FOLDER}" for p in paths if p.endswith("binding.gyp"))
    for folder in {*map(folder_of, paths), *addons}:
        with suppress(OSError):
            yield from (f"{folder}/{n}".removeprefix("./") for n in os.listdir(tree.root / folder))


def _sources(tree: Tree, build: Build, paths: list[str]) -> Mapping[str, str]:
    own = (path for path in paths if is_source_of(build, path, lambda _: False))
    states = {path: read_state(str(tree.root / path)) for path in own}
    return {path: state.digest for path, state in states.items() if state}
