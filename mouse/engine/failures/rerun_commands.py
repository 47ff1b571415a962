"""The command that shows a failure by hand, with the seeds and the other tests that it needs."""

import re

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.model.history import Seeds
from mouse.model.jobs import Job
from mouse.model.outcomes import WHOLE_COMMAND, Target
from mouse.runners.conventions import HASH_SEED_VARIABLES
from mouse.runners.protocol import Seeder
from mouse.runners.secret_keys import askable

_MOST_NAMED = 20
_SHELL_OPERATOR = re.compile(r" (&&|\|\|?|;) |; ")


def targets_of(job: Job) -> list[Target]:
    """All that it ran; the reference command, where that is too much to name."""
    named = list(job.tests or map(Target.named, job.files or ()))
    return named if 0 < len(named) <= _MOST_NAMED else [Target.named(WHOLE_COMMAND)]


def rerun_command(runtime: SuiteRuntime, tests: list[Target], seeds: Seeds) -> str:
    is_whole = any(test.key == WHOLE_COMMAND for test in tests)
    if seeds.random is not None and isinstance(runtime.runner, Seeder) and not is_whole:
        asked = list(map(askable, tests))
        command = runtime.context.mask(runtime.runner.seeded_rerun_command(asked, seeds.random))
    else:
        command = runtime.rerun_command(tests)
    if seeds.hash is None:
        return command
    setting = " ".join(f"{variable}={seeds.hash}" for variable in HASH_SEED_VARIABLES)
    is_compound = _SHELL_OPERATOR.search(command)
    return f"(export {setting}; {command})" if is_compound else f"{setting} {command}"
