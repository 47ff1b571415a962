"""Names the test, or the file, that makes another test fail."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from mouse.model.history import Seeds
from mouse.model.outcomes import Target
from mouse.triage.case import Experiment, Inquiry

Suspect = TypeVar("Suspect")
_NEW_SEEDS = Seeds()


def find_polluter(
    victim: Target,
    earlier: list[Target],
    loaded: list[str],
    seeds: Seeds = _NEW_SEEDS,
    known: Sequence[Target] = (),
) -> Inquiry[Target | None]:
    """`earlier` ran before the victim; `loaded` are all the files of that run.

    A file is returned where importing it is enough. None if no single one does it.
    One polluter tends to break many tests, so those `known` from other victims are tried first.
    """

    def after(tests: list[Target]) -> Experiment:
        return Experiment([*tests, victim], seeds=seeds, serial=True)

    def beside(files: list[str]) -> Experiment:
        return Experiment([victim], [*files, victim.file], seeds, serial=True)

    others = [file for file in loaded if file != victim.file]
    for suspect in known:
        is_file = suspect.key == suspect.file
        could_be = suspect.file in others if is_file else suspect in earlier
        trial = beside([suspect.file]) if is_file else after([suspect])
        if could_be and (yield from _fails(victim, trial)):
            return suspect
    if others and (yield from _fails(victim, beside(others))):
        file = yield from _bisect(victim, others, beside)
        return Target.named(file) if file else None
    return (yield from _bisect(victim, earlier, after))


def _bisect(
    victim: Target, suspects: list[Suspect], trying: Callable[[list[Suspect]], Experiment]
) -> Inquiry[Suspect | None]:
    is_proven = False
    while len(suspects) > 1:
        # The later half first: what it does cannot have been undone by a test in between.
        middle = len(suspects) // 2
        is_proven = yield from _fails(victim, trying(suspects[middle:]))
        suspects = suspects[middle:] if is_proven else suspects[:middle]
    if suspects and (is_proven or (yield from _fails(victim, trying(suspects)))):
        return suspects[0]
    return None


def _fails(victim: Target, experiment: Experiment) -> Inquiry[bool]:
    outcome = (yield experiment).outcomes.get(victim.key)
    return bool(outcome and outcome.failed)
