"""Reads the file in which a probe records tests' inputs. docs/probe-protocol.md describes it."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from mouse.model.recording import Holder, Log, Module, Segment, Write, words_of


def read_log(file: Path) -> Log:
    """Safe in a thread. A line that is cut short, as by a kill, is left out."""
    log = Log()
    writes: dict[Write, Write] = {}
    with suppress(FileNotFoundError), file.open("rb") as lines:
        for line in lines:
            with suppress(json.JSONDecodeError, UnicodeDecodeError):
                _take(log, json.loads(line), writes)
    return log


def _take(log: Log, line: dict[str, Any], writes: dict[Write, Write]) -> None:
    log.refusal = log.refusal or line.get("refusal")
    log.state_ms += line.get("state_ms", 0)
    log.order = line.get("order", log.order)
    for function, words in line["mentions"].items():
        log.mentions[function] = words_of(words).union(log.mentions.get(function, ()))
    for path, fields in line["modules"].items():
        known = log.modules.get(path, Module())
        log.modules[path] = known._replace(
            **{name: words_of(words) for name, words in fields.items() if words}
        )
    for name, (names, *rest) in line.get("holders", {}).items():
        holder = Holder(words_of(names), *rest)
        log.holders[name] = holder | log.holders.get(name, holder)
    if found := line.get("segment"):
        made = (Write(*map(sys.intern, each)) for each in found.get("writes", ()))
        segment = Segment(
            tuple(map(sys.intern, found["inputs"])),
            tuple(writes.setdefault(write, write) for write in made),
            found.get("failed", 0),
            found.get("skipped", 0),
        )
        earlier = log.segments.get(found["name"])
        log.segments[found["name"]] = earlier.followed_by(segment) if earlier else segment
