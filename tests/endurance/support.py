import subprocess
import sys
from pathlib import Path

from benchmarks.workspace import CHECKOUT


def benchmark(name: str, work: Path, *options: str) -> str:
    """In a process of its own, since the one that kills adopts orphans."""
    command = [sys.executable, "-m", f"benchmarks.{name}", "--installed", f"--work={work}"]
    done = subprocess.run([*command, *options], cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
