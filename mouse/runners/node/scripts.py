"""Follows a command through a package's scripts and wrappers to its steps, without running it."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from mouse.runners.node.invocation import Invocation, program_at, runner_of
from mouse.runners.node.kinds import kind_of
from mouse.runners.node.managers import MANAGERS, call_of
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.programs import (
    COVERAGE_TOOLS,
    LOADERS,
    PARALLEL,
    PASS_THROUGH,
    SEQUENCERS,
    SHELLS,
    SURROUNDERS,
    WRAPPERS,
    command_start,
)
from mouse.runners.node.shell import Word, commands, value_of
from mouse.runners.node.step import Line, Place, Step
from mouse.runners.reading import text_of

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_CONCURRENTLY_VALUED = re.compile(r"-[nscpmlt]|--(names|success|prefix(-\w+)?|max-processes|hide)")
_REPORT = re.compile(r"coverage|lcov|junit|\.nyc_output|test-results", re.I)
_MAKES_A_REPORT = re.compile(r"--(coverage|collectCoverage|outputFile|test-reporter-destination)\b")
_OWN_SCRIPT = re.compile(r"\.([cm]?[jt]s|sh|py)$")  # which may read a report without naming it
_UPLOAD = re.compile(r"coveralls|codecov|codacy|codeclimate")
_DEEPEST = 8


def steps_of(command: str, folder: Path) -> list[Step]:
    walk = _Walk(Manifest(folder).table("scripts"), folder)
    return list(walk.line(command, Step(), Line("", command)))


def invocations(command: str, scripts: Mapping[str, str]) -> list[Invocation]:
    """Those in the package itself."""
    steps = _Walk(scripts, None).line(command, Step(), None)
    return [step.invocation for step in steps if step.invocation and step.folder == "."]


def runner_behind(folder: Path, command: str) -> str | None:
    """The runner that a command such as `npm test` starts in this folder, if Mouse can follow it."""
    steps = steps_of(command, folder)
    found = [step for step in steps if step.invocation and step.folder == "."]
    runners = [step.invocation.runner for step in found if step.invocation]
    if any(map(_is_opaque, found)) or reads_reports(steps):
        return None
    return min(runners, key=lambda runner: runner == "playwright", default=None)


def runner_in_members(steps: list[Step]) -> str | None:
    """For a command that starts none in its own package, if Mouse can follow all that it starts."""
    found = [step for step in steps if step.invocation]
    runners = [step.invocation.runner for step in found if step.invocation]
    may_test = (s for s in steps if "test" in s.scripts[1:] and s.folder != ".")
    is_unseen = {step.folder for step in may_test} - {step.folder for step in found}
    if is_unseen or any(map(_is_opaque, found)) or reads_reports(steps):
        return None
    return next((runner for runner in runners if runner != "playwright"), None)


def reads_reports(steps: list[Step]) -> bool:
    """Whether a step needs what a runner or a coverage tool writes, which Mouse would move."""
    first = next((i for i, step in enumerate(steps) if step.invocation or step.wrapper), len(steps))
    written = {path for step in steps if step.invocation for path in step.outputs}
    makes_reports = any(
        step.wrapper or (step.invocation and _MAKES_A_REPORT.search(" ".join(step.arguments)))
        for step in steps
    )
    later = (step for step in steps[first + 1 :] if not (step.invocation or step.wrapper))
    return any(
        _REPORT.search(" ".join(step.arguments))
        or not written.isdisjoint(step.arguments)
        or (makes_reports and _OWN_SCRIPT.search(" ".join([step.program, *step.arguments[:1]])))
        for step in later
        if step.program not in ("rm", "rimraf", "echo")
        and not (kind_of(step.program, step.arguments) or _UPLOAD.search(step.piped_to))
    )


def _is_opaque(step: Step) -> bool:
    """Another program gives the runner its arguments, or judges it by what it prints."""
    is_read = step.piped_to and not re.match(r"tee\b|cat\b|\S*(coveralls|codecov)", step.piped_to)
    return bool(is_read or (step.invocation and step.invocation.needs_a_shell))


@dataclass(frozen=True)
class _Walk:
    scripts: Mapping[str, str]
    home: Path | None  # without it, no file is read
    depth: int = 0

    def line(self, text: str, outer: Step, line: Line | None) -> Iterator[Step]:
        """`outer` has what the steps inherit."""
        found = commands(text) if self.depth < _DEEPEST else []
        walk = replace(self, depth=self.depth + 1)
        last_ignorable = max(
            (i for i, c in enumerate(found) if c.then not in ("&&", "")), default=-1
        )
        for index, (words, outputs, then) in enumerate(found):
            start, end = words[0].start, words[-1].end
            step = replace(
                outer,
                text=text[start:end],
                line=line,
                places=(*outer.places, *([Place(line, start, end)] if line else [])),
                outputs=(*outer.outputs, *outputs),
                piped_to=re.split(r"&&|\|\||;", text[found[index + 1].words[0].start :])[0]
                if then == "|"
                else outer.piped_to,
                is_concurrent=outer.is_concurrent or then == "&",
                may_be_ignored=outer.may_be_ignored or index <= last_ignorable,
            )
            if words[0].text == "cd":
                place = value_of(words[-1].text)
                outer = replace(outer, folder=_joined(outer.folder, place))
            elif words[0].text == "export" or all(_ASSIGNMENT.match(w.text) for w in words):
                pairs = ((m[1], m[2]) for w in words if (m := _ASSIGNMENT.fullmatch(w.text)))
                outer = replace(outer, assignments={**outer.assignments, **dict(pairs)})
                if re.search(r"`|\$\(", step.text):
                    yield replace(step, program="export")
            else:
                yield from walk._command(words, step)

    def _command(self, words: list[Word], step: Step) -> Iterator[Step]:
        while words:
            first, *words = words
            program = program_at(value_of(first.text))
            texts, values = [w.text for w in words], [value_of(w.text) for w in words]
            leaf = replace(step, program=program, words=tuple(words))
            if assignment := _ASSIGNMENT.fullmatch(first.text):
                step = replace(step, assignments={**step.assignments, assignment[1]: assignment[2]})
            elif program in PASS_THROUGH or first.text.startswith("-") or _starts_a_wrapper(leaf):
                continue
            elif program in {*COVERAGE_TOOLS, *LOADERS, *SURROUNDERS}:
                start = command_start(program, values)
                own = (program, *texts[:start])
                if program in COVERAGE_TOOLS:
                    place = step.line and Place(step.line, first.end, [first, *words][start].end)
                    step = replace(step, wrapper=own, wrapper_place=place)
                if not (words := words[start:]):
                    yield replace(leaf, wrapper=step.wrapper, wrapper_place=step.wrapper_place)
                elif program in LOADERS:
                    step = replace(step, loaders=(*step.loaders, first.text, *own[1:]))
                elif program == "xvfb-run":
                    yield leaf
            elif program in MANAGERS or (program == "node" and values[:1] == ["--run"]):
                yield from self._managed(leaf)
                return
            elif program in SEQUENCERS:
                yield from self._sequenced(leaf)
                return
            elif program in PARALLEL:
                yield from self._side_by_side(leaf)
                return
            elif program in SHELLS or program.endswith(".sh"):
                yield from self._shelled(value_of(first.text), leaf)
                return
            else:
                yield _direct(leaf)
                return

    def _scripts_in(self, folder: str | None) -> Mapping[str, str]:
        if folder == ".":
            return self.scripts
        return Manifest(self.home / folder).table("scripts") if self.home and folder else {}

    def _managed(self, step: Step) -> Iterator[Step]:
        here = self.home / step.folder if self.home and step.folder else None
        call = call_of(step.program, step.arguments, here)
        rest = list(step.words[call.rest :])
        folders = [_joined(step.folder, folder) for folder in call.folders]
        having = [folder for folder in folders if call.script in self._scripts_in(folder)]
        if call.is_program and not having and folders == [step.folder]:
            yield from self._command(list(step.words[call.rest - bool(call.script) :]), step)
            return
        if not (having and call.is_exact):
            yield replace(step, folder=step.folder if folders == [step.folder] else None)
        extra = " ".join(word.text for word in rest if word.text not in ("--", "--silent"))
        for folder in having:
            yield from self._script(call.script, replace(step, folder=folder), extra)

    def _script(self, name: str, outer: Step, extra: str = "") -> Iterator[Step]:
        scripts = self._scripts_in(outer.folder)
        for each, words in ((f"pre{name}", ""), (name, extra), (f"post{name}", "")):
            if each in scripts:
                is_post = outer.is_post or (each == f"post{name}" and not outer.scripts)
                inner = replace(outer, scripts=(*outer.scripts, each), is_post=is_post)
                yield from self.line(f"{scripts[each]} {words}", inner, Line(each, scripts[each]))

    def _sequenced(self, step: Step) -> Iterator[Step]:
        is_parallel = step.program == "run-p" or not {"-p", "--parallel"}.isdisjoint(step.arguments)
        step = replace(step, is_concurrent=step.is_concurrent or is_parallel)
        for task in step.arguments:
            pattern, _, extra = task.partition(" ")
            for name in self._scripts_in(step.folder):
                is_as_deep = "**" in pattern or name.count(":") == pattern.count(":")
                if is_as_deep and fnmatchcase(name, pattern):
                    yield from self._script(name, step, extra.removeprefix("-- "))

    def _side_by_side(self, step: Step) -> Iterator[Step]:
        values = step.arguments
        may_pass = any(re.match(r"-s$|--success", value) for value in values)
        step = replace(step, is_concurrent=True, may_be_ignored=step.may_be_ignored or may_pass)
        for before, value, word in zip(["", *values], values, step.words, strict=False):
            if value.startswith("-") or _CONCURRENTLY_VALUED.fullmatch(before):
                continue
            if short := re.fullmatch(r"(?:npm|pnpm|yarn|bun|node):(\S+)(.*)", value):
                names = [n for n in self._scripts_in(step.folder) if fnmatchcase(n, short[1])]
                runs = (f"npm run {shlex.quote(name)}{short[2]}" for name in names or [short[1]])
                value = " && ".join(runs)
            place = [Place(step.line, word.start, word.end)] if step.line else []
            yield from self.line(value, replace(step, places=(*step.places, *place)), None)

    def _shelled(self, first: str, step: Step) -> Iterator[Step]:
        values = step.arguments
        if step.program == "cross-env-shell" or values[:1] == ["-c"]:
            text = values[1:2] if values[:1] == ["-c"] else values
            yield from self.line(" ".join(text), step, None)
            return
        yield step
        path = next((value for value in (first, *values) if value.endswith(".sh")), None)
        if path and self.home and step.folder:
            inner = self.line(text_of(self.home / step.folder / path), step, None)
            yield from (each for each in inner if each.invocation)


def _starts_a_wrapper(step: Step) -> bool:
    path = "".join(step.arguments[:1])
    return step.program == "node" and "node_modules/" in path and program_at(path) in WRAPPERS


def _joined(folder: str | None, other: str | None) -> str | None:
    if folder is None or other is None or re.search(r"[$`~]", other):
        return None
    return posixpath.normpath(posixpath.join(folder, other))


def _direct(step: Step) -> Step:
    node_words: tuple[str, ...] = ()
    if step.program in ("node", "tsx") and "--test" not in step.arguments:
        for index, value in enumerate(step.arguments):
            is_entry = index == 0 or not re.match(
                r"-r$|--(require|import|loader)$", step.arguments[index - 1]
            )
            if "node_modules/" in value and not value.startswith("-") and is_entry:
                node_words = tuple(word.text for word in step.words[:index])
                node_words = ("--import=tsx",) * (step.program == "tsx") + node_words
                step = replace(step, program=program_at(value), words=step.words[index + 1 :])
                break
    if not (runner := runner_of(step.program, step.arguments)):
        return step
    invocation = Invocation(
        runner=runner,
        program=step.program,
        words=tuple(word.text for word in step.words[runner == "playwright" :]),
        node_words=node_words,
        wrapper=step.wrapper,
        loaders=step.loaders,
        assignments=step.assignments,
        script=step.scripts[-1] if step.scripts else "",
    )
    return replace(step, invocation=invocation)
