"""The conventions of all ecosystems together, since any suite may meet any of them."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.runners.protocol import RunnerContext
from mouse.runners.registry import ECOSYSTEMS
from mouse.runners.task_files import is_task_file

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
SCRIPTS = {each.language: each.scripts for each in ECOSYSTEMS if each.scripts}
MANIFESTS = tuple(scripts.manifest for scripts in SCRIPTS.values())
_WORKSPACE_SETTINGS = [name for each in SCRIPTS.values() for name in each.workspace_settings]
CODE_SUFFIXES = tuple(suffix for each in ECOSYSTEMS for suffix in each.code_suffixes)
HASH_SEED_VARIABLES = tuple(each.hash_order.variable for each in ECOSYSTEMS if each.hash_order)

_OUTPUTS = [each.build_outputs for each in ECOSYSTEMS if each.build_outputs]
BUILD_FOLDERS = tuple(outputs.folder for outputs in _OUTPUTS)
_BUILD_FOLDERS_IF_IGNORED = {name for outputs in _OUTPUTS for name in outputs.ignored_folders}
_IN_BUILD_FOLDER = re.compile(rf"(^|/)({'|'.join(map(re.escape, BUILD_FOLDERS))})/")

_TEST_HELPERS = {name for each in ECOSYSTEMS for name in each.test_helpers}
_TEST_FOLDERS = {name for each in ECOSYSTEMS for name in each.test_folders}
_USUAL_TEST_FOLDERS = _TEST_FOLDERS | {"test", "tests", "spec", "specs", "testdata", "fixtures"}
_TEST_ROOTS = "|".join(["tests?/", *(each.test_root for each in ECOSYSTEMS if each.test_root)])
_TEST_ROOT = re.compile(rf"(.*?/)??({_TEST_ROOTS})|(specs?|e2e|testing)/")


def family(language: str) -> str:
    """The name that runners know a language by."""
    return next((each.language for each in ECOSYSTEMS if language in each.dialects), language)


def names_commands(path: str) -> bool:
    """Whether such a file may say how its folder is tested."""
    return path.rpartition("/")[2] in (*MANIFESTS, *_WORKSPACE_SETTINGS) or is_task_file(path)


def is_surely_built(path: str) -> bool:
    return bool(_IN_BUILD_FOLDER.search(path))


def is_built(path: str, is_ignored: Callable[[str], bool]) -> bool:
    return is_surely_built(path) or (_lies_in(path, _BUILD_FOLDERS_IF_IGNORED) and is_ignored(path))


def says_build_is_missing(error: str, packages: Iterable[str] = ()) -> bool:
    """`packages` are known to be unbuilt. Some runners name only the package that they miss."""
    named = "|".join(re.escape(name) for name in packages if name)
    is_named = named and re.search(
        rf"""(find|resolve|load)[^\n]{{0,300}}['"/]({named})['"/]""", error
    )
    return bool(is_named) or any(outputs.missing.search(error) for outputs in _OUTPUTS)


def is_always_for_tests(path: str) -> bool:
    return path.rpartition("/")[2] in _TEST_HELPERS or _lies_in(path, _TEST_FOLDERS)


def is_usually_for_tests(path: str) -> bool:
    return _lies_in(path, _USUAL_TEST_FOLDERS)


def root_of_test(path: str) -> str | None:
    """The folder of tests that holds this test file, whose path is from its suite's folder.

    Ordinary source folders have such names too, so one counts only if it holds a test file.
    """
    found = _TEST_ROOT.match(path)
    return found[0][:-1] if found else None


def may_depend_on_hash_order(code: bytes) -> bool:
    return any(each.hash_order.signs.search(code) for each in ECOSYSTEMS if each.hash_order)


def raw_coverage(context: RunnerContext, folder: Path) -> Measurement | None:
    """In a thread. What a tool measured, if it left its own data in the folder and no report."""
    found = (each.raw_coverage(context, folder) for each in ECOSYSTEMS if each.raw_coverage)
    return next((measurement for measurement in found if measurement is not None), None)


def _lies_in(path: str, folders: set[str]) -> bool:
    return not folders.isdisjoint(path.split("/")[:-1])
