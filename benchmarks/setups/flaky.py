"""Failures that a careless rerun would call flaky. The own command's result is certain in each."""

from benchmarks.setups import toolchains
from benchmarks.setups.model import Changes, Replace, Setup, Step

_PARALLEL = {"pytest.ini": "[pytest]\naddopts = -n 2\n"}
# Fails once in each copy of the project. Its marker is in .git, where no one takes it for an edit.
_FIRST_TIME = """
    import os
    def test_a_warms_up():
        is_warm = os.path.exists(".git/warm")
        open(".git/warm", "w").close()
        assert is_warm
"""


def _pytest(
    name: str, files: Changes, edit: Changes, *, command: str = "", in_ci: bool = False
) -> Setup:
    """A project that passes, and an edit that makes it fail."""
    settings = {"mouse.toml": f'[[suite]]\ncommand = "{command}"\n'} if command else {}
    return Setup(
        name=name,
        runner="pytest",
        command=command or "python -m pytest",
        toolchain=toolchains.python,
        steps=[Step({**files, **settings}, passes=True), Step(edit, passes=False)],
        in_ci=in_ci,
    )


SETUPS = [
    _pytest(
        "the code rejects the database name of an xdist worker",
        {
            **_PARALLEL,
            "db.py": "def connect(name):\n    return name\n",
            "test_db.py": """
                import db
                def test_connect(worker_id):
                    assert db.connect(f"test_{worker_id}")
            """,
        },
        {"db.py": Replace("return name", "return not name[-1].isdigit()")},
        in_ci=True,
    ),
    _pytest(
        "two xdist workers come to share one path",
        {
            "pytest.ini": "[pytest]\naddopts = -n 2 --dist loadfile\n",
            "spool.py": """
                import os
                def claim(folder, job):
                    os.close(os.open(folder / f"{job}.lock", os.O_CREAT | os.O_EXCL))
            """,
            "conftest.py": """
                import pytest
                @pytest.fixture
                def folder(tmp_path_factory, tmp_path, worker_id):
                    shared = tmp_path_factory.getbasetemp().parent
                    return tmp_path if worker_id == "master" else shared
            """,
            "test_a.py": "import spool\ndef test_a(folder): spool.claim(folder, 'a')\n",
            "test_b.py": "import spool\ndef test_b(folder): spool.claim(folder, 'b')\n",
        },
        {"spool.py": Replace("{job}", "job")},
        in_ci=True,
    ),
    _pytest(
        "a mutable default argument",
        {
            "cart.py": "def add(x, cart=None):\n    cart = cart or []\n    cart += [x]\n    return cart\n",
            "test_cart.py": """
                from cart import add
                def test_tea(): assert add("tea") == ["tea"]
                def test_jam(): assert add("jam") == ["jam"]
            """,
        },
        {"cart.py": Replace("None):\n    cart = cart or []", "[]):")},
    ),
    _pytest(
        "a new cache outlives the test that filled it",
        {
            "config.py": """
                import functools, os
                def mode():
                    return os.environ.get("SHOP_MODE", "live")
            """,
            "test_a.py": """
                import config
                def test_demo(monkeypatch):
                    monkeypatch.setenv("SHOP_MODE", "demo")
                    assert config.mode() == "demo"
            """,
            "test_b.py": "import config\ndef test_live(): assert config.mode() == 'live'\n",
        },
        {"config.py": Replace("def mode", "@functools.cache\ndef mode")},
    ),
    _pytest(
        "a set loses its order under a pinned hash seed",
        {
            "tags.py": "def unique(tags):\n    return sorted(set(tags))\n",
            "test_tags.py": """
                import string, tags
                def test_unique():
                    letters = list(string.ascii_lowercase)
                    assert tags.unique(letters * 2) == letters
            """,
        },
        {"tags.py": Replace("sorted", "list")},
        command="PYTHONHASHSEED=1 python -m pytest",
    ),
    Setup(
        name="a flaky test stops a run before a broken one",
        runner="pytest",
        command="python -m pytest -x",
        toolchain=toolchains.python,
        steps=[
            Step(
                {
                    "mouse.toml": '[[suite]]\ncommand = "python -m pytest -x"\n',
                    "test_a.py": _FIRST_TIME,
                    "test_b.py": "def test_b(): assert 1 == 2\n",
                },
                passes=False,
            )
        ],
    ),
    Setup(
        name="a flaky test beside a missed coverage threshold",
        runner="pytest",
        command="python -m pytest",
        toolchain=toolchains.python,
        steps=[
            Step(
                {
                    "pytest.ini": "[pytest]\naddopts = --cov=app --cov-fail-under=90\n",
                    "app.py": "def untested():\n    return 1\n",
                    "test_a.py": _FIRST_TIME,
                    "test_b.py": "def test_b(): import app\n",
                },
                passes=False,
                needs_full=True,
            )
        ],
        writes=[".coverage"],
        in_ci=True,
    ),
    Setup(
        name="a flaky first step keeps a broken second one from starting",
        runner="mocha",
        command="npm test",
        toolchain=toolchains.node,
        steps=[
            Step(
                {
                    ".gitignore": "node_modules\n",
                    "package.json": '{"scripts": {"test": "mocha unit && mocha api"}}',
                    "unit/a.js": """
                        const assert = require("assert"), fs = require("fs");
                        it("warms up", () => {
                          const isWarm = fs.existsSync(".git/warm");
                          fs.writeFileSync(".git/warm", "");
                          assert(isWarm);
                        });
                    """,
                    "api/b.js": 'it("answers", () => require("assert").equal(1, 2));\n',
                },
                passes=False,
            )
        ],
        in_ci=True,
    ),
    Setup(
        name="fixing the first step starts a second that never ran",
        runner="mocha",
        command="npm test",
        toolchain=toolchains.node,
        steps=[
            Step(
                {
                    ".gitignore": "node_modules\n",
                    "package.json": '{"scripts": {"test": "mocha unit && mocha api"}}',
                    "unit/a.js": 'it("adds", () => require("assert").equal(1, 2));\n',
                    "api/b.js": 'it("answers", () => require("assert").equal(3, 4));\n',
                },
                passes=False,
            ),
            Step({"unit/a.js": Replace("1, 2", "1, 1")}, passes=False),
            Step({"api/b.js": Replace("3, 4", "3, 3")}, passes=True),
        ],
        in_ci=True,
    ),
]
