"""A `cargo test` command, taken apart."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from mouse.runners.plain_command import PlainCommand

_NOISE = ("-q", "--quiet", "-v", "-vv", "--verbose", "--no-fail-fast", "--offline")
_UNREADABLE = ("-q", "--quiet", "--nocapture", "--no-capture", "--fail-fast")
_BUILD_SWITCHES = ("-r", "--release", "--all-features", "--no-default-features")
_BUILD_OPTIONS = ("-F", "--features", "--profile", "--target", "--target-dir", "--config", "-Z")
_PACKAGE_SWITCHES = ("--workspace", "--all", "--locked", "--frozen", "--ignore-rust-version")
_PACKAGE_OPTIONS = ("-p", "--package", "--exclude")
_TEST_OPTIONS = ("--test-threads", "--skip", "--shuffle-seed", "--logfile", "-Z")
_OTHER_WORK = ("--no-run", "--list", "--manifest-path", "--help")


class CargoCommand(NamedTuple):
    plain: PlainCommand
    toolchain: list[str]  # such as +nightly
    options: list[str]
    for_tests: list[str]  # what follows `--`

    @classmethod
    def of(cls, command: str) -> "CargoCommand | None":
        plain = PlainCommand.of(command, program="cargo")
        if not plain:
            return None
        toolchain = [word for word in plain.arguments[:1] if word.startswith("+")]
        verb, *words = plain.arguments[len(toolchain) :] or [""]
        if verb not in ("test", "t") or any(word.startswith(_OTHER_WORK) for word in words):
            return None
        # A runner that is given so would win over Mouse's own.
        if any(re.search(r"^(--config=)?target\..*runner", word) for word in words):
            return None
        end = words.index("--") if "--" in words else len(words)
        options = without(words[:end], _NOISE, ("--message-format", "--color"))
        for_tests = without(words[end + 1 :], _UNREADABLE, ("--format", "--color"))
        return cls(plain, toolchain, [*options], [*for_tests])

    def build_options(self) -> Iterator[str]:
        """All but the choice of targets and tests. Other packages would mean other features."""
        valued = (*_BUILD_OPTIONS, *_PACKAGE_OPTIONS)
        for before, word in zip(["", *self.options], self.options, strict=False):
            is_option = word.partition("=")[0] in (*_BUILD_SWITCHES, *_PACKAGE_SWITCHES, *valued)
            if is_option or before in valued or word[:2] in valued:
                yield word

    def test_options(self) -> Iterator[str]:
        """What follows `--`, without the choice of tests by name."""
        words = [*without(self.for_tests, ("--exact",), ("--skip",))]
        for before, word in zip(["", *words], words, strict=False):
            if word.startswith("-") or before in _TEST_OPTIONS:
                yield word

    def values_of(self, *names: str) -> list[str]:
        values = []
        for before, word in zip(["", *self.options], self.options, strict=False):
            if before in names:
                values.append(word)
            elif word[:2] in names and word[2:]:
                values.append(word[2:].removeprefix("="))
            elif "=" in word and word.partition("=")[0] in names:
                values.append(word.partition("=")[2])
        return values

    def typed(self, options: list[str], for_tests: list[str]) -> str:
        passed_on = ["--", *for_tests] if for_tests else []
        return self.plain.typed(*self.toolchain, "test", *options, *passed_on)


def without(words: list[str], switches: Collection[str], valued: Collection[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        if word in valued:
            next(rest, None)
        elif word not in switches and word.partition("=")[0] not in valued:
            yield word
