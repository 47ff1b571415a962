"""Tells from a process's command line whether it is a test runner that will end by itself."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_INTERPRETER = re.compile(r"python[\d.]*t?|pypy[\d.]*|node(js)?|bun|ruby[\d.]*", re.IGNORECASE)
_VALUED_OPTIONS = ("-W", "-X", "-I", "-r", "--require", "--import", "--loader")
_SCRIPT_SUFFIX = re.compile(r"\.(py|[cm]?js|rb)$")
_WATCHES = re.compile(r"--(watch|watchAll|watch-path|looponfail|continuous|ui)(=(?!false).*)?")
_RUBY_TEST = re.compile(r"(^|/)(test_\w+|\w+_test)\.rb$|rake_test_loader")
_JVM_GOALS = {"test", "verify", "check", "build", "install", "package", "integration-test"}
_JVM_CLIENTS = ("classworlds.launcher.Launcher", "GradleWrapperMain", "GradleMain")
_GRADLE_JARS = ("gradle-wrapper.jar", "gradle-gradle-cli-main")

# By program: its language, and the words of which one must be among its arguments.
_RUNNERS: dict[str, tuple[str, tuple[str, ...]]] = {
    "pytest": ("python", ()),
    "py.test": ("python", ()),
    "unittest": ("python", ()),
    "behave": ("python", ()),
    "manage": ("python", ("test",)),
    "django": ("python", ("test",)),
    "django-admin": ("python", ("test",)),
    "vitest": ("javascript", ()),
    "jest": ("javascript", ()),
    "mocha": ("javascript", ()),
    "_mocha": ("javascript", ()),
    "playwright": ("javascript", ("test",)),
    "go": ("go", ("test",)),
    "cargo": ("rust", ("test", "t")),
    "cargo-nextest": ("rust", ("run",)),
    "rspec": ("ruby", ()),
    "rails": ("ruby", ("test",)),
}
_SHORT_WATCH_OPTIONS = {"pytest": "-f", "mocha": "-w", "_mocha": "-w", "vitest": "-w"}
# These run no test. Editors start some of them on every save.
_ONLY_LOOKS = {"--collect-only", "--co", "--listTests", "--list", "--help", "--version", "--no-run"}


class RunnerProcess(NamedTuple):
    language: str
    program: str
    watches: bool


def recognise(words: Sequence[str], *, is_interactive: bool = False) -> RunnerProcess | None:
    """Only the runner itself counts: a wrapper such as `npm test` does not say what it starts."""
    if not words or not _ONLY_LOOKS.isdisjoint(words):
        return None
    first = _name(words[0])
    watches = any(map(_WATCHES.fullmatch, words))
    if first == "java":
        return _on_the_jvm(words, watches)
    if first.startswith("node") and "--test" in words:
        return RunnerProcess("javascript", "node --test", watches)
    if first.startswith("ruby") and any(map(_RUBY_TEST.search, words)):
        return RunnerProcess("ruby", "minitest", watches)
    program, *arguments = _without_the_interpreter(words) or [""]
    program = _name(program)
    if program == "coverage" and arguments[:1] == ["run"]:
        return recognise(["python", *arguments[1:]])
    language, needed = _RUNNERS.get(program, ("", ()))
    if not language or (needed and set(needed).isdisjoint(arguments)):
        return None
    watches |= _SHORT_WATCH_OPTIONS.get(program) in arguments
    if program == "vitest":
        runs_once = not {"run", "--run", "--no-watch", "--watch=false"}.isdisjoint(arguments)
        watches |= arguments[:1] in (["watch"], ["dev"]) or (is_interactive and not runs_once)
    return RunnerProcess(language, program, watches)


def is_command(words: Sequence[str], command: Sequence[str]) -> bool:
    """Whether it is a suite's own command, perhaps behind an interpreter or with more arguments."""
    wanted = list(map(_name, command))
    starts = (list(map(_name, words[skip : skip + len(wanted)])) for skip in (0, 1))
    return bool(wanted) and wanted in starts and not any(map(_WATCHES.fullmatch, words))


def _name(word: str) -> str:
    return _SCRIPT_SUFFIX.sub("", word.rpartition("/")[2])


def _without_the_interpreter(words: Sequence[str]) -> Sequence[str]:
    if not _INTERPRETER.fullmatch(_name(words[0])):
        return words
    is_python = "py" in _name(words[0]).lower()
    place = 1
    while place < len(words) and words[place].startswith("-"):
        option = words[place]
        if option in ("-c", "-e"):
            return []
        if is_python and option.startswith("-m") and option != "-m":
            return [option[2:], *words[place + 1 :]]
        place += 2 if option in _VALUED_OPTIONS and not (is_python and option == "-I") else 1
    return words[place:]


def _on_the_jvm(words: Sequence[str], watches: bool) -> RunnerProcess | None:
    """Gradle's daemon is no run; its client is."""
    for place, word in enumerate(words):
        is_jar = words[place - 1] == "-jar" and any(jar in word for jar in _GRADLE_JARS)
        if is_jar or word.endswith(_JVM_CLIENTS):
            arguments = words[place + 1 :]
            if _JVM_GOALS.isdisjoint(each.rpartition(":")[2] for each in arguments):
                return None
            if "classworlds" in word:
                return RunnerProcess("java", "mvn", watches)
            return RunnerProcess("java", "gradle", watches or "-t" in arguments)
    return None
