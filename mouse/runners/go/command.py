"""A `go test` command, taken apart."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mouse.model.jobs import Job
from mouse.runners.plain_command import PlainCommand

_SWITCHES = """a artifacts asan benchmem buildvcs cover failfast fullpath json linkshared modcacherw
    msan n race short trimpath v work x"""
_CHOOSING_FILES = ("tags", "mod", "modfile", "overlay", "race", "msan", "asan")
_PROFILES = ("blockprofile", "coverprofile", "cpuprofile", "memprofile", "mutexprofile", "trace")
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|(\S+)""")
_LATE_CHOICE = re.compile(r"-test\.(run|skip)=(.*)")
_EMPTY = "\0"


class GoCommand(NamedTuple):
    plain: PlainCommand
    flags: dict[str, str]  # by name, with no dash
    packages: list[str]
    passed_on: list[str]  # `-args`, and what follows it

    @classmethod
    def of(cls, command: str) -> "GoCommand | None":
        plain = PlainCommand.of(command, program="go")
        if not plain or plain.arguments[:1] != ["test"]:
            return None
        parsed = cls(plain, {}, [], [])
        words = plain.arguments[1:]
        while words:
            word = words.pop(0)
            if word == "--":
                parsed.passed_on.extend([word, *words])
                break
            name, is_joined, value = word.lstrip("-").removeprefix("test.").partition("=")
            if not word.startswith("-"):
                parsed.packages.append(word)
            elif name == "args":
                parsed.passed_on.extend([word, *words])
                break
            elif is_joined:
                # An empty value must not turn the flag into a switch.
                parsed.flags[name] = value or _EMPTY
            elif name in _SWITCHES.split() or not words or words[0].startswith(("-", "./...")):
                parsed.flags[name] = ""
            else:
                parsed.flags[name] = words.pop(0) or _EMPTY
        # These test elsewhere, or something else: such a command is best run as it is.
        is_other = {"C", "c", "exec", "fuzz", "list", "n"} & parsed.flags.keys()
        return None if is_other or any(p.endswith(".go") for p in parsed.packages) else parsed

    def options(self, **changes: str | None) -> list[str]:
        """A change to None takes the flag away."""
        flags = self.flags | changes
        return [
            f"-{name}={value.strip(_EMPTY)}" if value else f"-{name}"
            for name, value in flags.items()
            if value is not None
        ]

    @property
    def values(self) -> dict[str, str]:
        """With the choice of tests that follows `-args`, which has the last word."""
        late = (_LATE_CHOICE.fullmatch(word) for word in self.passed_on)
        flags = {name: value.strip(_EMPTY) for name, value in self.flags.items()}
        return flags | {found[1]: found[2] for found in late if found}

    def listing_options(self) -> list[str]:
        return self.options(**dict.fromkeys(self.flags.keys() - _CHOOSING_FILES))


def words_in(text: str) -> list[str]:
    """As go splits GOFLAGS and `-exec`: quotes count only around a whole word."""
    return ["".join(parts) for parts in _WORD.findall(text)]


def flag_changes(flags: Mapping[str, str], job: Job, scratch: Path) -> dict[str, str | None]:
    """What Mouse does to the `flags` that are in force."""
    changes: dict[str, str | None] = {"json": "", "failfast": "false"}
    changes["count"] = flags.get("count", "1")  # with any count, no cached result is used
    changes |= {name: str(scratch / name) for name in _PROFILES if flags.get(name)}
    if flags.keys() & {*_PROFILES, "o"} - {"coverprofile"}:
        changes["o"] = f"{scratch}/"  # profiling keeps the test binary
    if flags.keys() & {"artifacts", "outputdir"}:
        changes["outputdir"] = str(scratch)
    changes |= {"shuffle": str(job.seed)} if job.seed else {}
    changes |= {"p": "1", "parallel": "1"} if job.serial else {}
    return changes
