"""Each suite's interpreter, runner and warm path."""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from mouse.doctor import builds, collection, linters, python, unused_files
from mouse.doctor.checks import Check
from mouse.doctor.other_commands import other_commands
from mouse.project.secrets import Masker
from mouse.project.settings import Settings
from mouse.project.tree import Tree
from mouse.runners.detection import find_suites
from mouse.runners.protocol import Checker, Reference, RunnerContext
from mouse.runners.registry import KINDS

_INTERPRETERS = ("Python", "Node", "Ruby", "go")


def examine(tree: Tree, settings: Settings, variables: Mapping[str, str]) -> Iterator[Check]:
    files = dict.fromkeys(tree.paths(), "")
    suites = find_suites(tree.root, settings, files, variables)
    with tempfile.TemporaryDirectory(prefix="mouse-doctor-") as scratch:
        for suite in suites:
            own = {**variables, **suite.env}
            context = RunnerContext(
                root=tree.root,
                suite=suite,
                state=Path(scratch),
                scratch=Path(scratch),
                variables=own,
                python=settings.python,
                mask=Masker(own),
            )
            try:
                yield from _examine(context, files)
            except Exception as error:  # the other suites are still worth a look
                yield Check.of("runner", error, suite.name)
    yield from unused_files.of_runners(tree.root, files, suites)
    yield from linters.examine(tree.root, files, suites, are_detected=not settings.suite)
    yield from builds.examine(tree, suites)


def _examine(context: RunnerContext, files: Collection[str]) -> Iterator[Check]:
    suite = context.suite

    def found(subject: str, finding: str) -> Check:
        return Check(subject, "ok", finding, suite=suite.name)

    place = "" if suite.directory == "." else f" in {suite.directory}"
    yield found("suite", f"{suite.type}, {suite.language}{place}, when = {suite.when}")
    if suite.language == "python" and not context.python:
        yield from python.broken_environments(context)
    yield from python.examine(context)
    runner = KINDS[suite.runner].make(context)
    environment = runner.environment()
    for name in filter(environment.facts.get, _INTERPRETERS):
        yield found("interpreter", f"{name} {environment.facts[name].removeprefix(name)}")
    if isinstance(runner, Checker):
        runner.check()
    version = suite.runner not in _INTERPRETERS and environment.facts.get(suite.runner)
    named = f"{suite.runner} {version}" if version else suite.runner
    yield found("runner", f"{named}, as `{environment.command}`")
    yield from _reference(context, runner.reference())
    yield from collection.examine(context, runner, environment, files)
    if runner.warm:
        yield found("warm path", "the daemon tries one, and says if it cannot be used")
    else:
        yield found("warm path", f"none for {suite.runner}, so each run starts afresh")


def _reference(context: RunnerContext, reference: Reference) -> Iterator[Check]:
    suite, kind = context.suite, KINDS[context.suite.runner]
    whole = f"; every change runs all of it: {reference.runs_whole}" if reference.runs_whole else ""
    source = f", since {suite.command_source}" if suite.command_source else ""
    finding = f"verdicts agree with `{reference.command}`{source}{whole}"
    yield Check("command", "ok", finding, suite=suite.name)
    if kind.runs_whole:
        return  # it recognises every line
    for place, command in other_commands(context.root, reference.command, kind):
        finding = f"{place} runs `{command}`, which may give another result"
        if f"`{command}`" in source:
            finding = f"{place} runs `{command}`, of which Mouse takes only the added checks"
        advice = "if that is the one to agree with, set it as the suite's `command`"
        yield Check("command", "warning", finding, advice, suite.name)
