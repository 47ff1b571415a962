"""The modules and module files around a suite's own."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from mouse.model.outcomes import Omission
from mouse.project.paths import is_under
from mouse.runners.go.packages import Package

_LOCAL_MODULE = re.compile(r"""(?:=>|^\s*(?:use\b)?)\s*(?:"([./][^"]*)"|((?:\.|/\w)\S*))""", re.M)
_MODULE_FILES = ("go.mod", "go.sum", "go.work", "vendor/modules.txt")


def is_passed_over(name: str) -> bool:
    """Whether `./...` never looks at a file or folder of this name."""
    return name in ("testdata", "vendor") or name.startswith((".", "_"))


def module_files(directory: str) -> set[str]:
    """Those that go looks for. Git is often told to ignore go.work."""
    folder = PurePosixPath(directory)
    above = {str(each / "go.work") for each in folder.parents}
    return above | {str(folder / name) for name in _MODULE_FILES}


def outside_sources(manifests: Iterable[str], root: str) -> Iterator[str]:
    """The sources of modules that are used from a folder beyond the project."""
    for manifest in filter(os.path.isfile, manifests):
        if not is_under(os.path.realpath(manifest), root):
            yield manifest
        for named in _LOCAL_MODULE.findall(os.fsdecode(Path(manifest).read_bytes())):
            module = os.path.realpath(Path(manifest).parent / "".join(named))
            for folder, folders, names in os.walk(module):
                if is_under(folder, root) or os.path.basename(folder).startswith("."):
                    folders.clear()
                elif sources := [name for name in names if name.endswith((".go", ".mod"))]:
                    yield from (folder, *(f"{folder}/{name}" for name in sources))


def modules_left_out(folder: Path, root: Path, packages: Sequence[Package]) -> list[Omission]:
    """The nested modules that have tests, none of which the command runs."""
    modules, tested = [], set()
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(n for n in folders if not is_passed_over(n) and n != "node_modules")
        own = os.path.relpath(place, root)
        if "go.mod" in names and place != str(folder):
            modules.append(own)
        if any(name.endswith("_test.go") for name in names):
            tested.add(own)
    return [
        Omission(what=f"the module in {module}", why="the suite's command leaves it out")
        for module in modules
        if any(is_under(each, module) for each in tested)
        and not any(is_under(package.folder, module) for package in packages)
    ]
