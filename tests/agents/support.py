import os
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

from tests.harness import PATIENCE_S, Project

DOCS = Path(__file__).parents[2] / "docs"

CART = {
    "cart.py": "def total(a, b):\n    return a + b\n",
    "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total(2, 3) == 5\n",
    "mouse.toml": "retries = 0\n",
}


def recipe(page: str, heading: str, language: str) -> str:
    """The first block in this language under a heading of the docs."""
    text = (DOCS / page).read_text().split(f"\n## {heading}\n")[1].partition("\n## ")[0]
    return next(token.content for token in MarkdownIt().parse(text) if token.info == language)


def as_installed(project: Project) -> dict[str, str]:
    path = f"{Path(sys.executable).parent}{os.pathsep}{project.environ['PATH']}"
    return project.environ | {"PATH": path}


def shell(
    project: Project, script: str, stdin: str = "", **variables: str
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["sh", "-c", script],
        cwd=project.root,
        env=as_installed(project) | variables,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
