"""The work folder: a copy of each project, and an environment, for every tool."""

import fcntl
import importlib.util
import os
import shutil
import sys
import tarfile
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.commands import BenchmarkError, clean_environment, progress, run
from benchmarks.projects import Project

CHECKOUT = Path(__file__).resolve().parent.parent
PYTEST = "pytest==8.4.2"


def default_work_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mouse-benchmarks"


@dataclass(frozen=True)
class Copy:
    """One tool's own copy of a project, installed editable in an environment of its own."""

    project: Project
    folder: Path

    @property
    def root(self) -> Path:
        return self.folder / self.project.release

    @property
    def python(self) -> Path:
        return self.folder / "env/bin/python"

    @property
    def site_packages(self) -> Path:
        return next(self.folder.glob("env/lib/python*/site-packages"))

    def environment(self) -> dict[str, str]:
        addopts = self.project.pytest_addopts
        return clean_environment() | ({"PYTEST_ADDOPTS": addopts} if addopts else {})

    def git(self, *arguments: str) -> str:
        # The user's own configuration may sign commits, run hooks or convert line endings.
        environment = clean_environment() | {"GIT_CONFIG_GLOBAL": os.devnull}
        identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
        return run("git", *identity, *arguments, directory=self.root, environment=environment)

    def compile_bytecode(self) -> None:
        run(self.python, "-m", "compileall", "-q", self.root / self.project.package_directory)


class Workspace:
    """Builds what is missing from the work folder, and reuses the rest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        if self.folder.is_relative_to(CHECKOUT):
            raise BenchmarkError(
                f"pytest would read Mouse's own settings in {folder}; "
                "choose a work folder outside the repository"
            )
        self.folder.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def reserve(self, project: Project, purpose: str = "speed") -> Iterator[None]:
        """Keep a second benchmark from editing the same copies."""
        with (self.folder / f"{project.release}.{purpose}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BenchmarkError(
                    f"another benchmark is using {project.name} in {self.folder}; "
                    "wait for it, or choose another work folder"
                ) from None
            yield

    def copy(self, project: Project, tool: str, requirements: tuple[str, ...] = ()) -> Copy:
        """The tool's copy of the project as released, with its bytecode compiled."""
        copy = Copy(project, self.folder / project.release / tool)
        wanted = (PYTEST, *project.requirements, *requirements)
        recipe = "\n".join((sys.version, *wanted))
        stamp = copy.folder / "installed"
        if not stamp.exists() or stamp.read_text() != recipe:
            progress(f"{project.name}: installing a copy for {tool}")
            shutil.rmtree(copy.folder, ignore_errors=True)
            self._unpack(copy)
            venv.create(copy.folder / "env", symlinks=True)
            self._install(copy.python, *wanted, "-e", copy.root)
            # Collecting is what caches the bytecode of tests, with their assertions rewritten.
            collect = (copy.python, "-m", "pytest", "--collect-only", "-q")
            run(*collect, directory=copy.root, environment=copy.environment())
            stamp.write_text(recipe)
        # A benchmark that was killed may have left an edit behind.
        copy.git("checkout", "--", ".")
        copy.git("clean", "-fdq")
        copy.compile_bytecode()
        return copy

    def checkout(
        self, main: Copy, name: str, *, is_a_worktree: bool, requirements: tuple[str, ...] = ()
    ) -> Copy:
        """Another checkout of `main`, with a new environment of the same packages."""
        copy = Copy(main.project, self.folder / main.project.release / name)
        shutil.rmtree(copy.folder, ignore_errors=True)
        main.git("worktree", "prune")
        making = ("worktree", "add", "--detach") if is_a_worktree else ("clone", ".")
        main.git(*making, "-q", str(copy.root))
        venv.create(copy.folder / "env", symlinks=True)
        wanted = (PYTEST, *main.project.requirements, *requirements)
        self._install(copy.python, *wanted, "-e", copy.root)
        return copy

    def empty_copy(self, project: Project) -> Copy:
        """An empty folder for a project, and an environment with pytest."""
        copy = Copy(project, self.folder / project.release / "mouse")
        if not copy.python.exists():
            venv.create(copy.folder / "env", symlinks=True)
            self._install(copy.python, PYTEST)
        shutil.rmtree(copy.root, ignore_errors=True)
        copy.root.mkdir()
        return copy

    def sdist(self, project: Project) -> Path:
        archive = self.folder / "downloads" / f"{project.release}.tar.gz"
        if not archive.exists():
            progress(f"{project.name}: downloading {project.version}")
            source_only = ("--no-deps", "--no-binary", project.name)
            requirement = f"{project.name}=={project.version}"
            run(*self._pip, "download", *source_only, "--dest", archive.parent, requirement)
        return archive

    def install_mouse(self, purpose: str = "speed") -> Path:
        """Install a wheel of the checkout as it is now; return the folder of its commands."""
        progress("installing Mouse from a wheel of this checkout")
        folder = self.folder / f"mouse-for-{purpose}"
        shutil.rmtree(folder, ignore_errors=True)
        run(*self._pip, "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
        venv.create(folder / "env", symlinks=True)
        constraints = (CHECKOUT / "constraints.txt").as_uri()
        self._install(folder / "env/bin/python", "-c", constraints, *folder.glob("*.whl"))
        return folder / "env/bin"

    def _unpack(self, copy: Copy) -> None:
        with tarfile.open(self.sdist(copy.project)) as archive:
            archive.extractall(copy.folder, filter="data")
        # Projects under development are in git, and some tools are quicker for it.
        with (copy.root / ".gitignore").open("a") as ignored:
            ignored.write("\n__pycache__/\n*.egg-info/\n.pytest_cache/\n.testmondata*\n")
        copy.git("init", "-q")
        copy.git("add", "-A")
        copy.git("commit", "-qm", copy.project.release)

    def _install(self, python: Path, *arguments: str | Path) -> None:
        if importlib.util.find_spec("uv"):
            uv = (sys.executable, "-m", "uv", "pip")
            run(*uv, "install", "--python", python, "--compile-bytecode", *arguments)
        else:
            run(*self._pip, "--python", python, "install", *arguments)

    @cached_property
    def _pip(self) -> tuple[str | Path, ...]:
        # The interpreter that runs the benchmark need not have pip.
        folder = self.folder / "pip"
        if not (folder / "bin/pip").exists():
            venv.create(folder, clear=True, symlinks=True, with_pip=True)
        return (folder / "bin/python", "-m", "pip")
