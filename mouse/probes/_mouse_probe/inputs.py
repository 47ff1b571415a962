"""Notes what the running code uses. mouse/model/recording.py defines the forms of an input."""

from __future__ import annotations

import abc
import enum
import os
import sys
import typing
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Callable

from . import surroundings
from .codes import CodeIndex, family, outermost_functions
from .compilers import Compilers
from .mentions import import_time_code, mentions, reporting_module_type
from .observer import Observer
from .state.contents import class_namespace, module_of
from .state.fingerprints import UNKNOWN, describe, digests
from .state.tracker import StateTracker, namespace_of
from .tracer import StreamingTracer, make_tracer

NETWORK, SPAWN = "network", "spawn"
UNTRACED = SPAWN, f"command:{UNKNOWN}", surroundings.program("python")
WROTE = "wrote:"  # no input, but how a forked child tells of a file
_POPEN = ("subprocess", "__init__")
_PLAIN_METACLASSES = (type, abc.ABCMeta, enum.EnumMeta, type(typing.Protocol))
_PLAIN_BASES = ("builtins", "typing", "enum")


class Inputs:
    def __init__(self, observer: Observer, state: StateTracker, *, notes_lookups: bool) -> None:
        self._observer = observer
        self._places = observer.places
        self._state = state
        self._index = CodeIndex()
        self._tracer = make_tracer(observer.places)
        self._compilers = Compilers(self._index)
        self._noted: set[str] = set()
        self._add: Callable[[str], None] = self._noted.add
        self._on_tables: Callable[[], None] = lambda: None
        self._unreported: dict[str, list[CodeType]] = {}  # by function
        self._mentions: dict[str, set[str]] = {}
        self._module_type = ModuleType
        self._import_depth = 0
        self._unadopted: list[str] = []
        self.modules: dict[str, dict[str, list[str]]] = {}  # not yet reported
        self.on_import: Callable[[bool], None] = lambda is_starting: None
        self.on_module: Callable[[str], None] = lambda path: None
        self.is_paused = False
        if notes_lookups:
            self._module_type = reporting_module_type(observer.places, self.note)
            observer.module_types.append(self._module_type)
        self._listen(observer)
        self._see_imports_end()
        surroundings.follow_variables(self.note)
        self._tracer.start()

    def note(self, name: str) -> None:
        if not self.is_paused:
            self._add(name)

    def take(self) -> set[str]:
        """Since the last call."""
        codes = self._tracer.stop() + self._compilers.unmarked
        called = map(self._index.names.get, map(id, codes))
        self._tracer.start()
        noted = set(self._noted)
        self._noted -= noted  # another thread may be adding to it
        return noted.union(filter(None, called))

    def stream(self, send: Callable[[str], None], on_tables: Callable[[], None]) -> None:
        """In a forked child: sends each input at once, and says when a module has been loaded."""

        def called(code: CodeType) -> None:
            if name := self._index.names.get(id(code)):
                send(name)

        self._add, self._on_tables = send, on_tables
        self._unreported, self.modules = {}, {}  # its parent reports those
        self._observer.on_any_write = lambda path, _: self.note(WROTE + self._places.absolute(path))
        if isinstance(self._tracer, StreamingTracer):
            self._tracer.stream(called)

    def new_mentions(self, functions: set[str] | None) -> dict[str, list[str]]:
        """Of these functions (None for all), unless they were returned before."""
        wanted = (
            list(self._unreported) if functions is None else functions & self._unreported.keys()
        )
        for name in wanted:
            codes = (code for each in self._unreported.pop(name) for code in family(each))
            self._mentions.setdefault(name, set()).update(mentions(codes))
        return {name: sorted(self._mentions[name]) for name in wanted}

    def adopt_others(self, test_file: str | None) -> None:
        """The modules that another loader has imported, such as pytest's own."""
        if paths := set(self._unadopted):
            for module in list(sys.modules.values()):
                if type(module) is ModuleType and (path := self._state.path_of(module)) in paths:
                    self._adopt(module, path, is_test_file=path == test_file)
            self._unadopted.clear()

    def _listen(self, observer: Observer) -> None:
        files = self._state.files

        def used(kind: str, path: str) -> None:
            if not self.is_paused and (name := files.name_of(path)):
                self.note(f"{kind}:{name}")

        def writing(path: str, appends: bool) -> None:
            if not self.is_paused:
                files.writing(path, appends=appends)

        observer.on_module = self._loaded
        observer.on_use = used
        observer.on_any_write = writing
        observer.on_folder = files.made_folder
        observer.on_spawn = self._spawning
        observer.on_other_code = self._evaluated
        observer.handlers.update(
            {
                "os.rmdir": lambda args: files.writing(os.fsdecode(args[0])),
                "tempfile.mkdtemp": lambda args: files.made_temporary(os.fsdecode(args[0])),
                "tempfile.mkstemp": lambda args: files.made_temporary(os.fsdecode(args[0])),
                "object.__getattr__": self._inspected,
                "socket.connect": self._connecting,
                "socket.sendto": self._connecting,
                "ctypes.dlsym": self._finding_a_symbol,
                "pickle.find_class": lambda args: self.note(f"name:{args[1].partition('.')[0]}"),
            }
        )

    def _connecting(self, args: tuple[Any, ...]) -> None:
        self.note(NETWORK)
        self.note(surroundings.service(args[1]))

    def _finding_a_symbol(self, args: tuple[Any, ...]) -> None:
        for each in surroundings.of_native_code(args[1]):
            self.note(each)

    def _spawning(self, program: str) -> None:
        self.note(SPAWN)
        self.note(surroundings.program(program))
        self.note(f"command:{_command_being_started()}")

    def _loaded(self, path: str, code: CodeType) -> None:
        self.on_module(path)
        self._tracer.follow(self._index.add_module(path, code))
        for name, function in outermost_functions(code):
            self._unreported.setdefault(f"{path}::{name}", []).append(function)
        self.modules[path] = {"names": sorted(mentions(import_time_code(code)))}
        self._unadopted.append(path)
        self._state.add_libraries({name for each in family(code) for name in each.co_names})
        self._on_tables()

    def _inspected(self, args: tuple[Any, ...]) -> None:
        """A compiler such as Numba takes a function's code, and never runs that."""
        if self.is_paused or args[1] != "__code__" or type(args[0]) is not FunctionType:
            return
        self.is_paused = True
        try:
            reader = sys._getframe(2).f_code.co_filename
            name = self._index.names.get(id(args[0].__code__))
            self._compilers.code_read(args[0], reader)
        finally:
            self.is_paused = False
        if name and not (self._places.is_standard(reader) or self._places.is_runner(reader)):
            self.note(name)

    def _evaluated(self, code: CodeType) -> None:
        """Code from a string, such as a doctest, a template or an annotation."""
        if not self._places.is_installed(code.co_filename) and "<frozen" not in code.co_filename:
            for name in mentions(family(code)):
                self.note(f"name:{name}")

    def _see_imports_end(self) -> None:
        original = SourceFileLoader.exec_module

        def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
            __tracebackhide__ = True
            path = self._places.in_project(loader.path)
            if not path:
                return original(loader, module)
            self._importing(+1)
            try:
                original(loader, module)
                self._adopt(module, path, is_test_file=False)
            finally:
                self._importing(-1)

        # `warnings` passes over the import system's frames, which it knows by this name.
        exec_module.__code__ = exec_module.__code__.replace(
            co_filename="<frozen importlib._bootstrap>"
        )
        SourceFileLoader.exec_module = exec_module  # type: ignore[assignment,method-assign]

    def _importing(self, step: int) -> None:
        self._import_depth += step
        if self._import_depth == (step > 0):
            self.on_import(step > 0)

    def _adopt(self, module: ModuleType, path: str, *, is_test_file: bool) -> None:
        namespace = namespace_of(module)
        self._unadopted = [each for each in self._unadopted if each != path]
        self._state.add_module(module, path, is_test_file=is_test_file)
        values = list(namespace.items())
        self.modules.setdefault(path, {"names": []}).update(
            plain_classes=[name for name, value in values if _is_a_plain_class(value)],
            libraries=[name for name, value in values if self._is_a_library(value)],
        )
        if type(module) is ModuleType:
            module.__class__ = self._module_type
        self._on_tables()

    def _is_a_library(self, value: Any) -> bool:
        if issubclass(type(value), ModuleType):
            return not self._state.path_of(value)
        is_a_function = type(value) in (type(len), FunctionType, type(self.note))
        return is_a_function and not self._state.is_project_module(str(value.__module__))


def _command_being_started() -> str:
    """A digest of all that `subprocess` hands to the child, if that is known."""
    frame: FrameType | None = sys._getframe(1)
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != _POPEN:
        frame = frame.f_back
    given = frame.f_locals if frame else {"stdin": True}
    if any(given.get(name) for name in ("stdin", "pass_fds", "preexec_fn")):
        return UNKNOWN
    return digests(describe([given.get(name) for name in ("args", "executable", "cwd", "env")]))[0]


def _is_a_plain_class(value: Any) -> bool:
    """Whether making it, or a subclass of it, runs no code that could register it."""
    return any(type(value) is kind for kind in _PLAIN_METACLASSES) and not any(
        "__init_subclass__" in class_namespace(base) and module_of(base) not in _PLAIN_BASES
        for base in value.__mro__
    )
