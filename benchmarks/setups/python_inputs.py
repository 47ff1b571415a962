"""pytest: inputs that no import names."""

from benchmarks.setups.model import Mode, Replace, Setup, Step
from benchmarks.setups.python_projects import APP, checking, project, pytest_setup

SETUPS: list[Setup] = [
    pytest_setup(
        name="load_dotenv finds a new, ignored .env",
        steps=[
            project(
                {".gitignore": ".env\n", "app.py": f"import dotenv\ndotenv.load_dotenv()\n{APP}"},
                checking("assert 'DEBUG_APP' not in os.environ", "app, os"),
            ),
            Step({".env": "DEBUG_APP=1\n"}, passes=False),
            Step({".env": None}, passes=True),
        ],
        in_ci=True,
    ),
    pytest_setup(
        name="an optional import finds a new, ignored module",
        steps=[
            project(
                {
                    ".gitignore": "local_settings.py\n",
                    "app.py": f"{APP}\ntry:\n    from local_settings import *\nexcept ImportError:"
                    "\n    pass\n",
                }
            ),
            Step({"local_settings.py": "double = abs\n"}, passes=False),
            Step({"local_settings.py": Replace("double", "other")}, passes=True),
        ],
    ),
    pytest_setup(
        name="a test runs an ignored script",
        steps=[
            project(
                {".gitignore": "bin/\n", "bin/run.sh": "#!/bin/sh\nexit 0\n"},
                checking("subprocess.run(['./run.sh'], cwd='bin', check=True)", "subprocess"),
            ),
            Step({"bin/run.sh": Mode(0o644)}, passes=False),
            Step({"bin/run.sh": Mode(0o755)}, passes=True),
            Step({"bin/run.sh": Replace("0", "1")}, passes=False),
        ],
    ),
    pytest_setup(
        name="parameters come from a glob of an ignored folder",
        steps=[
            project(
                {
                    ".gitignore": "cases/\n",
                    "cases/a.txt": "ok",
                    "tests/test_cases.py": """
                        import pathlib, pytest

                        @pytest.mark.parametrize("file", pathlib.Path("cases").glob("*.txt"))
                        def test_case(file): assert file.read_text() == "ok"
                    """,
                }
            ),
            Step({"cases/b.txt": "wrong"}, passes=False),
        ],
    ),
    pytest_setup(
        name="a test wants a document to be absent",
        steps=[
            project(checking("assert not pathlib.Path('TODO.md').exists()", "pathlib")),
            Step({"TODO.md": "later"}, passes=False),
        ],
    ),
]
