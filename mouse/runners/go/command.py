"""A `go test` command, taken apart."""

from typing import NamedTuple

from mouse.runners.plain_command import PlainCommand

_SWITCHES = """a artifacts asan benchmem buildvcs cover failfast fullpath json linkshared modcacherw
    msan n race short trimpath v work x"""
_CHOOSING_FILES = ("tags", "mod", "modfile", "overlay", "race", "msan", "asan")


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
            name, is_joined, value = word.lstrip("-").removeprefix("test.").partition("=")
            if not word.startswith("-"):
                parsed.packages.append(word)
            elif name == "args":
                parsed.passed_on.extend([word, *words])
                break
            elif is_joined:
                parsed.flags[name] = value
            elif name in _SWITCHES.split() or not words or words[0].startswith(("-", "./...")):
                parsed.flags[name] = ""
            else:
                parsed.flags[name] = words.pop(0)
        # These test elsewhere, or something else: such a command is best run as it stands.
        is_other = {"C", "c", "exec", "fuzz", "list", "n"} & parsed.flags.keys()
        return None if is_other or any(p.endswith(".go") for p in parsed.packages) else parsed

    def options(self, **changes: str | None) -> list[str]:
        """A change to None takes the flag away."""
        flags = self.flags | changes
        return [f"-{name}={v}" if v else f"-{name}" for name, v in flags.items() if v is not None]

    def listing_options(self) -> list[str]:
        return self.options(**dict.fromkeys(self.flags.keys() - _CHOOSING_FILES))
