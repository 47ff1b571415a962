"""A project of any size: packages of 50 modules that import each other, and their tests."""

import random
from pathlib import Path

_PACKAGE_SIZE = 50
_MODULES_A_TEST_FILE = 10
_FUNCTION = '''

def step_{step}(values, limit={step}):
    """Add up the values up to a limit."""
    total = 0
    for index, value in enumerate(values):
        if index > limit:
            break
        total += value * {step} - len(str(value))
    return {{"total": total, "limit": limit, "count": len(values)}}
'''


def module_path(number: int) -> str:
    return f"app/part_{number // _PACKAGE_SIZE}/unit_{number}.py"


def generate(root: Path, modules: int, seed: int) -> None:
    generator = random.Random(seed)
    files = {"app/__init__.py": "", "pytest.ini": "[pytest]\ntestpaths = tests\n"}
    for number in range(modules):
        first = number - number % _PACKAGE_SIZE
        # Its own package's earlier modules, and the first package, which all use.
        nearby = sorted({*range(first, number), *range(min(number, _PACKAGE_SIZE))})
        imported = generator.sample(nearby, min(4, len(nearby)))
        files[f"app/part_{number // _PACKAGE_SIZE}/__init__.py"] = ""
        files[module_path(number)] = (
            "".join(map(_import, imported))
            + f"\n\ndef answer():\n    return {number}\n"
            + "".join(_FUNCTION.format(step=step) for step in range(12))
        )
    for first in range(0, modules, _MODULES_A_TEST_FILE):
        numbers = range(first, min(modules, first + _MODULES_A_TEST_FILE))
        tests = (f"\n\ndef test_{n}():\n    assert unit_{n}.answer() == {n}\n" for n in numbers)
        path = f"tests/part_{first // _PACKAGE_SIZE}/test_units_{first}.py"
        files[path] = "".join([*map(_import, numbers), *tests])
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def _import(number: int) -> str:
    return f"from app.part_{number // _PACKAGE_SIZE} import unit_{number}\n"
