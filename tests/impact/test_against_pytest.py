"""After any edits to a generated project, the settled verdict is that of a cold run of pytest."""

import re
import subprocess
import sys
from collections.abc import Callable
from itertools import count
from random import Random

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from mouse.daemon.client import Client
from tests.harness import Project, eventually
from tests.impact.support import Watched

MODULES = 5
# Ways to get at a module's number: a statement, and then an expression.
USES = [
    ("import app.m{n}", "app.m{n}.get()"),
    ("from app.m{n} import get as get{n}", "get{n}()"),
    ("from app import m{n}\nEARLY{n} = m{n}.get()", "EARLY{n}"),
    ("import importlib", "importlib.import_module('app.m' + '{n}').get()"),
    ("", "__import__('app.m' + '{n}', fromlist=['get']).get()"),
    (
        "try:\n    from app.m{n} import get as try{n}\nexcept ImportError:\n    try{n} = int",
        "try{n}()",
    ),
]
# Ways for a module to keep its own part of the number: a statement, and then an expression.
HOMES = [
    ("", "{value}"),
    ("OWN = {value}", "OWN"),
    ("class Own:\n    value = {value}", "Own.value"),
    ("SEEN = {{}}\ndef own():\n    return {value}", "SEEN.setdefault('own', own())"),
    (
        "LEFT = []\ndef own():\n    return {value}",
        "(LEFT.append(own()) or max(LEFT[:-1], default=0))",
    ),
    ("import pathlib", "{value} + int(pathlib.Path('data.txt').read_text())"),
]


def use(random: Random, module: int) -> tuple[str, str]:
    statement, expression = random.choice(USES)
    return statement.format(n=module), expression.format(n=module)


def module(random: Random, number: int, value: int) -> str:
    own = [part.format(value=value) for part in random.choice(HOMES)]
    parts = [own, *(use(random, lower) for lower in range(number) if random.random() < 0.3)]
    statements, expressions = zip(*parts, strict=True)
    cache = random.choice(["", "@functools.cache"])
    body = f"def get():\n    return {' + '.join(expressions)}\n"
    return "\n".join(["import functools", *statements, cache, body])


def checker(random: Random) -> str:
    statement, expression = use(random, random.randrange(MODULES))
    if random.random() < 0.2:
        return "def test_it(shared):\n    assert shared == 0\n"
    return f"{statement}\ndef test_it():\n    assert {expression} {random.choice(['==', '==', '>='])} 0\n"


def conftest(random: Random) -> str:
    statement, expression = use(random, random.randrange(MODULES))
    body = f"{statement}\nreturn {expression}".replace("\n", "\n    ")
    return f"import pytest\n@pytest.fixture(scope='session')\ndef shared():\n    {body}\n"


def edit(random: Random, texts: dict[str, str]) -> dict[str, str | None]:
    number = random.randrange(MODULES)
    path = f"app/m{number}.py"
    text = texts.get(path) or module(random, number, 0)
    flipped = re.sub(r"(= |return )([01])\b", lambda m: m[1] + str(1 - int(m[2])), text, count=1)
    choices: list[tuple[int, dict[str, str | None]]] = [
        (6, {path: flipped}),
        (2, {path: module(random, number, random.randrange(2))}),
        (1, {path: f"# A comment.\n{text}"}),
        (1, {path: None if path in texts else text}),
        (2, {f"tests/test_{random.randrange(8)}.py": checker(random)}),
        (1, {"tests/conftest.py": conftest(random)}),
        (1, {"data.txt": str(1 - int(texts["data.txt"]))}),
    ]
    return random.choices([change for _, change in choices], [weight for weight, _ in choices])[0]


def cold_failures(project: Project) -> set[str]:
    options = ["-q", "-rfE", "--tb=no", "--continue-on-collection-errors", "-pno:cacheprovider"]
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", *options],
        cwd=project.root,
        env=project.environ,
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1), done
    return set(re.findall(r"^(?:FAILED|ERROR) (\S+)", done.stdout, re.MULTILINE))


def test_the_verdict_is_that_of_a_cold_run(make_project: Callable[..., Project]) -> None:
    names = (f"project{number}" for number in count())
    outcomes: set[frozenset[str]] = set()

    @settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=3,
        phases=[Phase.generate],  # shrinking would take minutes
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(st.randoms(use_true_random=True))
    def check(random: Random) -> None:
        texts = {f"app/m{number}.py": module(random, number, 0) for number in range(MODULES)}
        texts |= {f"tests/test_{number}.py": checker(random) for number in range(7)}
        texts |= {"app/__init__.py": "", "data.txt": "0", "tests/conftest.py": conftest(random)}
        project = make_project(next(names))
        watched = Watched(project, texts)
        for _ in range(4):
            if random.random() < 0.7:  # so that its inputs are recorded
                eventually(lambda: project.activity() == "idle")
            changes = edit(random, texts) | (edit(random, texts) if random.random() < 0.4 else {})
            failed = watched.save(changes).failed
            assert failed == cold_failures(project), (changes, texts)
            outcomes.add(frozenset(failed))
            if failed:  # known failures widen the next run, which would hide a miss
                assert watched.save({path: texts.get(path) for path in changes}).failed == set()
            else:
                texts = {path: text for path, text in (texts | changes).items() if text is not None}
        Client(project.root).stop()

    check()
    assert len(outcomes) > 2
