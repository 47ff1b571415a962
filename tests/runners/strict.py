"""An event loop on which waiting for a subprocess is a failure."""

import asyncio
import os
from collections.abc import Coroutine
from typing import Any, TypeVar
from unittest.mock import patch

from mouse.project.subprocesses import STRICT_LOOP

Result = TypeVar("Result")


def run_strictly(work: Coroutine[Any, Any, Result]) -> Result:
    with patch.dict(os.environ, {STRICT_LOOP: "1"}):
        return asyncio.run(work)
