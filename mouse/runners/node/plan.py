"""Which steps of a command Mouse runs, and what that means for narrowing it."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from mouse.model.outcomes import Omission
from mouse.runners.node import kinds
from mouse.runners.node.invocation import Invocation
from mouse.runners.node.kinds import Kind
from mouse.runners.node.scripts import steps_of
from mouse.runners.node.shell import commands, value_of
from mouse.runners.node.step import Line, Place, Step


class Plan:
    def __init__(
        self,
        command: str,
        folder: Path,
        *,
        runner: str = "",
        is_shared: bool = False,
        is_e2e: bool = False,
    ) -> None:
        """If it `is_shared`, the package's other runners are left to suites of their own."""
        self.command, self.runner, self.is_shared = command, runner, is_shared
        self.steps = steps_of(command, folder)
        self._kinds = [self._kind_of(step) for step in self.steps]
        has_other_tests = any(
            kind is None and (step.invocation or (not runner and _may_test(step)))
            for step, kind in self._pairs()
        )
        self.runs_e2e = is_e2e or runner == "playwright" or not has_other_tests
        if self.runs_e2e:
            self._kinds = [None if kind is Kind.END_TO_END else kind for kind in self._kinds]
        # A post-script may undo what another step did, so it goes only if it cannot be doing that.
        others = self.other_steps
        if all(step.is_post and not _cleans_up(step) for step in others):
            self._kinds = [Kind.POST if step in others else kind for step, kind in self._pairs()]

    @property
    def own_steps(self) -> list[Step]:
        return [step for step in self.steps if self._is_own(step)]

    @property
    def invocations(self) -> list[Invocation]:
        return [step.invocation for step in self.own_steps if step.invocation]

    @property
    def other_steps(self) -> list[Step]:
        """Those that always run, and whose inputs Mouse does not know."""
        return [
            step
            for step, kind in self._pairs()
            if not (kind or self._is_own(step) or self._is_anothers(step) or _is_idle(step))
        ]

    @property
    def runs_whole(self) -> str | None:
        if others := self.other_steps:
            return f"Mouse cannot tell what `{others[0].text}` depends on"
        if any(invocation.needs_a_shell for invocation in self.invocations):
            return "another command gives the runner its arguments"
        return None

    @property
    def is_self_contained(self) -> bool:
        """Whether the runner needs nothing from another step."""
        return not any(each.needs_a_shell for each in self.invocations) and all(
            kinds.only_checks(step.program, step.arguments) for step in self.other_steps
        )

    @property
    def checks_types(self) -> bool:
        return any(step.program.endswith(("tsc", "tsgo")) for step in self.other_steps)

    @property
    def can_run_directly(self) -> bool:
        """Whether the runner, started by itself, gives the command's verdict on a test."""
        return self.is_self_contained and not any(step.may_be_ignored for step in self.own_steps)

    @property
    def has_later_steps(self) -> bool:
        """Whether a failing runner can keep another step from running, or hide its failure."""
        active = [
            step
            for step, kind in self._pairs()
            if (not kind or kind.only_below_full)
            and not (_is_idle(step) or self._is_anothers(step))
        ]
        return len(active) > 1 and (not self._is_own(active[-1]) or active[-1].is_concurrent)

    @property
    def may_clean_up(self) -> bool:
        """Whether a step after the tests may undo what they, or an earlier step, did."""
        first = next((index for index, step in enumerate(self.steps) if step.invocation), 0)
        others = [step for step in self.other_steps if not step.invocation]
        later = [step for step in others if step in self.steps[first:]]
        return any(map(_cleans_up, later)) or 0 < len(later) < len(others)

    @property
    def omissions(self) -> list[Omission]:
        found = [omission(step.text, kind) for step, kind in self._pairs() if kind]
        return list(dict.fromkeys(found))

    @property
    def outputs(self) -> list[str]:
        """What its steps overwrite or remove, from the command's folder."""
        found = []
        for step in (*self.other_steps, *self.own_steps):
            is_named = step.program in ("rm", "rimraf", "del-cli", "touch", "tee")
            names = [*step.outputs, *(step.arguments if is_named else ())]
            found += [f"{step.folder}/{n}" for n in names if step.folder and n[:1] not in "-/"]
        return found

    def rewritten(
        self, *, is_full: bool, options: Callable[[Step], str] | None = None
    ) -> dict[Line, str]:
        """The command lines that change, with `true` in place of each step that is left out.

        `options` gives those of a step's coverage tool.
        """
        left_out = [
            bool(kind and not (is_full and kind.only_below_full)) or self._is_anothers(step)
            for step, kind in self._pairs()
        ]
        pairs = list(zip(self.steps, left_out, strict=True))
        needed = {place for step, is_out in pairs if not is_out for place in step.places}
        edits: defaultdict[Line, dict[Place, str]] = defaultdict(dict)
        for step, is_out in pairs:
            free = [place for place in step.places if place not in needed]
            if is_out and free:
                edits[free[0].line][free[0]] = "true"
            elif step.line and not (step.invocation and self.runner):  # a probe sees to its own
                place = step.wrapper_place
                if options and place and place.end <= len(place.line.text):
                    edits[place.line][place] = f" {options(step)}"
                end = step.places[-1].end
                added = kinds.unattended_options(step.program, step.arguments)
                if added and end <= len(step.line.text):
                    edits[step.line][Place(step.line, end, end)] = f" {added}"
                for word in step.words:
                    if kinds.is_interactive(step.program, word.text) and word.end <= len(
                        step.line.text
                    ):
                        edits[step.line][Place(step.line, word.start, word.end)] = ""
        return {line: _edited(line.text, changes) for line, changes in edits.items()}

    def _pairs(self) -> list[tuple[Step, Kind | None]]:
        return list(zip(self.steps, self._kinds, strict=True))

    def _is_own(self, step: Step) -> bool:
        return bool(
            step.invocation and step.invocation.runner == self.runner and step.folder == "."
        )

    def _is_anothers(self, step: Step) -> bool:
        return bool(
            self.is_shared and step.invocation and step.folder == "." and not self._is_own(step)
        )

    def _kind_of(self, step: Step) -> Kind | None:
        if step.invocation:
            is_e2e = step.invocation.runner == "playwright"
            return Kind.END_TO_END if is_e2e else None
        for later in commands(step.piped_to):  # `cat lcov.info | coveralls`
            program, *arguments = (value_of(word.text) for word in later.words)
            if kinds.kind_of(program.rpartition("/")[2], arguments) is Kind.UPLOADS:
                return Kind.UPLOADS
        if step.program == "xargs":
            words = [word for word in step.arguments if not word.startswith("-")]
            return kinds.kind_of("".join(words[:1]), step.arguments)
        kind = kinds.kind_of(step.program, step.arguments)
        return None if kind is Kind.LINT and step.outputs else kind  # a formatter may make a file


def omission(what: str, kind: Kind) -> Omission:
    return Omission(what=what.strip(), why=kind.value, only_below_full=kind.only_below_full)


def _may_test(step: Step) -> bool:
    prepares = any(name.startswith("pre") or "build" in name for name in step.scripts)
    return not (prepares or step.is_post or _is_idle(step) or step.program in ("tsc", "xvfb-run"))


def _cleans_up(step: Step) -> bool:
    return kinds.cleans_up(step.program, " ".join([step.text, *step.scripts]))


def _is_idle(step: Step) -> bool:
    return not step.outputs and kinds.does_nothing(step.program, step.arguments)


def _edited(text: str, changes: dict[Place, str]) -> str:
    for place in sorted(changes, key=lambda place: -place.start):
        text = text[: place.start] + changes[place] + text[place.end :]
    return text
