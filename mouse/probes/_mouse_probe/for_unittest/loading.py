"""unittest's own loader, which loads only the job's files and notes where each test came from."""

from __future__ import annotations

import os
import re
import sys
import unittest
from types import FunctionType, ModuleType
from typing import Any, Callable

from ..observer import SESSION
from .planning import tests_in
from .session import Session

USUAL_PATTERN = "test*.py"
_SURELY_A_TEST = re.compile(r"(test_\w*|\w*_test|tests?)\.py")
_NOT_SOURCES = re.compile(r"\..*|.*\.egg|__pycache__|build|dist|node_modules|venv")
# By custom these two gather or run a module's tests.
_TEST_FUNCTION = re.compile(r"test_(?!(suite|main)$)")
_loader: Any = unittest.loader


class NeedsPytestError(Exception):
    pass


class Loader(_loader.TestLoader):  # type: ignore[misc]
    def __init__(self, session: Session, *, finds_all: bool, loads_all: bool = False) -> None:
        """`finds_all` is for a suite with no command to say what its tests are."""
        _loader.TestLoader.__init__(self)
        self._session = session
        self._finds_all = finds_all
        self._loads_all = loads_all  # also the files that the job leaves out
        self._is_in_a_file = False  # what a test file loads is all its own
        self._import_error: BaseException | None = None

    @classmethod
    def like(cls, own: Any, session: Session, *, loads_all: bool) -> Any:
        """In place of a runner's own loader, whose methods and settings it keeps."""
        if isinstance(own, cls):
            return own
        kind = type(cls.__name__, (cls, type(own)), {})
        loader = kind(session, finds_all=False, loads_all=loads_all)
        vars(loader).update(vars(own))
        return loader

    def discover_all(self) -> unittest.TestSuite:
        """Discovery alone would pass over every folder that is not a package."""
        tops = {os.getcwd(): None}
        for folder, folders, names in os.walk(os.getcwd()):
            if "pyvenv.cfg" in names or "conda-meta" in folders:
                folders.clear()
            folders[:] = sorted(name for name in folders if not _NOT_SOURCES.fullmatch(name))
            if any(map(_SURELY_A_TEST.fullmatch, names)):
                while folder not in tops and os.path.isfile(f"{folder}/__init__.py"):
                    folder = os.path.dirname(folder)
                tops[folder] = None
        return unittest.TestSuite([self.discover(top, USUAL_PATTERN, top) for top in tops])

    def loadTestsFromName(self, name: str, module: Any = None) -> Any:  # noqa: N802
        load = super().loadTestsFromName
        found = None if module or self._is_in_a_file else _source_of(name)
        if not found:
            return load(name, module)

        def import_and_load() -> Any:
            self._get_module_from_name(found[1])
            return load(name)

        return self._load(found[0], found[1], import_and_load)

    def loadTestsFromModule(self, module: Any, *args: Any, **options: Any) -> Any:  # noqa: N802
        if self._finds_all and not hasattr(module, "load_tests"):
            _refuse_pytests_tests(module)
        return super().loadTestsFromModule(module, *args, **options)

    def _match_path(self, name: str, path: str, pattern: str) -> bool:
        is_also_a_test = self._finds_all and pattern == USUAL_PATTERN and name.endswith("_test.py")
        return is_also_a_test or bool(super()._match_path(name, path, pattern))

    def _get_module_from_name(self, name: str) -> Any:
        try:
            return super()._get_module_from_name(name)
        except BaseException as error:
            self._import_error = error  # the loader keeps only its text
            raise

    def _find_test_path(self, path: str, pattern: str, *args: Any, **options: Any) -> Any:
        find, name = super()._find_test_path, os.path.basename(path)
        source = f"{path}/__init__.py" if os.path.isdir(path) else path
        is_module = _loader.VALID_MODULE_NAME.match(name) and self._match_path(name, path, pattern)
        if self._is_in_a_file or not (os.path.isfile(source) and (source != path or is_module)):
            return find(path, pattern, *args, **options)
        goes_deeper = False

        def load() -> Any:
            nonlocal goes_deeper
            tests, goes_deeper = find(path, pattern, *args, **options)
            return tests

        return self._load(source, self._get_name_from_path(path), load), goes_deeper

    def _load(self, path: str, module: str, load: Callable[[], Any]) -> Any:
        """A package is loaded for any job, because it decides which of its modules are."""
        recorder, plan = self._session.recorder, self._session.plan
        file, is_package = recorder.file_of(path), path.endswith("/__init__.py")
        is_wanted = is_package or recorder.choice.wants_file(file)
        is_loaded = (is_wanted or self._loads_all) and not recorder.choice.skips_file(file)
        if not is_loaded or recorder.stopping.is_wanted:
            return self.suiteClass()
        self._is_in_a_file, self._import_error = not is_package, None
        noting = self._session.notes.loading(file, is_a_segment=is_wanted and not is_package)
        with recorder.loading(file, owner=SESSION if is_package else file), noting:
            try:
                with recorder.stopping.abortable():
                    tests = load()
            except unittest.SkipTest as reason:
                tests = _loader._make_skipped_test(module, reason, self.suiteClass)
            except (Exception, SystemExit) as error:
                self._import_error = error
            error_met, self._import_error, self._is_in_a_file = self._import_error, None, False
            if isinstance(error_met, KeyboardInterrupt):
                recorder.stopping.note_interrupt()
                raise error_met
        if error_met and not isinstance(error_met, unittest.SkipTest):
            tests = self.suiteClass([_loader._FailedTest(module, error_met)])
        own = [test for test in tests_in(tests) if id(test) not in plan.origins]
        plan.origins.update({id(test): (file, sys.modules.get(module), test) for test in own})
        if not is_wanted:
            plan.only_loaded.add(file)
            recorder.observer.usage.pop(file, None)
        elif own or not is_package:
            recorder.collected.add(file)
        return tests


def _source_of(name: str) -> tuple[str, str] | None:
    """The file and the module that a dotted name leads into."""
    while name:
        for folder in sys.path:
            stem = os.path.join(os.path.abspath(folder), *name.split("."))
            for path in (f"{stem}/__init__.py", f"{stem}.py"):
                if os.path.isfile(path):
                    return path, name
        name = name.rpartition(".")[0]
    return None


def _refuse_pytests_tests(module: ModuleType) -> None:
    if not _SURELY_A_TEST.fullmatch(os.path.basename(getattr(module, "__file__", None) or "")):
        return
    for name, value in vars(module).items():
        if _is_pytests(name, value) and value.__module__ == module.__name__:
            raise NeedsPytestError(
                f"unittest does not run {name}, which is outside any TestCase: move it into one, or"
                f" install pytest for {sys.executable}"
            )


def _is_pytests(name: str, value: Any) -> bool:
    if type(value) is FunctionType:
        return bool(_TEST_FUNCTION.match(name))
    is_plain = type(value) is type and not issubclass(value, unittest.TestCase)
    if not (is_plain and name.startswith("Test")) or value.__subclasses__():
        return False
    return any(attribute.startswith("test") for attribute in vars(value))
