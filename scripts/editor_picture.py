"""Makes docs/vscode.png: real VS Code on examples/cart, after a breaking edit.

After `scripts/check.sh` has installed the tools, run `.venv/bin/python -m scripts.editor_picture`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.editors.code_server import CHECKOUT, drive


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        project = folder / "cart"
        environ = {
            **os.environ,
            "XDG_STATE_HOME": f"{folder}/state",
            "MOUSE_PYTHON": sys.executable,
        }
        try:
            drive(project, environ, folder / "editor")
        finally:
            subprocess.run([sys.executable, "-m", "mouse", "-C", project, "stop"], env=environ)
        shutil.copyfile(folder / "editor/red.png", CHECKOUT / "docs/vscode.png")


if __name__ == "__main__":
    main()
