"""What a suite runs in: its interpreter, packages and variables, and whether those have changed."""

import json
import os

from mouse.model.errors import MouseError
from mouse.model.jobs import Selection
from mouse.model.records import SuiteState
from mouse.project.digests import digest_of
from mouse.project.fingerprints import is_older, stamps_of
from mouse.project.interpreter import usual_places
from mouse.project.variables import steady_variables
from mouse.runners.protocol import Environment, Runner, RunnerContext

# Raise it when probes observe more: what was stored before then costs one whole run.
_OBSERVATIONS_VERSION = 2
_PACKAGES_CHANGED = "installed packages, or sources outside the project, changed"


def find_environment(runner: Runner, context: RunnerContext, earlier: list[str]) -> Environment:
    """Asks the suite's tools, so call it in a thread. `earlier` are its last fingerprints' paths."""
    try:
        found = runner.environment()
    except MouseError:
        # Where it was before is where it is likeliest to come back.
        folders = filter(os.path.isabs, os.get_exec_path(context.variables))
        pythons = usual_places(
            context.root, context.suite.directory, context.python, context.variables
        )
        paths = [*earlier, *folders, *map(str, pythons)]
        found = Environment(context.suite.command or context.suite.runner, paths, {})
    if in_ci := context.variables.get("CI"):
        found.facts["CI"] = in_ci
    return found


def identity_of(environment: Environment, context: RunnerContext) -> str:
    variables = steady_variables(context.variables)
    described = [environment.command, context.suite.directory, variables, _OBSERVATIONS_VERSION]
    return digest_of(json.dumps(described, sort_keys=True).encode())


def has_moved(state: SuiteState) -> bool:
    return stamps_of(state.fingerprints) != state.fingerprints


def note_fingerprints(state: SuiteState) -> Selection:
    """Brings the stamps up to date, and says what must run if any has changed. Asks no tool."""
    before, state.fingerprints = state.fingerprints, stamps_of(state.fingerprints)
    return Selection(whole=_PACKAGES_CHANGED if before != state.fingerprints else None)


def note_environment(
    state: SuiteState, environment: Environment, context: RunnerContext
) -> Selection:
    """Notes what the suite would now run in, and says what must run if that is something new."""
    identity, fingerprints = state.identity, state.fingerprints
    state.command = context.mask(environment.command)
    state.fingerprints = stamps_of([*environment.fingerprint_paths, *state.outside])
    state.identity = identity_of(environment, context)
    if not identity:
        return Selection(whole="it has never run")
    if identity != state.identity:
        return Selection(whole="its interpreter, command or environment variables changed")
    return Selection(whole=_PACKAGES_CHANGED if fingerprints != state.fingerprints else None)


def note_outside_sources(state: SuiteState, loaded: set[str], *, since: float) -> None:
    """After a run that began at `since` and loaded these sources from outside the project."""
    # One that is younger than the run is the tests' own, as in a temporary folder.
    new = {path for path in loaded - state.outside if is_older(path, since)}
    now = stamps_of([*state.fingerprints, *new])
    moved = {path for path, stamp in state.fingerprints.items() if now[path] != stamp}
    # So is whatever changes under two runs in a row: running again for it would never end.
    state.fingerprints |= {path: now[path] for path in new | (moved & state.unsteady)}
    state.outside |= new
    state.unsteady = moved
