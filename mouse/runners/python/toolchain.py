"""Describes a Python environment by its content, so that another one can be found to equal it."""

import json
import os
import platform
import re
import sys
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import Distribution, distributions
from pathlib import Path

from mouse.model.sharing import Toolchain
from mouse.project.digests import digest_of
from mouse.runners.python.command import Command
from mouse.runners.python.environment import editable_source
from mouse.runners.reading import content_of
from mouse.runners.tool import Toolbox

_DESCRIBE = (
    "import json, sys, sysconfig; print(json.dumps([[list(sys.version_info), "
    "sys.implementation.cache_tag, sys.abiflags, sysconfig.get_platform()], "
    "[sys.prefix, sys.base_prefix], [p for p in sys.path if p.endswith('-packages')]]))"
)
_INSTALLING_S = 1
_LOOSE = (".py", ".pth", ".so", ".egg-link", ".egg")


def toolchain_of(command: Command) -> Toolchain:
    """Raises MouseError, or ValueError if the interpreter does not answer. Call it in a thread."""
    root = command.context.root
    answer = Toolbox(command.context).ask(str(command.interpreter), "-B", "-c", _DESCRIBE)
    interpreter, prefixes, folders = json.loads(answer.stdout.strip().rpartition("\n")[2])
    described: list[object] = [sys.platform, platform.libc_ver()[0], interpreter]
    names, elsewhere = set(), {}
    for folder in folders:
        listed: set[str] = set()
        for package in sorted(distributions(path=[folder]), key=_name_of):
            name, lines = _name_of(package), (package.read_text("RECORD") or "").splitlines()
            listed.update(re.split("[/,]", line)[0] for line in lines)
            names.add(name)
            source = editable_source(_folder_of(package))
            if source and not source.is_relative_to(root):
                elsewhere[name] = str(source)
            # An editable package's files are the project's, and its version may name a commit.
            content: list[object] = [re.sub(r".*(\+|dev).*", "", package.version or "")]
            if not source:
                content = [package.version, *filter(_is_portable, sorted(lines))]
                content += _edited_by_hand(package, lines)
            described.append([name, content, package.read_text("entry_points.txt")])
        described += _loose_files(Path(folder), listed, root)
    places = {str(root): "<project>", prefixes[0]: "<environment>"}
    variables = dict(command.variables())
    for place in sorted(places, key=len, reverse=True):
        if place not in ("/", "/usr"):
            variables = {
                name: each.replace(place, places[place]) for name, each in variables.items()
            }
    return Toolchain(
        digest=digest_of(json.dumps(described).encode()),
        variables=variables,
        folders=(*prefixes, *folders),
        packages=frozenset(names),
        elsewhere=elsewhere,
    )


def _folder_of(package: Distribution) -> Path:
    return Path(str(getattr(package, "_path", "")))


def _name_of(package: Distribution) -> str:
    """From its folder's name, which is far quicker than parsing its metadata."""
    return _folder_of(package).stem.partition("-")[0].lower()


def _is_portable(line: str) -> bool:
    """Scripts name the interpreter's path, and each installer writes its own notes."""
    path = line.partition(",")[0]
    return not (path.startswith("../") or path.endswith(".pyc") or ".dist-info/" in path)


def _edited_by_hand(package: Distribution, lines: list[str]) -> Iterator[object]:
    """`lines` are its RECORD, which an installer writes last."""
    folder = _folder_of(package)
    with suppress(OSError):
        installed_at = (folder / "RECORD").stat().st_mtime + _INSTALLING_S
        for line in filter(_is_portable, lines):
            path = line.partition(",")[0]
            with suppress(OSError):
                if os.stat(f"{folder.parent}/{path}").st_mtime > installed_at:
                    digest = sha256(content_of(folder.parent / path)).digest()
                    if (listed := urlsafe_b64encode(digest).decode().rstrip("=")) not in line:
                        yield path, listed


def _loose_files(folder: Path, listed: set[str], root: Path) -> Iterator[object]:
    """What no installer has listed, and which runs or can be imported all the same."""
    for path in sorted(folder.glob("*")):
        if path.name in listed or path.name.startswith(("_virtualenv.", "__pycache__")):
            continue
        files = [path] if path.suffix in _LOOSE else sorted(path.glob("**/*.py"))
        for file in files:
            content = content_of(file).replace(bytes(root), b"<project>")
            yield str(file.relative_to(folder)), digest_of(content)
