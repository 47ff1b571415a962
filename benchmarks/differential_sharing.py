"""Verdicts from shared results beside pytest's, where files, packages and variables differ."""

import random
import sys
from collections import Counter

from benchmarks.checkouts import Checkouts, own_command, report_of
from benchmarks.commands import progress
from benchmarks.edits import Overlay
from benchmarks.mutations import body_edits
from benchmarks.options import benchmark_main, common_options
from benchmarks.projects import PROJECTS
from benchmarks.stats import table
from benchmarks.workspace import Workspace

# Added to the project, so that each difference has a test that it can break.
_SENSITIVE = """
import ctypes, functools, importlib.util, os, pathlib, subprocess, time

ROOT = pathlib.Path(__file__).parents[1]

@functools.cache
def mode():
    return os.environ.get("SHOP_MODE")

def test_fills_a_cache():
    mode()

def test_reads_the_cache():
    assert mode() is None

def test_looks_through_the_variables():
    assert not [name for name in os.environ if name.startswith("SHOP_FLAG")]

def test_asks_the_c_library():
    assert not ctypes.CDLL(None).getenv(b"SHOP_NATIVE")

def test_starts_a_shell():
    assert subprocess.run('test -z "$SHOP_CHILD"', shell=True).returncode == 0

def test_the_time_zone():
    assert time.localtime(0).tm_gmtoff != 9 * 3600

def test_a_package_is_absent():
    assert not importlib.util.find_spec("six")

def test_files_are_absent():
    assert not ((ROOT / "ignored.local").exists() or (ROOT.parent / "above.cfg").exists())
"""
_VARIABLES = ("UNRELATED", "SHOP_MODE", "SHOP_FLAG_1", "SHOP_NATIVE", "SHOP_CHILD", "TZ")
_OTHERS = ("nothing", "nothing", "a package", "ignored.local", "../above.cfg")


def main() -> None:
    parser = common_options("differential_sharing", __doc__, projects=["marshmallow"])
    parser.add_argument("--checkouts", type=int, default=40, metavar="N", help="default: 40")
    options = parser.parse_args()
    workspace, tally = Workspace(options.work), Counter[str]()
    for project in map(PROJECTS.__getitem__, options.projects):
        with workspace.reserve(project, "sharing"):
            copy = workspace.copy(project, "differential-sharing")
            copy.git(
                "reset", "-q", "--hard", copy.git("rev-list", "--max-parents=0", "HEAD").strip()
            )
            (copy.root / "tests/test_sensitive.py").write_text(_SENSITIVE)
            with (copy.root / ".gitignore").open("a") as ignored:
                ignored.write("*.local\n")
            copy.git("add", "-A")
            copy.git("commit", "-qm", "Add tests of the surroundings")
            checkouts = Checkouts(workspace, copy, "differential-sharing")
            checkouts.record()
            tally += _compare(checkouts, options.checkouts, options.seed)
    names = ("checkouts", "pytest fails", "with reused results", "false passes", "false failures")
    print(table([(name, str(tally[name])) for name in names]))
    sys.exit(bool(tally["false passes"]))


def _compare(checkouts: Checkouts, count: int, seed: int) -> Counter[str]:
    main, generator, tally = checkouts.main, random.Random(seed), Counter[str]()
    edits = body_edits(main.root, main.project.source_files(main.root), seed)
    for number in range(count):
        difference = (_VARIABLES + _OTHERS)[number % len(_VARIABLES + _OTHERS)]
        make = generator.choice((checkouts.worktree, checkouts.clone))
        mouse = make("other", ("six",) if difference == "a package" else ())
        if difference in _VARIABLES:
            mouse.environment[difference] = "JST-9"
        elif "." in difference:
            (mouse.copy.root / difference).touch()
        # Half have no edit, since its failure would hide one that the difference causes.
        if edit := generator.choice((None, next(edits))):
            Overlay(mouse.copy.root).move_to(edit.contents)
        report = report_of(mouse, "wait")
        mouse.mouse("stop", "--force")
        exit_code = own_command(mouse.copy, mouse.environment, "-x")
        fails, passes = bool(exit_code), report["status"] == "pass"
        progress(
            f"{report['status']}; pytest {exit_code}; {difference}; {edit and edit.description}"
        )
        tally["checkouts"] += 1
        tally["pytest fails"] += fails
        tally["with reused results"] += bool(report["summary"]["reused"])
        tally["false passes"] += passes and fails
        tally["false failures"] += not (passes or fails)
    return tally


if __name__ == "__main__":
    benchmark_main(main)
