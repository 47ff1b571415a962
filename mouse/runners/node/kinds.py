"""What kind of thing a step does, as far as its words show."""

import re
from collections.abc import Sequence
from enum import Enum

from mouse.runners.node.managers import MANAGERS, call_of
from mouse.runners.python.guards import rewrites_sources


class Kind(Enum):
    """The value says why Mouse leaves such a step out."""

    REWRITES = "it rewrites sources"
    INSTALLS = "it installs"
    UPLOADS = "it uploads or publishes"
    END_TO_END = "it is an end-to-end step"
    LINT = "a lint step runs only in a full run"
    COVERAGE = "coverage is checked only in a full run"
    POST = "a post-script runs only in a full run"

    @property
    def only_below_full(self) -> bool:
        return self in (Kind.LINT, Kind.COVERAGE, Kind.POST)


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LINTERS = _names(
    """
    eslint eslint_d prettier standard semistandard ts-standard xo jshint jscs tslint biome oxlint
    oxfmt stylelint markdownlint markdownlint-cli2 dprint cspell knip depcheck editorconfig-checker
    lockfile-lint npmPkgJsonLint ls-lint shellcheck htmlhint
    """
)
_HAVE_LINT = _names("next ng vue-cli-service gts deno expo")
_FORMATTERS = _names("lint-staged pretty-quick prettier-standard sort-package-json fixpack")
_UPLOADERS = _names(
    """
    codecov coveralls codacy-coverage codeclimate-test-reporter cc-test-reporter semantic-release
    gh-pages release-it np chromatic sonar-scanner
    """
)
_END_TO_END = _names("cypress wdio nightwatch testcafe protractor detox codeceptjs")
_INSTALLS = _names("install i ci add update upgrade dedupe prune link")
_ALSO_INSTALL = (("yarn", ""), ("lerna", "bootstrap"))
_INSTALLERS = MANAGERS | _names("playwright cypress husky pip pip3 bower bundle apt-get brew")
_REWRITING = _names("--fix --write --apply --apply-unsafe")
_CHECKERS = _names("tsd attw publint svelte-check flow")
_TEST_TOOLS = _names("jest vitest mocha _mocha ava tap react-scripts craco vue-cli-service")
_INTERACTIVE = _names("-u --updateSnapshot --update-snapshots --update --watch --watchAll")


def kind_of(program: str, arguments: Sequence[str]) -> Kind | None:
    """None for a step that must run."""
    verbs = [word for word in arguments if not word.startswith("-")]
    verb, options = "".join(verbs[:1]), set(arguments)
    if program in MANAGERS:
        verb = call_of(program, list(arguments), None).verb
    is_linter = program in _LINTERS or (program in _HAVE_LINT and verb == "lint")
    if not _REWRITING.isdisjoint(options) or _rewrites(program, verb, options):
        return Kind.REWRITES
    if rewrites_sources([program, *arguments]):
        return Kind.REWRITES
    if (program in _INSTALLERS and verb in _INSTALLS) or (program, verb) in _ALSO_INSTALL:
        return None if options & {"-v", "--version", "--dry-run"} else Kind.INSTALLS
    if _uploads(program, verb, arguments):
        return None if "--dry-run" in options else Kind.UPLOADS
    if program in _END_TO_END or (program, verb) in (("playwright", "test"), ("ng", "e2e")):
        return Kind.END_TO_END
    if program in ("c8", "nyc") and verb in ("report", "check-coverage"):
        return Kind.COVERAGE
    return Kind.LINT if is_linter else None


def _rewrites(program: str, verb: str, options: set[str]) -> bool:
    if (program, verb) in (("dprint", "fmt"), ("deno", "fmt"), ("gts", "fix")):
        return "--check" not in options
    if (program, verb) == ("vue-cli-service", "lint"):
        return "--no-fix" not in options
    if program in _FORMATTERS or program == "oxfmt":
        return options.isdisjoint({"--check", "-c", "--list-different"})
    return (program == "prettier" and "-w" in options) or (program, verb) == ("npm", "version")


def _uploads(program: str, verb: str, arguments: Sequence[str]) -> bool:
    if program in ("curl", "wget", "bash"):
        return bool(re.search(r"codecov\.io|coveralls\.io", " ".join(arguments)))
    is_publisher = program in MANAGERS or program == "changeset"
    pushes = program in ("git", "docker") and verb == "push"
    return (
        program.removesuffix(".js") in _UPLOADERS or pushes or (is_publisher and verb == "publish")
    )


def does_nothing(program: str, arguments: Sequence[str]) -> bool:
    is_builtin = program in ("true", ":", "echo", "printf", "exit", "set", "clear", "tee", "cat")
    is_plain = not re.search(r"`|\$\(", " ".join(arguments))
    return is_builtin and is_plain and not (program in ("cat", "tee") and arguments)


def only_checks(program: str, arguments: Sequence[str]) -> bool:
    """Whether it makes nothing that the tests could need."""
    return program in _CHECKERS or (program.endswith(("tsc", "tsgo")) and "--noEmit" in arguments)


def cleans_up(program: str, text: str) -> bool:
    is_named_so = re.search(r"(?i)clean|tear-?down|restore|reset|drop|stop|kill", text)
    return bool(is_named_so) or program in _names(
        "rm rimraf del del-cli shx mv cp git docker docker-compose"
    )


def is_interactive(program: str, option: str) -> bool:
    """Whether a test tool's option writes snapshots or waits for changes."""
    return (
        program in _TEST_TOOLS
        and option in _INTERACTIVE
        and (program, option) not in (("mocha", "-u"), ("_mocha", "-u"))
    )


def unattended_options(program: str, arguments: Sequence[str]) -> str:
    """For a tool that would by default wait for changes, or write new snapshots."""
    if program in ("react-scripts", "craco") and "test" in arguments:
        return "--ci" if "--watchAll=false" in arguments else "--ci --watchAll=false"
    if program == "ng" and "test" in arguments and "watch" not in " ".join(arguments):
        return "--watch=false"
    return "--ci" if program == "jest" and "--ci" not in arguments else ""
