"""Notes the files, modules and subprocesses that each test file really uses."""

from __future__ import annotations

import importlib
import posix
import re
import sys
from collections import defaultdict
from types import CodeType, FrameType, ModuleType
from typing import Any, Callable

from .compiling import Compiling
from .local_packages import built_from_a_folder
from .lookups import Lookups
from .places import Places

SESSION = ""
_WRITE_FLAGS = posix.O_WRONLY | posix.O_RDWR | posix.O_CREAT
_HOW_IT_WRITES = posix.O_APPEND | posix.O_TRUNC | posix.O_EXCL
_PATH_ENCODING = sys.getfilesystemencoding()
_MOST_WORDS = 50
_IN_MEMORY = re.compile(r"(file:)?:memory:|file:.*\bmode=memory")  # an SQLite database
_IMPORTER, _RUNNER, _TEST = "importer", "runner", "test"
# Source that is opened to be quoted in a message is no input of the test.
_QUOTING_MODULES = ("traceback", "warnings", "_py_warnings", "hypothesis.internal.constants_ast")
_MOCK = "unittest.mock"
# These start programs only to ask about the machine or the commit, never to run the project.
_INQUIRING_MODULES = (
    "ctypes.util",
    "platform",
    "uuid",
    "cpuinfo.cpuinfo",
    "pytest_benchmark.utils",
)


class Usage:
    def __init__(self) -> None:
        self.reads: set[str] = set()
        self.modules: set[str] = set()
        self.listed: set[str] = set()
        self.spawns = False

    def as_json(self) -> dict[str, Any]:
        return {
            "reads": sorted(self.reads),
            "modules": sorted(self.modules),
            "listed": sorted(self.listed),
            "spawns": self.spawns,
        }


class Observer:
    def __init__(self, places: Places) -> None:
        self.places = places
        self._compiling = Compiling(places)
        self.owner = SESSION
        self.usage: defaultdict[str, Usage] = defaultdict(Usage)
        self.written: set[str] = set()
        self.outside: set[str] = set()
        self._extensions: set[str] = set()
        self.spawning_modules: set[str] = set()
        self.spawn_count = 0
        self.on_write: Callable[[str], None] = lambda path: None
        self.on_read: Callable[[str], None] = lambda path: None
        self.on_module: Callable[[str, CodeType], None] = lambda path, code: None
        # For a recording, which also follows files outside the project.
        self.on_use: Callable[[str, str], None] | None = None
        self.on_any_write: Callable[[str, bool], None] | None = None  # and whether it appends
        self.on_folder: Callable[[str], None] = lambda path: None
        self.on_spawn: Callable[[str], None] = lambda program: None
        self.on_other_code: Callable[[CodeType], None] = lambda code: None
        self.module_types = [ModuleType]
        self.handlers: dict[str, Callable[[tuple[Any, ...]], None]] = {}

    def install(self) -> None:
        handlers = self.handlers = {
            "open": self._opened,
            "exec": self._executed,
            "import": self._imported,
            "sqlite3.connect": self._connected,
            "ctypes.dlopen": lambda args: self._read(args[0]),
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "os.remove": lambda args: self._wrote(args[0]) if args[1] in (None, -1) else None,
            "os.mkdir": self._making_folder,
            "os.truncate": lambda args: self._wrote(args[0]),
            "os.rename": self._renamed,
            "os.symlink": lambda args: self._wrote(args[1]),
            "os.link": lambda args: self._wrote(args[1]),
            "shutil.rmtree": lambda args: self._wrote(args[0]),
            "subprocess.Popen": lambda args: self._ran(args[0], args[1], args[2]),
            "os.system": lambda args: self._ran(args[0], ()),
            "os.exec": lambda args: self._ran(args[0], args[1]),
            "os.posix_spawn": lambda args: self._ran(args[0], args[1]),
            "os.spawn": lambda args: self._spawned(_text(args[1])),
            "os.fork": lambda args: self._spawned(None),
            "os.forkpty": lambda args: self._spawned(None),
        }

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event in handlers:
                try:  # noqa: SIM105 - contextlib costs more, on every event
                    handlers[event](args)
                except Exception:
                    pass  # an error here would become the test's own

        sys.addaudithook(audit)
        self._see_computed_imports()
        self._see_multiprocessing()
        Lookups(self.places, self.depends_on, self._used_outside).install()

    def as_json(self) -> dict[str, Any]:
        on_use, self.on_use = self.on_use, None  # what is read here is no test's input
        self.outside.update(built_from_a_folder(sorted(self._extensions)))
        self.on_use = on_use
        return {
            "usage": {owner: usage.as_json() for owner, usage in list(self.usage.items())},
            "outside": sorted(self.outside),
            "spawning_modules": sorted(self.spawning_modules),
        }

    def _see_computed_imports(self) -> None:
        """No audit event tells of importing a module that an earlier test has loaded."""
        original = importlib.import_module

        def import_module(name: str, package: str | None = None) -> ModuleType:
            __tracebackhide__ = True
            module = original(name, package)
            if type(module) in self.module_types:  # looking into a lazy module would load it
                path = self._project_file(vars(module).get("__file__"))
                if path:
                    self._loaded(path)
            return module

        importlib.import_module = import_module

    def _see_multiprocessing(self) -> None:
        """multiprocessing starts interpreters without an audit event."""
        module: Any = importlib.import_module("_posixsubprocess")
        original = module.fork_exec

        def fork_exec(*args: Any) -> Any:
            self._spawned(_text(next(iter(args[0] or ()), "?")))
            return original(*args)

        module.fork_exec = fork_exec

    def _project_file(self, path: Any) -> str | None:
        if path is None or isinstance(path, int):
            return None
        name = _text(path)
        return self.places.in_project(name) if name else None

    def _opened(self, args: tuple[Any, ...]) -> None:
        path, _, flags = args
        if flags & _WRITE_FLAGS:
            self._wrote(path, appends=flags & _HOW_IT_WRITES == posix.O_APPEND)
        elif type(path) is str and path.endswith(".pyc"):
            self._compiling.before_reading(path)
        if not flags & (posix.O_WRONLY | posix.O_TRUNC):
            self._read(path)

    def _imported(self, args: tuple[Any, ...]) -> None:
        if args[1]:  # it names a file for extension modules only
            self._extensions.add(_text(args[1]))
            self._read(args[1])

    def _read(self, name: Any) -> None:
        path = self._project_file(name)
        reader = self._reader() if path and path.endswith(".py") else _TEST
        if path and reader == _IMPORTER:  # the only sign of a module that fails to compile
            self.usage[self.owner].modules.add(path)
            self._used("load", path)
        elif path and reader == _TEST:
            self.depends_on(path)
        elif not path:
            self._used_outside(name)

    def depends_on(self, path: str) -> None:
        self.usage[self.owner].reads.add(path)
        self.on_read(path)
        self._used("read", path)

    def depends_on_listing(self, path: str) -> None:
        self.usage[self.owner].listed.add(path)
        self._used("list", path)

    def _used(self, kind: str, path: str) -> None:
        if self.on_use:
            self.on_use(kind, self.places.root + path)

    def _used_outside(self, name: Any, kind: str = "read") -> None:
        if self.on_use and name is not None and not isinstance(name, int):
            self.on_use(kind, _text(name))

    def _ran(self, program: Any, arguments: Any, cwd: Any = None) -> None:
        """The program, and the scripts and files that its command line names."""
        self._spawned(next(iter(_words(_text(program))), "?"))
        folder = _text(cwd or ".")
        words = [word for each in (program, *arguments) for word in _words(_text(each))]
        for word in words[:_MOST_WORDS]:
            name = word if word.startswith("/") else f"{folder}/{word}"
            path = self._project_file(name)
            is_a_path = word.startswith(("./", "/")) or ("/" in word and word == words[0])
            if path and path != "." and (is_a_path or posix.access(name, posix.F_OK)):
                self.depends_on(path)

    def _connected(self, args: tuple[Any, ...]) -> None:
        if not _IN_MEMORY.match(_text(args[0])):
            self._read(args[0])
            self._wrote(args[0])

    def _listed(self, args: tuple[Any, ...]) -> None:
        path = self._project_file("." if args[0] is None else args[0])
        if path and self._reader(is_listing=True) == _TEST:
            self.depends_on_listing(path)
        elif not path:
            self._used_outside(args[0], "list")

    def _renamed(self, args: tuple[Any, ...]) -> None:
        self._wrote(args[0])
        self._wrote(args[1])

    def _making_folder(self, args: tuple[Any, ...]) -> None:
        """All that then appears in a new folder is output, also from a subprocess."""
        name = _text(args[0])
        self.on_folder(name)
        path = self._project_file(name) if args[2] in (None, -1) else None
        if path and not (path.endswith("__pycache__") or posix.access(name, posix.F_OK)):
            self.on_write(path)

    def _wrote(self, name: Any, *, appends: bool = False) -> None:
        if self.on_any_write and not isinstance(name, int):
            self.on_any_write(_text(name), appends)
        path = self._project_file(name)
        if path and path != "." and path not in self.written:
            self.written.add(path)
            self.on_write(path)

    def _executed(self, args: tuple[Any, ...]) -> None:
        code = args[0]
        filename = code.co_filename
        if code.co_name != "<module>" or not filename.endswith(".py"):
            self.on_other_code(code)
            return
        path = self.places.in_project(filename)
        if path:
            self._compiling.executed(filename)
            self._loaded(path)
            self.on_module(path, code)
        elif filename.startswith("/") and not self.places.is_installed(filename):
            self.outside.add(filename)

    def _loaded(self, path: str) -> None:
        """A module that shared code loads by name or by path may be kept there for any test."""
        self.usage[self.owner].modules.add(path)
        self._used("load", path)
        frame: FrameType | None = sys._getframe(1)
        while frame and (
            frame.f_code.co_filename == __file__
            or self.places.is_standard(frame.f_code.co_filename)
        ):
            if frame.f_code.co_name == "_find_and_load" or frame.f_globals.get("__name__") == _MOCK:
                return  # an import statement or a patch's target, both of which are in the graph
            frame = frame.f_back
        caller = frame.f_code.co_filename if frame else ""
        if not self.places.is_runner(caller) and self.places.in_project(caller) != self.owner:
            self.usage[SESSION].modules.add(path)

    def _spawned(self, program: str | None) -> None:
        """None is for a fork."""
        if self._is_inquiry():
            return
        self.spawn_count += 1
        if program is not None:  # a recording follows forks
            self.on_spawn(program)
        frame: FrameType | None = sys._getframe(1)
        while frame:
            code = frame.f_code
            is_an_import = code.co_name == "<module>" and not _is_the_script(frame)
            if is_an_import and (path := self.places.in_project(code.co_filename)):
                # A module runs once, but every test that imports it depends on the result.
                self.spawning_modules.add(path)
                return
            frame = frame.f_back
        self.usage[self.owner].spawns = True

    def _is_inquiry(self) -> bool:
        frame: FrameType | None = sys._getframe(1)
        while frame:
            filename = frame.f_code.co_filename
            if frame.f_globals.get("__name__") in _INQUIRING_MODULES:
                return not self.places.in_project(filename)
            if filename != __file__ and not self.places.is_standard(filename):
                break
            frame = frame.f_back
        return False

    def _reader(self, *, is_listing: bool = False) -> str:
        """Who is touching the file: the import system, the runner, or a test."""
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code.co_filename == __file__:
            frame = frame.f_back
        while frame:
            filename = frame.f_code.co_filename
            if "_bootstrap_external" in filename:
                return _IMPORTER
            if frame.f_globals.get("__name__") in _QUOTING_MODULES:
                break
            if not self.places.is_standard(filename):
                if is_listing and self.places.acts_for_tests(filename):
                    return _TEST
                return _RUNNER if self.places.is_runner(filename) else _TEST
            frame = frame.f_back
        return _RUNNER


def _is_the_script(frame: FrameType) -> bool:
    """Such as manage.py, which is under every test."""
    return frame.f_globals.get("__name__") == "__main__"


def _text(path: Any) -> str:
    name: str | bytes = posix.fspath(path)
    return name.decode(_PATH_ENCODING, "surrogateescape") if isinstance(name, bytes) else name


def _words(argument: str) -> list[str]:
    """It is a file's name, or else it may be a line for a shell."""
    return [argument] if posix.access(argument, posix.F_OK) else argument.split()
