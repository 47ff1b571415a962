"""The recorded inputs that a set of edits has changed, and the tests that have them."""

import sys
from collections.abc import Callable, Mapping
from itertools import zip_longest
from pathlib import PurePosixPath

from mouse.impact.prose import is_prose
from mouse.impact.python import bodies
from mouse.impact.python.definitions import WORD
from mouse.impact.python.names import ChangedNames, NameTracer, UntraceableError
from mouse.model.edits import Depth, Edit
from mouse.model.impact import Impact
from mouse.model.recording import START_UP, Recording, file_of, is_a_file, own_name
from mouse.model.sources import is_file, is_listing
from mouse.model.suite_index import SuiteIndex
from mouse.project.paths import folder_of

_LINE_NUMBERS = frozenset({
    "lineno", "f_lineno", "tb_lineno", "co_firstlineno", "co_lines", "getlineno", "format_exc",
    "format_exception", "format_tb", "format_stack", "print_exc", "print_exception", "print_tb",
    "print_stack",
})  # fmt: skip
_HEADER_READERS = frozenset({
    "signature", "getfullargspec", "getdoc", "getmembers", "get_type_hints", "create_autospec",
    "autospec", "__doc__", "__annotations__", "__defaults__", "__kwdefaults__",
})  # fmt: skip
_NAMESPACE_READERS = frozenset({"globals", "eval", "exec", "__globals__"})


class ChangedInputs:
    """Safe in a thread."""

    def __init__(
        self,
        recording: Recording,
        index: SuiteIndex,
        old_sources: Mapping[str, bytes | None],
        read: Callable[[str], bytes | None],
    ) -> None:
        self._recording = recording
        self._index = index
        self._old_sources = old_sources
        self._read = read
        self._modules = [path for path in index.files if path.endswith((".py", ".so"))]

    def impact(self, edits: list[Edit]) -> Impact:
        impact = Impact()
        for edit in edits:
            try:
                impact.add(self._of(edit))
            except (UntraceableError, RecursionError) as error:
                is_deep = isinstance(error, RecursionError)
                impact.by_imports[edit] = (
                    f"{edit.path} is nested too deeply" if is_deep else str(error)
                )
                if edit.path.endswith(".py"):
                    source = (self._read(edit.path) or b"").decode(errors="replace")
                    impact.add_words(WORD.findall(source))
        modules = (e.path for e in edits if e.kind == "modified" and not self._is_for_tests(e.path))
        old = {p: self._old_sources[p] for p in modules if p in self._recording.modules}
        if all(old.get(edit.path) is not None for edit in edits):
            impact.old_sources = {path: source or b"" for path, source in old.items()}
        return impact

    def _is_for_tests(self, path: str) -> bool:
        return bool(self._index.is_test_file(path) or self._index.layout.setup_scope(path))

    def _of(self, edit: Edit) -> Impact:
        path, recording = edit.path, self._recording
        if self._index.layout.is_config(path):
            raise UntraceableError(f"{path} configures the runner")
        reasons = _file_inputs(edit)
        impact = Impact()
        if path in recording.modules:
            reasons = self._module_inputs(edit, impact) | reasons
        elif self._is_for_tests(path):
            raise UntraceableError(f"{path} is a test or set-up file that is not yet recorded")
        elif path.endswith(".py"):
            reasons |= self._unloaded_module_inputs(edit)
        elif not (recording.using(reasons) or is_prose(path) or is_listing(path)):
            raise UntraceableError(f"no test was seen to use {path}, but native code may")
        elif is_file(path) and not is_prose(path):  # which native code may open as well
            stem = PurePosixPath(path).stem
            named = dict.fromkeys(recording.mentioning([stem]), f"it may use {path}")
            found = recording.using(named)
            impact.segments = {name: named[used] for name, used in found.items() if "::" in name}
        impact.inputs = set(reasons)
        for name, used in recording.using(reasons).items():
            impact.segments[name] = reasons[used]
        if START_UP in impact.segments:
            raise UntraceableError(f"at import or start-up, {impact.segments[START_UP]}")
        impact.segments |= {
            n: f"at import, {r}" for n, r in impact.segments.items() if is_a_file(n)
        }
        return impact

    def _module_inputs(self, edit: Edit, impact: Impact) -> dict[str, str]:
        path, recording = edit.path, self._recording
        old, new = self._old_sources.get(path), self._read(path)
        if edit.kind != "modified" or old is None or new is None:
            raise UntraceableError(f"{path} was {edit.kind}, and cannot be compared")
        functions = bodies.edited_functions(edit, old, new)
        reasons = {}
        if _moves_lines(old, new):
            impact.segments = self._reading_line_numbers(path)
        for name, pairs in functions.items():
            if name.endswith(".__del__"):
                raise UntraceableError(f"{name} runs in whichever test collects the garbage")
            if not self._index.is_test_file(path):
                bodies.check_library_calls(name, pairs, recording.modules[path].libraries)
            reasons[f"{path}::{name}"] = f"it calls {name} in {path}"
            impact.words |= bodies.words_in(pairs)
            impact.changed_words |= bodies.changed_words(pairs)
        impact.to_load.add(path)
        if edit.depth is Depth.CODE or any(map(bodies.changes_kind, functions.values())):
            if self._is_for_tests(path):
                raise UntraceableError(f"{path} changed outside the bodies of its functions")
            tracer = NameTracer(
                recording.modules, self._read, self._index.is_named_as_test, self._modules
            )
            tracer.add_edit(path, old, new)
            reasons = self._named_inputs(path, tracer.changed, impact) | reasons
        return reasons

    def _named_inputs(self, path: str, changed: ChangedNames, impact: Impact) -> dict[str, str]:
        recording, classes = self._recording, tuple(changed.classes)
        names = changed.names | (set(_HEADER_READERS) if changed.has_method_headers else set())
        reasons = {f"name:{name}": f"it looks up {name}, which {path} changes" for name in names}
        for function, mentioned in recording.mentions.items():
            module = file_of(function)
            if not names.isdisjoint(mentioned):
                reasons[function] = f"it uses {min(names & mentioned)}, which {path} changes"
                impact.add_words(mentioned)
            elif function in changed.functions or function.startswith(classes):
                reasons[function] = f"it calls {function}, whose definition {path} changes"
            elif module in changed.modules and not _NAMESPACE_READERS.isdisjoint(mentioned):
                reasons[function] = f"it reads the variables of {module}"
        # What a statement's own lambdas and comprehensions use has been followed by name.
        at_import = recording.in_order[START_UP].inputs
        own = {function for function in at_import if own_name(function).startswith("<")}
        for name, used in recording.using(own & reasons.keys()).items():
            if "::" in name:
                impact.segments[name] = reasons[used]
        reasons = {used: reason for used, reason in reasons.items() if used not in own}
        importers = (each for each, module in recording.modules.items() if "*" in module.names)
        for module in {*changed.modules, *importers}:
            reasons[f"reflect:{module}"] = f"it lists the names of {module}"
        impact.to_load |= changed.modules
        impact.segments |= dict.fromkeys(changed.test_files, f"it uses what {path} changes")
        return reasons

    def _unloaded_module_inputs(self, edit: Edit) -> dict[str, str]:
        """No test imported it, though one may have tried."""
        path, index = PurePosixPath(edit.path), self._index
        is_in_a_package = f"{path.parent}/__init__.py" in self._recording.modules
        may_shadow = path.stem in ("__init__", *sys.stdlib_module_names) or not is_in_a_package
        collects_modules = not all(map(index.is_named_as_test, index.test_files))
        if edit.kind != "modified" and (may_shadow or collects_modules):
            raise UntraceableError(f"{path} was {edit.kind}, which can change what an import finds")
        return {f"load:{path}": f"it tries to import {path}"}

    def _reading_line_numbers(self, path: str) -> dict[str, str]:
        recording = self._recording
        files = {path, *self._index.test_files}
        readers = recording.mentioning(_LINE_NUMBERS)
        curious = recording.using(each for each in readers if file_of(each) in files)
        inside = {function for function in recording.mentions if function.startswith(f"{path}::")}
        names = set(map(own_name, inside)) if curious else set()
        callers = recording.using(inside | recording.mentioning(names)) if curious else {}
        reason = f"it may read line numbers of {path}"
        return {name: reason for name in curious.keys() & callers if "::" in name}


def _moves_lines(old: bytes, new: bytes) -> bool:
    pairs = zip_longest(old.splitlines(), new.splitlines())
    return sum(before != after for before, after in pairs) > 1


def _file_inputs(edit: Edit) -> dict[str, str]:
    path = edit.path.removesuffix("/")
    inputs = {f"read:{path}": f"it reads {path}", f"list:{path}": f"it lists {path}"}
    if edit.kind != "modified" or is_listing(path):
        while path != ".":
            path = folder_of(path)
            inputs |= {f"{kind}:{path}": f"it lists {path}" for kind in ("list", "read")}
    return inputs
