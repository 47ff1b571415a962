"""A change to tests, where a build tool's units stand in for the import graph."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from mouse.model.edits import Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, Target
from mouse.model.suite_index import SuiteIndex
from mouse.model.units import Unit
from mouse.project.paths import is_under


def reach_units(
    relevant: list[Edit], units: Sequence[Unit], index: SuiteIndex, is_source: Callable[[str], bool]
) -> Selection:
    """A unit's tests run together, since they are compiled together."""
    selection = Selection()
    for edit in relevant:
        path = edit.path
        if index.layout.is_config(path):
            return Selection(whole=f"{path} configures the build")
        if edit.kind == "deleted":
            return Selection(whole=f"{path} was deleted, and with it what used it")
        if not (owners := _owners(path, units)):
            return Selection(whole=f"{path} lies in no part that the build tool knows")
        if not (is_source(path) or any(path in (*u.inputs, *u.private) for u in owners)):
            return Selection(whole=f"{path} is data, which any test may read")
        reached = _dependents(path, owners, units)
        if not any(unit.test_files for unit, _ in reached):
            return Selection(whole=f"no test uses {path}, but it must still compile")
        for unit, route in reached:
            selection.add(Selection(files=dict.fromkeys(unit.test_files, route)))
        listers = index.listers_of(path) if edit.kind == "added" else ()
        readers = {*index.readers.get(path, ()), *listers}
        if SESSION in readers and not any(path in unit.inputs for unit in owners):
            return Selection(whole=f"{path} was read, and not by any one test")
        selection.add(
            Selection(files=dict.fromkeys(sorted(readers - {SESSION}), f"it reads {path}"))
        )
        broken = sorted(test for source, test in index.links if source == path)
        selection.add(Selection(files=dict.fromkeys(broken, f"{path} has broken it before")))
    selection.add(Selection(files=dict.fromkeys(index.spawners, "it starts a subprocess")))
    selection.add(Selection(files=dict.fromkeys(index.unobserved, "it has not yet run")))
    return selection


def prioritize_units(relevant: list[Edit], index: SuiteIndex) -> dict[Target, str]:
    """By name alone: asking the build tool would keep the first failure waiting."""
    prioritized: dict[Target, str] = {}
    for edit in relevant:
        changed = PurePosixPath(edit.path)
        if index.is_test_file(edit.path) and edit.kind != "deleted":
            prioritized[Target.named(edit.path)] = f"it was {edit.kind}"
            continue
        tests = [PurePosixPath(file) for file in sorted(index.test_files)]
        named = [test for test in tests if changed.stem.lower() in test.stem.lower()]
        beside = [test for test in tests if test.parent == changed.parent]
        for test in [test for test in named if test in beside] or beside or named:
            prioritized.setdefault(
                Target.named(str(test)), f"it is the nearest test to {edit.path}"
            )
    return prioritized


def _owners(path: str, units: Sequence[Unit]) -> list[Unit]:
    if private := [unit for unit in units if path in unit.private]:
        return private + [unit for unit in units if path in unit.inputs]
    above = [unit for unit in units if is_under(path, unit.folder)]
    deepest = max((len(unit.folder.removeprefix(".")) for unit in above), default=0)
    homes = [unit for unit in above if len(unit.folder.removeprefix(".")) == deepest]
    return homes + [unit for unit in units if path in unit.inputs]


def _dependents(path: str, owners: list[Unit], units: Sequence[Unit]) -> list[tuple[Unit, str]]:
    users: defaultdict[str, list[Unit]] = defaultdict(list)
    for unit in units:
        for name in unit.uses:
            users[name].append(unit)
    exposed = {
        unit.name: f"{unit.name} -> {path}"
        for unit in owners
        if path in unit.inputs or path not in unit.private
    }
    waiting = deque(exposed)
    while waiting:
        name = waiting.popleft()
        for user in users[name]:
            if user.name not in exposed:
                exposed[user.name] = f"{user.name} -> {exposed[name]}"
                waiting.append(user.name)
    routes = {unit.name: f"{unit.name} -> {path}" for unit in owners} | exposed
    for unit in units:
        for name in sorted(exposed.keys() & unit.tests_use):
            routes.setdefault(unit.name, f"the tests of {unit.name} -> {exposed[name]}")
    return [(unit, routes[unit.name]) for unit in units if unit.name in routes]
