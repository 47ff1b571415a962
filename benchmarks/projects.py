"""The real projects that the benchmarks edit."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Project:
    """A release on PyPI whose source distribution includes its tests."""

    name: str
    version: str
    previous_version: str
    package_directory: str
    requirements: tuple[str, ...] = ()
    pytest_addopts: str = ""
    # A single test that takes longer than this under an edit is taken to hang.
    hang_after_s: int = 10
    # The whole suite takes minutes, so pytest is stopped at its first failure.
    large: bool = False

    @property
    def release(self) -> str:
        return f"{self.name}-{self.version}"

    def source_files(self, root: Path) -> list[str]:
        """The package's modules in the copy at `root`, without any tests kept among them."""
        paths = (path.relative_to(root) for path in (root / self.package_directory).rglob("*.py"))
        return sorted(
            path.as_posix()
            for path in paths
            if "tests" not in path.parts and path.name != "conftest.py"
        )


PROJECTS = {
    project.name: project
    for project in (
        Project(
            name="click",
            version="8.2.1",
            previous_version="8.2.0",
            package_directory="src/click",
            # Its outcome depends on which pagers the machine has.
            pytest_addopts="--deselect tests/test_utils.py::test_echo_via_pager",
        ),
        Project(
            name="flask",
            version="3.1.2",
            previous_version="3.1.1",
            package_directory="src/flask",
            requirements=("click==8.2.1", "werkzeug==3.1.3", "asgiref", "python-dotenv"),
        ),
        Project(
            name="marshmallow",
            version="4.0.1",
            previous_version="4.0.0",
            package_directory="src/marshmallow",
            requirements=("simplejson", "tzdata"),
        ),
        Project(
            name="networkx",
            version="3.5",
            previous_version="3.4.2",
            package_directory="networkx",
            hang_after_s=60,
            large=True,
        ),
        Project(
            name="djangorestframework",
            version="3.16.1",
            previous_version="3.16.0",
            package_directory="rest_framework",
            requirements=("django==5.2.7", "pytest-django", "pytz"),
            hang_after_s=60,
            large=True,
        ),
        Project(
            name="sqlglot",
            version="26.30.0",
            previous_version="26.29.0",
            package_directory="sqlglot",
            requirements=("duckdb==1.3.1", "pandas<3", "python-dateutil", "pytz"),
            # It takes two minutes, and fails with some versions of DuckDB.
            pytest_addopts="--ignore tests/test_executor.py",
            hang_after_s=60,
            large=True,
        ),
    )
}
