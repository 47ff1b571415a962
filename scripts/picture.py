"""Makes docs/live-view.svg: the real view of examples/cart in tmux, after a breaking edit.

Run it with the interpreter of an environment that holds Mouse and pytest.
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

CHECKOUT = Path(__file__).resolve().parent.parent
COLUMNS, LINES = 80, 19
PATIENCE_S = 120
THEME = TerminalTheme(
    (24, 26, 32),
    (222, 224, 230),
    [
        tuple(bytes.fromhex(colour))
        for colour in [
            "181a20",
            "f47067",
            "6bc46d",
            "daaa3f",
            "6cb6ff",
            "dcbdfb",
            "56d4dd",
            "dee0e6",
        ]
    ],
)
# Rich's own frame fetches a font from the web.
FRAME = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px ui-monospace, Menlo, "DejaVu Sans Mono", monospace }}
.{unique_id}-title {{ font: 16px sans-serif }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def main() -> None:
    if not shutil.which("tmux"):
        sys.exit("the picture is taken in tmux; install it")
    with tempfile.TemporaryDirectory() as folder:
        screen = _take(Path(folder))
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    console.print(Text.from_ansi(screen.rstrip("\n")), no_wrap=True)
    picture = console.export_svg(title="mouse watch", theme=THEME, code_format=FRAME, unique_id="v")
    (CHECKOUT / "docs/live-view.svg").write_text(picture, encoding="utf-8")


def _take(folder: Path) -> str:
    root = shutil.copytree(CHECKOUT / "examples/cart", folder / "cart")
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {
        "XDG_STATE_HOME": str(folder / "state"),
        "MOUSE_PYTHON": sys.executable,
        "MOUSE_FULL_INTERVAL": "0",
    }
    mouse = (sys.executable, "-P", "-m", "mouse", "-C", str(root))

    def tmux(*arguments: str) -> str:
        command = ("tmux", "-u", "-f", os.devnull, "-S", str(folder / "tmux"), *arguments)
        return subprocess.check_output(command, cwd=root, env=environment, encoding="utf-8")

    def await_screen(*words: str) -> None:
        subprocess.run((*mouse, "wait"), env=environment, stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + PATIENCE_S
        while not all(map(tmux("capture-pane", "-p").__contains__, words)):
            if time.monotonic() > deadline:
                sys.exit(f"the view never showed {words}")
            time.sleep(0.1)

    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(LINES), *mouse, "watch")
    try:
        await_screen("PASS", "watching")
        pricing = root / "src/cart/pricing.py"
        pricing.write_text(pricing.read_text().replace(">=", ">"))
        await_screen("FAIL", "● settled", "watching")
        return tmux("capture-pane", "-p", "-e", "-N")
    finally:
        subprocess.run((*mouse, "stop"), env=environment, stdout=subprocess.DEVNULL)
        tmux("kill-server")


if __name__ == "__main__":
    main()
