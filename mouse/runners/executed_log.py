"""Reads the folder in which probes/node/executed.cjs describes each test file's modules."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path

from mouse.model.file_recording import FileLog, Script, Stretch


def read_logs(folder: Path) -> dict[str, FileLog]:
    """By test file, which may have run in several projects. Safe in a thread."""
    logs: dict[str, FileLog] = defaultdict(FileLog)
    code_in = cache(lambda name: (folder / name).read_bytes())
    for file in folder.glob("*.json"):
        said = json.loads(file.read_bytes())
        log = logs[said["file"]]
        log.is_followed |= "compiler" in said
        log.checks_types |= said.get("checks_types", False)
        log.doubt = log.doubt or said.get("doubt")
        log.scripts += [
            Script(
                module=load["module"],
                compiler=said.get("compiler", ""),
                code=code_in(load["code"]) if "code" in load else None,
                unused=tuple(Stretch(*each) for each in load.get("unused", ())),
            )
            for load in said.get("loads", ())
        ]
    return dict(logs)
