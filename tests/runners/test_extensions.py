"""Native extensions: a stale one is rebuilt by `build_command`, or else reported."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from uv import find_uv_bin

from mouse.model.builds import Build
from mouse.project.digests import digest_of
from mouse.runners.extensions import extension_builds
from mouse.store.builds import BuildRecords
from tests.harness import Project, counts, eventually, failed_ids, need
from tests.runners.environments import NATIVE, bare_python, location, program

_MODULE = "pkg/fast.cpython-311-x86_64-linux-gnu.so"
_C = """
    #include <Python.h>
    static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
    PyMODINIT_FUNC PyInit_fast(void) {
        PyObject *made = PyModule_Create(&module);
        PyModule_AddIntConstant(made, "ANSWER", 42);
        return made;
    }
"""
_SETUP = "from setuptools import *\nsetup(name='pkg', packages=['pkg'], ext_modules=[{}])\n"
_PROJECT = {
    ".gitignore": "*.so\nbuild\n*.egg-info\n",
    "setup.py": _SETUP.format("Extension('pkg.fast', ['src/fast.c'])"),
    "src/fast.c": _C,
    "pkg/__init__.py": "",
    "pkg/plain.py": "def one():\n    return 1\n",
    "tests/test_fast.py": "from pkg import fast\ndef test_answer():\n    assert fast.ANSWER == 42\n",
    "tests/test_plain.py": "from pkg import plain\ndef test_one():\n    assert plain.one() == 1\n",
}
_TEST = "tests/test_fast.py::test_answer"


class Built:
    """A source and an output, in the order in which a test touches them."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "project"
        self.root.mkdir()
        self._records = BuildRecords(self.root, folder)
        self._build = Build(
            key="a", name="a", directory=".", command="", runs_in=".", sources="", outputs=("a.so",)
        )

    def write(self, name: str, text: str) -> None:
        """File times come from a coarse clock."""
        latest = max((path.stat().st_ctime_ns for path in self.root.iterdir()), default=0)
        eventually(lambda: time.time_ns() > latest + 10_000_000)
        (self.root / name).write_text(text)

    def changed(self) -> list[str]:
        sources = {path.name: digest_of(path.read_bytes()) for path in self.root.glob("*.c")}
        return self._records.check(self._build, sources)


@pytest.fixture
def built(tmp_path: Path) -> Built:
    built = Built(tmp_path)
    built.write("a.c", "1")
    built.write("a.so", "one")
    return built


def test_content_decides_once_a_build_has_been_seen(built: Built):
    assert built.changed() == []
    built.write("a.c", "1")
    assert built.changed() == []
    built.write("a.c", "2")
    os.utime(built.root / "a.c", (0, 0))
    assert built.changed() == built.changed() == ["a.c"]
    built.write("a.c", "1")
    assert built.changed() == []
    (built.root / "a.c").rename(built.root / "b.c")
    assert built.changed() == ["a.c", "b.c"]


@pytest.mark.parametrize("was_seen", [False, True])
@pytest.mark.parametrize("output", ["one", "two"])
def test_a_rebuild_clears_it_even_with_the_same_output(built: Built, was_seen, output):
    assert not (was_seen and built.changed())
    built.write("a.c", "2")
    assert built.changed() == built.changed() == ["a.c"]
    built.write("a.so", output)
    os.utime(built.root / "a.so", (1, 1))  # as a copy from a build folder has
    assert built.changed() == []
    built.write("a.c", "1")
    assert built.changed() == ["a.c"]


def test_an_edit_that_is_built_and_undone_unobserved(built: Built):
    assert built.changed() == []
    for name, text in (("a.c", "2"), ("a.so", "two"), ("a.c", "1")):
        built.write(name, text)

    assert built.changed() == ["a.c"]


def test_a_committed_binary_is_taken_to_be_current_at_first(built: Built):
    built.write("a.c", "1")
    project = Project(built.root, {})
    for arguments in (["init"], ["add", "-f", "."], ["commit", "-m", "All"]):
        project.git(*arguments)

    assert built.changed() == []


@pytest.mark.parametrize(
    ("files", "loaded", "command"),
    [
        ({"setup.py": "", "pkg/fast.pyx": ""}, _MODULE, "python setup.py build_ext --inplace"),
        ({"pyproject.toml": "[tool.maturin]", "src/lib.rs": ""}, _MODULE, "maturin develop"),
        ({"pyproject.toml": "a", "uv.lock": "", "a.CPP": ""}, _MODULE, "uv pip install -e ."),
        (
            {"a b/Makefile": "", "a b/setup.py": "", "a b/a.c": ""},
            "a b/liba.so",
            "cd './a b' && make",
        ),
        ({"binding.gyp": "", "a.cc": ""}, "build/Release/a.node", "npx node-gyp rebuild"),
        ({"setup.py": "", "tests/a.c": "", "docs/b.h": ""}, _MODULE, None),
        ({"setup.py": "", "tests/a.c": ""}, "tests/a.so", "python setup.py build_ext --inplace"),
    ],
)
def test_the_likely_command(tmp_path, files, loaded, command):
    Project(tmp_path, {}).write(files | {loaded: ""})

    builds = extension_builds(tmp_path, [loaded], files)

    assert [build.typed for build in builds] == [command] * bool(command)


def test_a_source_that_is_named_after_an_extension_needs_that_one(tmp_path):
    files = dict.fromkeys(["setup.py", "a.pyx", "b.pyx", "shared.h", "a.abi3.so", "b.abi3.so"], "")
    Project(tmp_path, {}).write(files)

    builds = extension_builds(tmp_path, files, files)

    assert {b.outputs: sorted(filter(b.is_made_from, files)) for b in builds} == {
        ("a.abi3.so", "b.abi3.so"): ["a.pyx", "b.pyx", "shared.h"],
        ("a.abi3.so",): ["a.pyx"],
        ("b.abi3.so",): ["b.pyx"],
    }


@pytest.fixture
def native(project: Project) -> Project:
    need(bool(shutil.which("cc")), "a C compiler")
    project.environ["MOUSE_PYTHON"] = program(NATIVE)
    project.write(_PROJECT)
    return project


def _build(project: Project) -> None:
    command = [program(NATIVE), "setup.py", "build_ext", "--inplace", "--force"]
    subprocess.run(command, cwd=project.root, check=True, capture_output=True)


def _is_stale(project: Project) -> bool:
    report = project.wait()
    is_stale = [error["type"] for error in report["errors"]] == ["stale_build"]
    assert is_stale == bool(report["environment_issues"]) and not (
        is_stale and report["status"] == "pass"
    )
    return is_stale


def test_a_stale_extension_is_reported_until_it_is_rebuilt(native: Project):
    _build(native)
    assert counts(native.wait()) == (2, 0, 0)

    native.replace("src/fast.c", "42", "41")
    assert _is_stale(native)
    (issue,) = native.status()["environment_issues"]
    assert "src/fast.c" in issue["issue"] and "setup.py build_ext --inplace" in issue["suggestion"]
    doctor = native.mouse("doctor")
    assert doctor.exit_code and "is stale: src/fast.c" in doctor.out

    _build(native)
    assert eventually(lambda: failed_ids(native.wait())) == {_TEST}
    assert not _is_stale(native)


def test_build_command_runs_for_what_the_tests_do_not_run_directly(native: Project):
    log = native.root.parent / "builds"
    command = f"python setup.py build_ext --inplace --force && echo built >> {log}"
    native.write({"mouse.toml": f'[[suite]]\nbuild_command = "{command}"\n'})
    assert counts(native.wait()) == (2, 0, 0)

    native.replace("pkg/plain.py", "return 1", "return 2 - 1")
    assert (native.wait()["status"], log.read_text().count("built")) == ("pass", 1)

    native.replace("src/fast.c", "42", "41")
    assert (failed_ids(native.wait()), log.read_text().count("built")) == ({_TEST}, 2)

    native.replace("src/fast.c", "41", "oops")
    error = native.wait()["errors"][0]
    assert (error["type"], error["file"]) == ("build_failure", "src/fast.c")


@pytest.mark.thorough
def test_cython_that_was_edited_before_the_first_run(native: Project):
    native.write({"pkg/fast.pyx": "ANSWER = 42\n", ".gitignore": "*.so\n*.c\nbuild\n"})
    native.write({"setup.py": _SETUP.format("Extension('pkg.fast', ['pkg/fast.pyx'])")})
    _build(native)
    native.replace("pkg/fast.pyx", "42", "41")

    answer = native.mouse("run", "--all")

    assert answer.exit_code == 2 and answer.out.count("is stale: pkg/fast.pyx") == 1


@pytest.mark.thorough
def test_an_extension_that_was_installed_from_the_project(native: Project):
    environment, uv = native.root.parent / "environment", find_uv_bin()
    subprocess.run([uv, "venv", "-q", "-p", bare_python(NATIVE), environment], check=True)
    (site,) = environment.glob("lib/*/site-packages")
    (tools,) = location(NATIVE).glob("lib/*/site-packages")
    (site / "tools.pth").write_text(f"{tools}\n")
    native.environ["MOUSE_PYTHON"] = str(environment / "bin/python")
    native.write({"setup.py": _SETUP.format("Extension('fast', ['src/fast.c'])")})
    native.replace("tests/test_fast.py", "from pkg ", "")
    install = [
        uv,
        "pip",
        "install",
        "-q",
        "--offline",
        "--no-build-isolation",
        "-p",
        environment,
        ".",
    ]
    subprocess.run(install, cwd=native.root, check=True)
    assert counts(native.wait()) == (2, 0, 0)

    native.replace("src/fast.c", "42", "41")
    assert _is_stale(native)

    shutil.rmtree(native.root / "build")
    subprocess.run(install, cwd=native.root, check=True)
    assert eventually(lambda: failed_ids(native.wait())) == {_TEST}
