"""Tests marked `.only`, which make a run pass without the others. In CI, Vitest refuses them."""

import os
import re

from mouse.model.outcomes import Omission, RunResult
from mouse.runners.protocol import RunnerContext
from mouse.runners.reading import content_of

_ONLY = re.compile(rb"^[ \t]*(it|test|describe|suite|context)(\.\w+)*\.only\b", re.MULTILINE)


def omissions(context: RunnerContext, result: RunResult) -> list[Omission]:
    """Also for the files of earlier runs, which this one may have left out."""
    noted = context.scratch / "marked-only"
    earlier = os.fsdecode(content_of(noted)).split("\0")
    files = sorted(filter(None, {*earlier, *(outcome.file for outcome in result.outcomes)}))
    marked = [file for file in files if _ONLY.search(content_of(context.root / file))]
    if marked or any(earlier):
        noted.write_bytes(os.fsencode("\0".join(marked)))
    why = "remove it before you push, since CI may refuse it"
    return [
        Omission(what=f"the tests that `.only` in {file} leaves out", why=why) for file in marked
    ]
