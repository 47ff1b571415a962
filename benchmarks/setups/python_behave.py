"""Set-ups of behave."""

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Replace, Setup, Step
from benchmarks.setups.python_projects import APP, BREAK, FIX, configured

_FEATURE = "features/double.feature"
_FILES = {
    "app.py": APP,
    _FEATURE: "Feature: doubling\n  Scenario: two\n    Then twice 2 is 4\n",
    "features/steps/double.py": """
        from behave import then
        from app import double

        @then("twice {number:d} is {result:d}")
        def _(context, number, result):
            assert double(number) == result + context.config.userdata.getint("offset", 0)
    """,
}


def _setup(name: str, command: str, files: Changes, *edits: Step, in_ci: bool = False) -> Setup:
    return Setup(
        name=name,
        runner="behave",
        command=command,
        toolchain=toolchains.python,
        steps=[Step({**_FILES, **configured(command), **files}, passes=True), *edits],
        in_ci=in_ci,
    )


SETUPS = [
    _setup(
        "tags leave a scenario out",
        "behave --tags='not @wip' --stop --junit",
        {"features/wip.feature": "Feature: w\n  @wip\n  Scenario: w\n    Then twice 1 is 3\n"},
        Step({"features/wip.feature": Replace("@wip", "@ready")}, passes=False),
    ),
    _setup(
        "a step is undefined",
        "python -m behave",
        {},
        Step({_FEATURE: Replace("twice", "thrice")}, passes=False),
        in_ci=True,
    ),
    _setup(
        "a dry run checks only that steps exist",
        "behave --dry-run",
        {},
        Step(BREAK.changes, passes=True),
        Step({_FEATURE: Replace("twice", "thrice")}, passes=False),
    ),
    _setup(
        "after_all fails",
        "behave",
        {"features/environment.py": "def after_all(context):\n    pass\n"},
        BREAK,
        FIX,
        Step({"features/environment.py": Replace("pass", "raise OSError")}, passes=False),
    ),
    _setup(
        "user data from an ignored behave.ini",
        "behave",
        {".gitignore": "behave.ini\n"},
        Step({"behave.ini": "[behave.userdata]\noffset = 1\n"}, passes=False),
    ),
]
