import subprocess
from pathlib import Path


def write(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")


def git(folder: Path, *arguments: str) -> str:
    settings = ["user.name=T", "user.email=t@example.com", "commit.gpgsign=false"]
    flags = [word for setting in [*settings, "core.excludesFile="] for word in ("-c", setting)]
    command = ["git", "-C", folder, *flags, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def commit(folder: Path, files: dict[str, str]) -> None:
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change")
