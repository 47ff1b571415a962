"""Django's test runner, started by the project's own script."""

from mouse.runners.django import detection
from mouse.runners.django.runner import TOOL, DjangoRunner
from mouse.runners.protocol import RunnerKind
from mouse.runners.python.comparing import comparer

DJANGO = RunnerKind(
    name="django",
    language="python",
    shards_coverage=True,
    interrupts_safely=True,
    traces=True,
    resumes=True,
    records=True,
    detect=detection.detect,
    claims=detection.claims,
    usual_command=detection.usual_command,
    recognises=detection.recognises,
    recognises_script=detection.recognises_script,
    looks_for="Django's tests beside a manage.py",
    make=DjangoRunner,
    compare=comparer(
        TOOL,
        harmless=r"[\w./]+|-[bv] ?\d?|--(no-?input|keepdb|buffer|failfast|timing|(force|no)-color)"
        r"|--(verbosity|parallel|exclude-tag)([ =]\w+)?",
    ),
)
