"""Bring one of the scripts' environments up to date with this checkout, and print its path.

`development` is the checkout's .venv, with an editable install and the tools that check it.
`private` is in the user's cache, with Mouse as users have it, and pytest.
"""

import argparse
import fcntl
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
DEPENDENCY_FILES = [CHECKOUT / "pyproject.toml", CHECKOUT / "constraints.txt"]


def source_files() -> list[Path]:
    return sorted(
        path
        for package in ("mouse", "blackboard")
        for path in (CHECKOUT / package).rglob("*")
        if path.is_file() and path.parent.name != "__pycache__"
    )


def private_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    # Two checkouts must not replace each other's Mouse.
    return cache / "mouse/environments" / hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:12]


def digest_of(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(bytes(path) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def run(*command: str | Path) -> None:
    # Standard output carries the environment's path and nothing else.
    subprocess.run(command, cwd=CHECKOUT, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)


def install(folder: Path, requirements: list[str], inputs: list[Path], *, with_uv: bool) -> None:
    """Install the requirements, unless that was last done with the same inputs."""
    python, stamp = folder / "bin/python", folder / "installed-from"
    folder.mkdir(parents=True, exist_ok=True)
    # The lock is on the folder itself, which outlives `venv --clear`. It ends with this process.
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    digest = digest_of(inputs)
    if python.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing Mouse into {folder}", file=sys.stderr)
    stamp.unlink(missing_ok=True)
    if not python.exists():
        run(sys.executable, "-m", "venv", "--clear", folder)
    if not (folder / "bin/pip").exists():
        run(python, "-m", "ensurepip", "--default-pip")
    pip_options = ("--quiet", "--disable-pip-version-check", "--constraint", "constraints.txt")
    if with_uv:  # which the tests need anyway, and which is several times as fast
        run(python, "-I", "-m", "pip", "install", *pip_options, "uv")
        uv_options = ("--quiet", "--compile-bytecode", "--constraint", "constraints.txt")
        run(folder / "bin/uv", "pip", "install", "--python", python, *uv_options, *requirements)
    else:
        run(python, "-I", "-m", "pip", "install", *pip_options, *requirements)
    stamp.write_text(digest)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", choices=("development", "private"))
    is_development = parser.parse_args().environment == "development"
    if is_development:
        folder, requirements, inputs = CHECKOUT / ".venv", ["-e", ".[dev]"], DEPENDENCY_FILES
    else:
        folder, requirements = private_folder(), [".", "pytest"]
        inputs = DEPENDENCY_FILES + source_files()
    try:
        install(folder, requirements, inputs, with_uv=is_development)
    except subprocess.CalledProcessError:
        print(f"Cannot install into {folder}; fix the error above and try again.", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"Cannot install into {folder}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
