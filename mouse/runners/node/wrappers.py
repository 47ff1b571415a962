"""The programs that a script puts around its runner: coverage tools, and loaders of variables."""

import json
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from mouse.model.jobs import Job
from mouse.project.subprocesses import capture_text
from mouse.runners.node.arguments import without_options
from mouse.runners.node.invocation import Invocation
from mouse.runners.node.manifest import Manifest
from mouse.runners.node.programs import command_start
from mouse.runners.node.shell import value_of
from mouse.runners.reading import text_of

_FOLDERS = "-o --reports-dir --report-dir -t --temp-dir --temp-directory --cache-dir"
_CONFIGS = ".c8rc .c8rc.json .nycrc .nycrc.json .nycrc.yml .nycrc.yaml nyc.config.js nyc.config.cjs"
_THRESHOLD = re.compile(r"check-?coverage|--100\b|\"100\"", re.I)
_USUAL_ENV_FILES = (".env", ".env.local", ".env-cmdrc", ".env-cmdrc.json", ".env-cmdrc.js")
_PRINT_VARIABLES = "node -p '`\\n${JSON.stringify(process.env)}`'"
_LOADER_TIMEOUT_S = 30
_LOADS_KEPT = 4


def redirected(tool: str, arguments: list[str], job: Job, scratch: Path) -> list[str]:
    """c8's or nyc's arguments, so that it writes outside the project and judges only a full run."""
    verb = arguments[:1] if arguments[:1] in (["report"], ["check-coverage"]) else []
    start = len(arguments) if verb else command_start(tool, arguments)
    options = without_options(arguments[len(verb) : start], valued=_FOLDERS)
    counts = job.coverage / "counts" if job.coverage else scratch / "counts"
    ours = [f"--temp-directory={counts}", f"--report-dir={scratch / 'coverage'}"]
    if tool == "nyc":
        ours.append(f"--cache-dir={scratch.parent / 'nyc'}")
    if job.coverage:
        options, ours = without_options(options, flags="--clean"), [*ours, "--clean=false"]
    if not job.is_full:
        options = without_options(options, flags="--check-coverage --100", valued="-r --reporter")
        ours += ["--check-coverage=false", "--reporter=none", *["--100=false"] * (tool == "c8")]
    return [*verb, *ours, *options, *arguments[start:]]


def has_threshold(invocation: Invocation, folder: Path) -> bool:
    return bool(_THRESHOLD.search(_settings(invocation, folder)))


def loads_modules(invocation: Invocation, folder: Path) -> bool:
    """nyc can load a compiler for the runner."""
    return bool(re.search(r"\brequire\b| -i ", _settings(invocation, folder)))


def _settings(invocation: Invocation, folder: Path) -> str:
    if not invocation.wrapper:
        return ""
    inline = (json.dumps(Manifest(folder).fields.get(tool)) for tool in ("c8", "nyc"))
    configs = (text_of(folder / name) for name in _CONFIGS.split())
    return " ".join([*invocation.wrapper, *inline, *configs])


def variable_files(invocation: Invocation) -> list[str]:
    """The files that its variables may come from, whether they exist or not."""
    found = list(_USUAL_ENV_FILES) if invocation.loaders else []
    words = [value_of(word) for word in (*invocation.node_words, *invocation.words)]
    for before, word in zip(["", *words], words, strict=False):
        if before.startswith("--env-file") and "=" not in before:
            found.append(word)
        elif word.startswith("--env-file"):
            found += word.split("=", 1)[1:]
    loaders = [value_of(word) for word in invocation.loaders]
    for before, word in zip(["", *loaders], loaders, strict=False):
        if before == "-c":
            found += [f".env.{word}", f".env.{word}.local"]
        elif before in ("-e", "-f", "--file", "--env-file", "-r") or "=" in word:
            found.append(word.rpartition("=")[2])
    return found


def loaded_variables(
    invocation: Invocation,
    folder: Path,
    inherited: Mapping[str, str],
    known: dict[str, dict[str, str]],
) -> dict[str, str]:
    """Those that its wrappers would give a runner which Mouse starts by itself. `known` is a cache."""
    if not invocation.loaders:
        return dict(inherited)
    command = f"{' '.join(invocation.loaders)} {_PRINT_VARIABLES}"
    contents = [text_of(folder / name) for name in variable_files(invocation)]
    key = shlex.join([command, *contents, json.dumps(dict(inherited))])
    if (loaded := known.get(key)) is None:
        try:
            answer = capture_text(
                ["/bin/sh", "-c", command],
                cwd=folder,
                variables=inherited,
                timeout_s=_LOADER_TIMEOUT_S,
            )
            printed = next(line for line in reversed(answer.stdout.splitlines()) if line[:1] == "{")
            loaded = json.loads(printed)
        except (OSError, subprocess.TimeoutExpired, StopIteration, ValueError):
            return dict(inherited)  # the next cold run shows what is wrong
        if len(known) >= _LOADS_KEPT:
            known.clear()
        known[key] = loaded
    return dict(loaded)
