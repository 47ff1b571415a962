"""What Turborepo and Nx would run, as far as their command lines and settings show."""

import json
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from mouse.runners.node import manifest
from mouse.runners.node.monorepo import Monorepo
from mouse.runners.reading import text_of

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.S)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[\]}])')
_PLAIN_FILTER = re.compile(r"!?[\w@./*-]+")


class UnknownTasksError(Exception):
    """Only the task runner itself could say what it runs."""


class Task(NamedTuple):
    member: str
    name: str


class Call(NamedTuple):
    """One command line."""

    tasks: list[str]
    members: list[str]
    options: list[str]  # to repeat it with other tasks


class TaskRunner(ABC):
    """Its methods may raise UnknownTasksError."""

    program: ClassVar[str]
    # Whether a package without a task's script still gets what the task depends on.
    prepares_every_member: ClassVar[bool] = False

    def __init__(self, repo: Monorepo) -> None:
        self.repo = repo
        self._settings = cache(_json_in)
        self._typed = [*manifest.executor(repo.home), self.program]

    @abstractmethod
    def call(self, words: Sequence[str]) -> Call: ...

    @abstractmethod
    def command(self, tasks: Sequence[str], options: Sequence[str]) -> str: ...

    @abstractmethod
    def choosing(self, members: Sequence[str]) -> list[str]:
        """The options that limit a command to them."""

    @abstractmethod
    def command_for(self, task: Task) -> str: ...

    @abstractmethod
    def _depends_on(self, task: Task) -> list[str] | None:
        """As `build`, `^build` or `package#build`. None if the runner does not know the task."""

    def knows(self, task: Task) -> bool:
        try:
            return bool(self.repo.name_of(task.member)) and self._depends_on(task) is not None
        except UnknownTasksError:
            return False

    def before(self, task: Task) -> list[Task]:
        """All that runs first, in order."""
        return [each for each in self._walk(task, {task}) if self.has_script(each)]

    def has_script(self, task: Task) -> bool:
        return task.name in self.repo.scripts_of(task.member)

    def _walk(self, task: Task, seen: set[Task]) -> Iterator[Task]:
        for entry in self._depends_on(task) or ():
            package, _, name = entry.removeprefix("^").rpartition("#")
            members: Sequence[str | None] = [self.repo.named(package) if package else task.member]
            if entry.startswith("^"):
                members = self.repo.needs(task.member)
            for member in members:
                if member is None or "*" in name:
                    raise UnknownTasksError
                if (earlier := Task(member, name)) not in seen:
                    seen.add(earlier)
                    yield from self._walk(earlier, seen)
                    yield earlier

    def _chosen(self, filters: list[str]) -> list[str]:
        """By names and folders, of which those after `!` are left out."""
        if not all(_PLAIN_FILTER.fullmatch(each) and "..." not in each for each in filters):
            raise UnknownTasksError

        def matching(pattern: str) -> set[str]:
            pattern = pattern.removeprefix("./").rstrip("/")
            found = {
                member
                for member in self.repo.members
                if fnmatchcase(member, pattern) or fnmatchcase(self.repo.name_of(member), pattern)
            }
            if not found and "*" not in pattern:
                raise UnknownTasksError
            return found

        wanted = [matching(each) for each in filters if not each.startswith("!")]
        unwanted = [matching(each[1:]) for each in filters if each.startswith("!")]
        return sorted(set[str]().union(*wanted or [set(self.repo.members)]).difference(*unwanted))


class Turborepo(TaskRunner):
    program = "turbo"
    prepares_every_member = True
    _VALUED = ("--filter", "-F", "--concurrency", "--output-logs", "--log-order", "--log-prefix")
    _HARMLESS = re.compile(
        r"--(continue|force|(no-)?(cache|color|daemon)|cache-dir|ui|summarize|no-update-notifier"
        r"|parallel)"  # it skips the builds that tests depend on, which must be current all the same
    )

    def call(self, words: Sequence[str]) -> Call:
        tasks, filters, options = [], [], []
        rest = iter(words[1:] if words[:1] == ["run"] else words)
        for word in rest:
            name, has_value, value = word.partition("=")
            if name in self._VALUED:
                value = value if has_value else next(rest, "")
                filters += [value] * (name in self._VALUED[:2])
                options.append(f"{name}={value}")
            elif self._HARMLESS.fullmatch(name):
                options.append(word)
            elif word.startswith("-") or "#" in word:
                raise UnknownTasksError
            else:
                tasks.append(word)
        known = self.tasks_in(".")
        names = {key.rpartition("#")[2] for key in known}
        if not (tasks and names.issuperset(tasks)) or any(f"//#{t}" in known for t in tasks):
            raise UnknownTasksError
        return Call(tasks, self._chosen(filters), options)

    def tasks_in(self, folder: str) -> dict[str, Any]:
        files = (self.repo.home / folder / name for name in ("turbo.json", "turbo.jsonc"))
        settings: dict[str, Any] = next(filter(None, map(self._settings, files)), {})
        return _table(settings.get("tasks", settings.get("pipeline")))

    def command(self, tasks: Sequence[str], options: Sequence[str]) -> str:
        return shlex.join([*self._typed, "run", *tasks, *options])

    def choosing(self, members: Sequence[str]) -> list[str]:
        return [f"--filter={self.repo.name_of(member)}" for member in members]

    def command_for(self, task: Task) -> str:
        # Without the prefix, a compiler's errors read as they do by hand.
        options = [*self.choosing([task.member]), "--log-prefix=none"]
        return self.command([task.name], options)

    def _depends_on(self, task: Task) -> list[str] | None:
        shared = self.tasks_in(".")
        settings = shared.get(
            f"{self.repo.name_of(task.member)}#{task.name}", shared.get(task.name)
        )
        own = self.tasks_in(task.member).get(task.name)
        if settings is None and own is None:
            return None
        merged = _table(settings) | _table(own)
        entries = _list(merged.get("dependsOn"))
        if merged.get("with") or not all(isinstance(e, str) and e[:1] != "$" for e in entries):
            raise UnknownTasksError
        return entries


class Nx(TaskRunner):
    """Only where its targets are the packages' scripts."""

    program = "nx"
    _TARGETS, _PROJECTS = ("-t", "--target", "--targets"), ("-p", "--projects")
    _HARMLESS = re.compile(
        r"--(all|parallel|max-?parallel|output-?style|skip-?nx-?cache|nx-?bail|verbose|(no-)?tui)",
        re.I,
    )

    def call(self, words: Sequence[str]) -> Call:
        if words[:1] not in (["run-many"], ["affected"]):
            raise UnknownTasksError
        given: dict[str, list[str]] = {}
        values = given[""] = []
        for word in words[1:]:
            name, _, value = word.partition("=") if word.startswith("-") else ("", "", word)
            values = given.setdefault(name, []) if name else values
            values += filter(None, re.split(r"[,\s]", value))
        tasks = [task for name in self._TARGETS for task in given.pop(name, ())]
        options = [f"{k}={','.join(v)}" if v else k for k, v in given.items() if k]
        filters = [each for name in self._PROJECTS for each in given.pop(name, ())]
        filters += [f"!{each}" for each in given.pop("--exclude", ())]
        if given.pop("") or not tasks or not all(map(self._HARMLESS.fullmatch, given)):
            raise UnknownTasksError
        members = self._chosen(filters)
        for task in (Task(member, name) for member in members for name in tasks):
            self._depends_on(task)  # which refuses a project whose targets are not its scripts
        return Call(tasks, members, options)

    def root_tasks(self) -> list[str]:
        """The scripts of the workspace's own package that are targets too."""
        root = manifest.Manifest(self.repo.home)
        if "nx" not in root.fields:
            return []
        return _list(_table(root.fields["nx"]).get("includedScripts", [*root.table("scripts")]))

    def command(self, tasks: Sequence[str], options: Sequence[str]) -> str:
        return shlex.join([*self._typed, "run-many", f"--targets={','.join(tasks)}", *options])

    def choosing(self, members: Sequence[str]) -> list[str]:
        return [f"--projects={','.join(map(self.repo.name_of, members))}"]

    def command_for(self, task: Task) -> str:
        name = self.repo.name_of(task.member)
        return shlex.join([*self._typed, "run", f"{name}:{task.name}", "--output-style=static"])

    def _depends_on(self, task: Task) -> list[str] | None:
        settings = self._settings(self.repo.home / "nx.json")
        own = _table(self.repo.members[task.member].fields.get("nx"))
        target = _table(_table(settings.get("targetDefaults")).get(task.name))
        target |= _table(_table(own.get("targets")).get(task.name))
        is_plain = not (
            (self.repo.home / task.member / "project.json").exists()
            or (settings.get("plugins") and settings.get("useInferencePlugins") is not False)
            or settings.get("extends")
            or own.keys() & {"name", "includedScripts", "implicitDependencies"}
            or target.keys() & {"executor", "command", "options"}
        )
        if not is_plain:
            raise UnknownTasksError
        return [self._entry(each) for each in _list(target.get("dependsOn"))]

    def _entry(self, entry: object) -> str:
        if isinstance(entry, str):
            package, _, name = entry.partition(":")
            return f"{package}#{name}" if name and self.repo.named(package) else entry
        fields = _table(entry)
        if "target" not in fields or fields.keys() - {"target", "dependencies"}:
            raise UnknownTasksError
        return "^" * bool(fields.get("dependencies")) + str(fields["target"])


def task_runner_of(repo: Monorepo) -> TaskRunner | None:
    if (turborepo := Turborepo(repo)).tasks_in("."):
        return turborepo
    return Nx(repo) if (repo.home / "nx.json").is_file() else None


def _json_in(file: Path) -> dict[str, Any]:
    """Both tools allow comments."""
    text = text_of(file)
    for pattern in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
        text = pattern.sub(lambda found: found[1] or "", text)
    try:
        return _table(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def _table(value: object) -> dict[str, Any]:
    return dict(value) if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
