"""Makes a recording from an earlier one and a run's log."""

from collections import defaultdict
from dataclasses import replace

from mouse.impact.precise import Choice
from mouse.model.outcomes import RunResult, Usage
from mouse.model.recording import START_UP, Log, Recording, Segment, file_of, function_of, is_a_file
from mouse.model.records import Record

_UNRECORDED = Segment(failed=1)


def in_order(old: Recording, log: Log, result: RunResult, has_ended: bool) -> Recording:
    results = {n: each for n, each in _results(result).items() if n in log.segments}
    segments = {**old.in_order, **log.segments}
    order = log.order or old.order
    is_complete = has_ended and result.complete and START_UP in log.segments
    problem = None if is_complete or not has_ended else "its tests did not run to their end"
    if any(o.error_info and o.error_info.ending != "raised" for o in result.outcomes):
        problem = "a test crashed or hung while its inputs were recorded"
    return replace(
        _with_tables(old, log, result),
        order=order,
        in_order=_ordered(segments, order),
        results=old.results | results,
        is_shuffled=result.seed is not None or len(set(order)) < len(order),
        state_ms=log.state_ms / max(1, len(log.segments)),
        has_run_in_order=is_complete,
        refusal=log.refusal or problem,
    )


def alone(old: Recording, log: Log, result: RunResult, has_ended: bool) -> Recording:
    """If it ended without a word of a test, that test is taken to fail alone."""
    found = {name: each for name, each in log.segments.items() if name in old.position}
    if has_ended:
        missing = [name for name in old.not_run_alone if name not in found]
        found |= dict.fromkeys(
            missing if result.complete or not found else missing[:1], _UNRECORDED
        )
    return replace(_with_tables(old, log, result), alone=old.alone | found, refusal=log.refusal)


def carried_forward(
    old: Recording, revision: int, choice: Choice, result: RunResult, log: Log
) -> Recording:
    """The run had fewer tests before each than the suite has, so what is known of them is kept."""
    order = _spliced(old.order, log.order, set(choice.files))
    present = {START_UP, *order, *(name for name in log.segments if is_a_file(name))}
    present.update(file for file in old.by_file if file not in choice.files)
    segments = {name: each for name, each in old.in_order.items() if name in present}
    for name, new in log.segments.items():
        if was := segments.get(name):
            writes = (
                *(write for write in was.writes if write.holder not in choice.differences),
                *(write for write in new.writes if write.holder in choice.differences),
            )
            new = new._replace(inputs=tuple({*was.inputs, *new.inputs}), writes=writes)
        segments[name] = new
    results = {n: each for n, each in old.results.items() if n in present and not choice.runs(n)}
    return replace(
        _with_tables(old, log, result),
        revision=revision,
        adopted=None,
        order=order,
        in_order=_ordered(segments, order),
        alone={n: s for n, s in old.alone.items() if n in present and not choice.is_affected(n)},
        results=results | _results(result),
    )


def _ordered(segments: dict[str, Segment], order: list[str]) -> dict[str, Segment]:
    """Start-up and collection come first, then the test functions in the suite's order."""
    return {
        **{name: each for name, each in segments.items() if "::" not in name},
        **{name: segments[name] for name in order if name in segments},
    }


def _with_tables(old: Recording, log: Log, result: RunResult) -> Recording:
    usage = result.observations.usage
    return replace(
        old,
        mentions=old.mentions | log.mentions,
        modules=old.modules | log.modules,
        holders=old.holders | {n: h | old.holders.get(n, h) for n, h in log.holders.items()},
        usage=old.usage
        | {file: each | old.usage.get(file, Usage()) for file, each in usage.items()},
    )


def _results(result: RunResult) -> dict[str, list[Record]]:
    results = defaultdict(list)
    for outcome in result.outcomes:
        results[function_of(outcome.key)].append(Record.of(outcome, None, None))
    return {name: each for name, each in results.items() if not any(r.failed for r in each)}


def _spliced(order: list[str], collected: list[str], files: set[str]) -> list[str]:
    """Each collected file's functions take the place of its old ones. A new file goes by its name."""
    by_file: dict[str, list[str]] = {}
    for function in order:
        kept = by_file.setdefault(file_of(function), [])
        kept += [] if file_of(function) in files else [function]
    places = list(by_file)
    for function in collected:
        if (file := file_of(function)) not in by_file:
            later = (at for at, other in enumerate(places) if other.split("/") > file.split("/"))
            places.insert(next(later, len(places)), file)
        by_file.setdefault(file, []).append(function)
    return [function for file in places for function in by_file[file]]
