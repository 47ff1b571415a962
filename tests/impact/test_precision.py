"""What need not run does not."""

import pytest

from mouse.impact.prose import is_prose
from tests.harness import Project
from tests.impact.support import Watched, checking, failing, files

CART = "def total(prices):\n    return sum(prices)\n"


def test_only_what_an_edit_can_reach_runs(project: Project) -> None:
    watched = Watched(
        project,
        {
            "README.md": "A shop.\n",
            "shop/__init__.py": "",
            "shop/cart.py": CART,
            "shop/json.py": "",
            "tests/conftest.py": "import pytest\n",
            "tests/test_cart.py": checking("total([1, 2]) == 3", "from shop.cart import total"),
            "tests/test_other.py": checking("json.loads('1')", "import json, shop"),
        },
    )
    nothing = (set(), set())
    harmless = {
        "shop/cart.py": ("sum(prices)", "sum(prices)  # all"),
        "tests/conftest.py": "import pytest  # for fixtures\n",
        "README.md": "A small shop.\n",
        "docs/new.md": "New.\n",
    }
    assert watched.save(harmless) == nothing
    (project.root / "shop/cart.py").write_bytes(
        b"\xef\xbb\xbf" + CART.encode().replace(b"\n", b"\r\n")
    )
    assert watched.settle() == nothing
    assert watched.save({"shop/cart.py": f"# The cart.\n{CART}"}) == (set(), files("cart"))
    assert watched.save({"shop/json.py": "VALUE = 1\n"}) == nothing
    assert watched.save({"tests/test_other.py": ("'1'", "'2'")}) == (set(), files("other"))
    assert watched.save({"shop/cart.py": ("sum", "max")}) == (failing("cart"), files("cart"))
    assert project.mouse("affected", "--json", "README.md").report["test_suites"] == []


@pytest.mark.parametrize("path", ["README", "docs/a.txt", "tests/README.md", "img/Logo.PNG"])
def test_prose_and_pictures(path: str) -> None:
    assert is_prose(path)


@pytest.mark.parametrize("path", ["words.txt", "tests/cat.png", "a/fixtures/b/c.pdf", "readme.py"])
def test_data_that_looks_like_prose(path: str) -> None:
    assert not is_prose(path)
