"""A repository whose main checkout is recorded, and its other checkouts."""

from collections.abc import Callable, Mapping
from typing import Any

from tests.harness import Project, failed_ids
from tests.reuse.support import Recorded, Run, executed_in

Make = Callable[..., Project]

FILES = {
    "shop.py": """
        import os

        OPTIONS = {k: v for k, v in os.environ.items() if k.startswith("SHOP_")}

        def price(amount):
            return amount * 2

        def currency():
            return os.environ.get("CURRENCY", "EUR")
    """,
    "test_shop.py": """
        from shop import currency, price

        def test_price():
            assert price(3) == 6

        def test_currency():
            assert currency() == "EUR"

        def test_nothing():
            pass
    """,
}
PRICE, CURRENCY = "test_shop.py::test_price", "test_shop.py::test_currency"


class Repository:
    def __init__(self, make: Make, files: Mapping[str, str] = FILES, **variables: str) -> None:
        self._make, self._variables, self._count = make, variables, 0
        self.main = self._project("main")
        self.first = Recorded(self.main, files).first
        self.main.git("branch", "-M", "main")

    def worktree(self, **variables: str) -> Project:
        other = self._project(**variables)
        self.main.git("worktree", "add", "-q", "--detach", str(other.root))
        return other

    def clone(self, **variables: str) -> Project:
        other = self._project(**variables)
        self.main.git("clone", "-q", ".", str(other.root))
        return other

    def _project(self, name: str = "", **variables: str) -> Project:
        self._count += 1
        project = self._make(name or f"autre café {self._count}")
        project.environ |= self._variables | variables
        return project


def run(project: Project, *arguments: str) -> Run:
    return seen(project, project.run(*arguments))


def seen(project: Project, report: dict[str, Any]) -> Run:
    has_run = report["summary"]["total"] > report["summary"]["reused"]
    return Run(
        failed_ids(report), executed_in(project, report["run_id"]) if has_run else set(), report
    )
