"""The native extensions that tests load: what they are built from, and the likely command."""

import glob
import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mouse.model.builds import Build, below
from mouse.project.paths import folder_of, is_under
from mouse.runners.conventions import MAKEFILES
from mouse.runners.reading import text_of

_LIBRARY = re.compile(r"\.(so(\.\d+)*|dylib|node|bundle)$")
_SUFFIXES = r"\.(?i:c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inc|inl|ipp|pyx|pxd|pxi|rs)(\.(in|src|tp))?"
_SOURCE = re.compile(rf"{_SUFFIXES}$")
# The programs in these are built apart, unless the extension itself lies there.
_APART = "tests?|testdata|fixtures|spec|docs?|examples?|bench(es|marks?)?|fuzz"
_PACKAGE_FILES = ("pyproject.toml", "setup.py", "binding.gyp", "package.json", "Rakefile")
_INSTALLED = re.compile(r".*/(site|dist)-packages(?=/)")


def is_extension(path: str) -> bool:
    return bool(_LIBRARY.search(path))


def is_native_source(path: str) -> bool:
    return bool(_SOURCE.search(path))


def extension_builds(root: Path, loaded: Iterable[str], files: Collection[str]) -> list[Build]:
    """`loaded` are from the root, or absolute if they were installed from the project."""
    extensions = sorted(p for p in loaded if is_extension(p) and os.path.isfile(root / p))
    sources = list(filter(is_native_source, files)) if extensions else []
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for path in extensions if sources else ():
        if not _rebuilds_on_import(root, path) and (home := _home(root, path, sources)):
            site = _INSTALLED.match(path)
            variant = f"{site[0] if site else ''} {os.path.basename(path).partition('.')[2]}"
            groups[home, variant].append(path)
    return [
        build
        for (home, variant), outputs in groups.items()
        for build in _builds_of(root, home, variant, outputs, sources)
    ]


def _builds_of(
    root: Path, home: str, variant: str, outputs: list[str], sources: list[str]
) -> Iterator[Build]:
    """Build tools link only what an edit affects, so any new output answers for a shared source.

    A source that is named after an extension needs that very one.
    """
    holders = {
        re.escape(folder)
        for path in outputs
        for folder in path.split("/")
        if not os.path.isabs(path)
    }
    apart = f"(?!(.*/)?(?!({'|'.join(holders)})/)({_APART})/)"
    names = [os.path.basename(path).partition(".")[0] for path in outputs]
    whole = Build(
        key=f"extensions {home} {variant}",
        name=_named(outputs[0])
        if len(outputs) == 1
        else f"the extensions of {_package(root, home)}",
        directory=home,
        command=_likely_command(root / home, outputs[0]),
        runs_in=home,
        is_guess=True,
        sources=f"{below(home)}{apart}.*{_SUFFIXES}",
        outputs=tuple(outputs),
    )
    if any(map(whole.is_made_from, sources)):
        yield whole
    for name, path in zip(names, outputs, strict=True):
        if len(outputs) > 1 and not os.path.isabs(path):
            own = f"{below(folder_of(path))}{re.escape(name)}{_SUFFIXES}"
            build = replace(whole, key=path, name=_named(path), sources=own, outputs=(path,))
            if any(map(build.is_made_from, sources)):
                yield build


def _named(path: str) -> str:
    return f"the extension {_INSTALLED.sub('', path).lstrip('/')}"


def _package(root: Path, home: str) -> str:
    return root.name if home == "." else home


def _home(root: Path, path: str, sources: list[str]) -> str | None:
    """The nearest package above it that has native sources."""
    if os.path.isabs(path) and not (path := _installed_from(root, path) or ""):
        return None
    while True:
        path = folder_of(path)
        is_package = any((root / path / name).is_file() for name in _PACKAGE_FILES)
        if (is_package or path == ".") and any(is_under(each, path) for each in sources):
            return path
        if path == ".":
            return None


def _installed_from(root: Path, path: str) -> str | None:
    """A path in the project's folder from which an installer put this file where it is."""
    if not (site := _INSTALLED.match(path)):
        return None
    for note in glob.glob("*.dist-info/direct_url.json", root_dir=site[0]):
        file = Path(site[0], note)
        try:
            url = urlsplit(json.loads(text_of(file))["url"])
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
        origin = Path(os.path.realpath(unquote(url.path)))
        is_listed = path.removeprefix(f"{site[0]}/") in text_of(file.with_name("RECORD"))
        if url.scheme == "file" and is_listed and origin.is_relative_to(os.path.realpath(root)):
            return os.path.relpath(origin / "pyproject.toml", os.path.realpath(root))
    return None


def _rebuilds_on_import(root: Path, path: str) -> bool:
    """As meson-python's editable installs do, in a folder that is named for the interpreter."""
    found = re.match(r"(.*/)?build/(cp|pp)\d+\w*/", path)
    return bool(found and (root / found[0] / "meson-private").is_dir())


def _likely_command(home: Path, output: str) -> str:
    project = text_of(home / "pyproject.toml")
    if output.endswith(".node"):
        if (home / "binding.gyp").is_file():
            return "npx node-gyp rebuild"
        return "npm run build"
    if "maturin" in project:
        return "maturin develop"
    is_a_module = re.search(r"\.(cpython|pypy|abi3)[^/]*$", output)
    if not is_a_module and any((home / name).is_file() for name in MAKEFILES):
        return "make"
    if (home / "setup.py").is_file() and not os.path.isabs(output):
        return "python setup.py build_ext --inplace"
    if project or (home / "setup.py").is_file():
        uses_uv = (home / "uv.lock").is_file() or "\nuv = " in text_of(home / ".venv/pyvenv.cfg")
        return f"{'uv ' * uses_uv}pip install -e ."
    if (home / "Rakefile").is_file():
        return "bundle exec rake compile"
    if (home / "Cargo.toml").is_file():
        return "cargo build --release" if "/release/" in output else "cargo build"
    if (home / "CMakeLists.txt").is_file():
        return "cmake --build build"
    return "make"
