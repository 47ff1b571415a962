from tests.contract.stack import FAILING_LINE, Behaviour, Stack
from tests.contract.stacks.unittest import BODIES, HEAD
from tests.harness import Project
from tests.runners.environments import OLDEST, bare_python, program


def _prepare(project: Project) -> None:
    project.environ["MOUSE_PYTHON"] = program(OLDEST)
    bodies = BODIES | {"skipped": "context.scenario.skip()", "cleans": "hold(context.add_cleanup)"}
    steps = (
        f"\n@given('{_step(name)}')\ndef _(context):\n    {body}\n" for name, body in bodies.items()
    )
    project.write({"features/steps/all.py": HEAD + "".join(steps)})


def _step(behaviour: str) -> str:
    return FAILING_LINE if behaviour == "fails" else behaviour


def _test_file(name: str, behaviours: list[Behaviour]) -> tuple[str, str]:
    scenarios = (f"  Scenario: it {each}\n    Given {_step(each)}\n" for each in behaviours)
    return f"features/{name}.feature", f"Feature: {name}\n{''.join(scenarios)}"


def _remove_tool(project: Project) -> str:
    project.environ["MOUSE_PYTHON"] = bare_python()
    return "pip install behave"


STACK = Stack(
    runner="behave",
    language="python",
    prepare=_prepare,
    test_file=_test_file,
    broken_file=("features/broken.feature", "Not Gherkin\n"),
    remove_tool=_remove_tool,
    startup_s=3,
)
