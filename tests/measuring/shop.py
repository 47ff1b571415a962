"""A small Python project, and what coverage.py says of it when it is run by hand."""

import json
import subprocess
import sys
from typing import Any

from tests.harness import Project

SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": """
        def total(prices, discount=0):
            if discount:
                return sum(prices) - discount
            return sum(prices)


        def refund(price):
            return min(
                price,
                100,
            )


        def debug():  # pragma: no cover
            print("cart")
    """,
    "shop/tax [é].py": "RATE = 2\n",
    "shop/stock.py": """
        def has(count):
            if count > 0:
                return True
            return False
    """,
    "tests/__init__.py": "",
    "tests/helpers.py": "def unused():\n    return 1\n",
    "tests/test_cart.py": """
        import unittest

        from shop.cart import total
        from tests import helpers


        class CartTest(unittest.TestCase):
            def test_total(self):
                assert total([1, 2]) == 3
    """,
    "tests/test_stock.py": """
        import unittest

        from shop.stock import has


        class StockTest(unittest.TestCase):
            def test_has(self):
                assert has(1)
                assert not has(0)
    """,
}


def by_hand(project: Project, *command: str) -> dict[str, Any]:
    outside = project.root.parent
    variables = {"COVERAGE_FILE": str(outside / "by-hand"), "PYTHONDONTWRITEBYTECODE": "1"}
    report = ["coverage", "json", "--omit=tests/*,features/*", "-o", str(outside / "by-hand.json")]
    for words in (command, report):
        subprocess.run(
            [sys.executable, "-m", *words], cwd=project.root, env=project.environ | variables
        )
    measured = json.loads((outside / "by-hand.json").read_text())
    totals = measured["totals"]
    branches = totals.get("percent_branches_covered")
    return {
        "statements": round(totals["percent_statements_covered"], 1),
        "branches": branches and round(branches, 1),
        "functions": None,
        "lines": round(totals["percent_statements_covered"], 1),
        "uncovered": {
            name: file["missing_lines"]
            for name, file in measured["files"].items()
            if file["missing_lines"]
        },
    }


def figures(report: dict[str, Any]) -> dict[str, Any]:
    coverage = report["coverage"]
    assert coverage, (report["errors"], report["warnings"])
    uncovered = {file["file"]: file["uncovered_lines"] for file in coverage["uncovered_files"]}
    named = {name: coverage[name] for name in ("statements", "branches", "functions", "lines")}
    return named | {"uncovered": uncovered}
