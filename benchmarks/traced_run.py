"""One cold, traced run of a project's whole suite; prints its seconds. Run by Mouse's interpreter.

No command makes such a run alone, so this one script reaches into the package.
"""

import asyncio
import os
import sys
from pathlib import Path

from mouse.engine.workspace.workspace import Workspace
from mouse.model.jobs import Job
from mouse.runners.protocol import Listener

workspace = Workspace(Path(sys.argv[1]), os.environ)
asyncio.run(workspace.load())
result = asyncio.run(workspace.runtimes[0].runner.run(Job(trace=True), Listener()))
if not (result.complete and any(outcome.trace for outcome in result.outcomes)):
    sys.exit(f"the traced run failed: {result.errors}")
print(result.duration_ms / 1000)
