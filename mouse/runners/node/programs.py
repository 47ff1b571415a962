"""The programs that start another, and where that one's words begin."""

import re

from mouse.runners.node.invocation import program_at
from mouse.runners.node.managers import MANAGERS

COVERAGE_TOOLS = {"c8", "nyc"}
LOADERS = {"dotenv", "dotenvx", "env-cmd"}  # they set variables, from files
PASS_THROUGH = {"cross-env", "env", "export", "exec", "time", "npx", "pnpx", "bunx"}
SURROUNDERS = {"xvfb-run", "timeout", "nice"}  # with options of their own
SEQUENCERS = {"run-s", "run-p", "npm-run-all"}
PARALLEL = {"concurrently", "conc"}
SHELLS = {"sh", "bash", "cross-env-shell"}
WRAPPERS = {
    *(*MANAGERS, *COVERAGE_TOOLS, *LOADERS, *PASS_THROUGH, *SURROUNDERS),
    *(*SEQUENCERS, *PARALLEL, *SHELLS),
}
_PROGRAMS = {*WRAPPERS, "node", "tsx", "vitest", "jest", "mocha", "_mocha", "playwright"}
_COVERAGE_VERBS = ("report", "check-coverage", "merge", "instrument")
_COVERAGE_SWITCH = re.compile(
    r"-[as]|--(no-.+|.+=.*|100|all|allowExternal|cache|check-coverage|clean|compact|eager|instrument"
    r"|exclude-(after-remap|node-modules)|experimental-monocart|merge-async|omit-relative|per-file"
    r"|(produce-)?source-map|show-process-tree|silent|skip-(empty|full)|use-spawn-wrap)"
)


def command_start(wrapper: str, words: list[str]) -> int:
    """Where its own words end."""
    if wrapper in COVERAGE_TOOLS and words and words[0] in _COVERAGE_VERBS:
        return len(words)
    for index, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        is_a_value = before.startswith("-") and not _COVERAGE_SWITCH.fullmatch(before)
        is_plain = not (is_a_value or word.startswith("-") or word in ("true", "false"))
        if word == "--":
            return index + 1
        if word in _COVERAGE_VERBS and wrapper in COVERAGE_TOOLS:
            break
        if program_at(word) in _PROGRAMS or (wrapper in COVERAGE_TOOLS and is_plain):
            return index
    return len(words)
