"""The project's crates, as cargo last built them: rustc says exactly which files each reads."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from mouse.model.units import Unit
from mouse.runners.cargo.manifests import table_in

_LEAVES = ("test", "bench")  # no other crate can use these, or run them


class Crate(BaseModel):
    """One target of a local package. Paths are absolute."""

    root: str
    folder: str
    kind: str  # as in cargo's flags: lib, bin, test, bench or example; or custom-build
    name: str
    is_tested: bool = False
    sources: set[str] = set()
    products: dict[str, list[str]] = {}  # by the file that lists their sources

    @property
    def package(self) -> str:
        manifest = table_in(Path(self.folder, "Cargo.toml"))
        return str(manifest.get("package", {}).get("name", self.name))

    @property
    def test_files(self) -> set[str]:
        """Any of its modules can hold tests."""
        modules = {path for path in self.sources if path.endswith(".rs")}
        return {self.root, *modules} if self.is_tested else set()

    def file_of(self, test: str) -> str:
        """That of the deepest module on the test's path that has a file to itself."""
        modules = test.replace("r#", "").split("::")[:-1]
        while modules:
            stem = os.path.join(os.path.dirname(self.root), *modules)
            if found := {f"{stem}.rs", f"{stem}/mod.rs"} & self.sources:
                return min(found)
            modules.pop()
        return self.root


CRATES = TypeAdapter(dict[str, Crate])  # by root


def note_artifact(crates: dict[str, Crate], message: Mapping[str, Any], workspace: Path) -> Crate:
    target = message["target"]
    root, kind = os.path.realpath(target["src_path"]), target["kind"][0]
    crate = crates.setdefault(
        root,
        Crate(
            root=root,
            folder=os.path.realpath(os.path.dirname(message["manifest_path"])),
            kind=kind if kind in (*_LEAVES, "bin", "example", "custom-build") else "lib",
            name=target["name"],
        ),
    )
    crate.is_tested |= message["profile"]["test"] or target.get("doctest", False)
    for product in map(Path, message["filenames"]):
        for listing in _listings_of(product):
            crate.products.setdefault(str(listing), []).append(str(product))
            sources = _sources_in(listing, workspace)
            crate.sources |= {path for path in sources if not _is_generated(path, product)}
    return crate


def watched_by_script(out_dir: str, folder: str) -> Iterator[str]:
    """The files that a build script says it reads, whether they are there or not."""
    with suppress(OSError):
        said = os.fsdecode(Path(out_dir).with_name("output").read_bytes())
        for name in re.findall(r"^cargo::?rerun-if-changed=(.+)", said, re.M):
            path = Path(os.path.realpath(Path(folder, name)))
            for file in filterfalse(Path.is_dir, (path, *path.rglob("*"))):
                if not _is_generated(str(file), Path(out_dir)) and ".git" not in file.parts:
                    yield str(file)


def remove_outdated_products(crates: Mapping[str, Crate]) -> None:
    for product in _outdated_products(crates):
        Path(product).unlink(missing_ok=True)


def _outdated_products(crates: Mapping[str, Crate]) -> Iterator[str]:
    """Cargo goes by modification times, and so misses a file that is put back with an old one."""
    for crate in crates.values():
        times = []
        for source in crate.sources:
            with suppress(OSError):
                times.append(os.stat(source))
        for listing, products in crate.products.items():
            with suppress(OSError):
                built = os.stat(listing).st_mtime_ns
                is_ahead = built > time.time_ns()  # the clock was set back, so every edit looks old
                if is_ahead or any(each.st_mtime_ns <= built < each.st_ctime_ns for each in times):
                    yield from products


def units_of(crates: Sequence[Crate], uses: Mapping[str, set[str]], root: str) -> list[Unit]:
    """A package's library, programs and build script are one unit, and each test is another."""
    shared = {path for crate in crates if crate.kind not in _LEAVES for path in crate.sources}
    units = []
    for place in sorted({crate.folder for crate in crates}):
        targets = [crate for crate in crates if crate.folder == place]
        core = [crate for crate in targets if crate.kind not in _LEAVES]
        package, folder = targets[0].package, os.path.relpath(place, root)
        units.append(
            Unit(
                name=package,
                folder=folder,
                test_files=sorted(
                    inside(root, {path for crate in core for path in crate.test_files})
                ),
                inputs=sorted(inside(root, {path for crate in core for path in crate.sources})),
                uses=sorted(uses.get(package, uses)),
            )
        )
        units += (
            Unit(
                name=f"{package} --{crate.kind} {crate.name}",
                folder=folder,
                test_files=sorted(inside(root, crate.test_files)),
                private=sorted(inside(root, crate.test_files - shared)),
                inputs=sorted(inside(root, crate.sources - (crate.test_files - shared))),
                uses=[package],
            )
            for crate in targets
            if crate.kind in _LEAVES
        )
    return units


def _listings_of(product: Path) -> list[Path]:
    if product.name.startswith("build-script-"):
        return list(product.parent.glob("*.d"))
    names = {product.stem, product.stem.removeprefix("lib")}
    return [path for name in names if (path := product.with_name(f"{name}.d")).is_file()]


def _sources_in(listing: Path, workspace: Path) -> set[str]:
    """It is a Makefile, whose first rule names them all."""
    rule = os.fsdecode(listing.read_bytes()).partition("\n")[0].partition(": ")[2]
    names = (name.replace("\\ ", " ") for name in re.split(r"(?<!\\) ", rule) if name)
    return {os.path.realpath(workspace / name) for name in names}


def _is_generated(path: str, product: Path) -> bool:
    """Products lie in `PROFILE/deps` or below `PROFILE/build`, as do build scripts' files."""
    shared = os.path.commonpath([path, os.path.realpath(product)])
    return "/out/" in path and any(
        os.path.isdir(f"{shared}/{way}.fingerprint") for way in ("", "../", "../../")
    )


def inside(root: str, paths: set[str]) -> set[str]:
    """Those that are the project's, from its root."""
    return {path.removeprefix(f"{root}/") for path in paths if path.startswith(f"{root}/")}
