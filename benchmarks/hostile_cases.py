"""A pytest project whose tests misbehave when they are armed, between two that never do."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Case(NamedTuple):
    name: str
    body: str
    words: str | None  # in its failure's message; None if it passes
    is_uncaptured: bool = False  # pytest gets -s
    at_import: bool = False

    @property
    def file(self) -> str:
        return f"test_{self.name}.py"

    @property
    def test_id(self) -> str:
        return self.file if self.at_import else f"{self.file}::test_it"

    @property
    def hangs(self) -> bool:
        return self.words == _HUNG


_HUNG, _DIED, _FLOODED = "hung", "ended its process", "flooded"
_FAIL = f"\nassert False, {_FLOODED!r}"
_LINES = "for _ in range(SIZE // 8000): print('x' * 7999)"
_ONE_LINE = "for _ in range(SIZE >> 20): sys.stdout.write('x' * MIB)"
_RAW = "for n in range(SIZE >> 20): os.write(1 + n % 2, b'\\xff' * MIB)"
_SLEEPER = "subprocess.Popen(['sleep', '600'])"
_SEGFAULT = "ctypes.string_at(0)"
_DEAF = "for number in (signal.SIGINT, signal.SIGTERM): signal.signal(number, signal.SIG_IGN)"
_BREAK_LINK = "os.dup2(os.open(os.environ['BYSTANDER'], os.O_WRONLY | os.O_APPEND), link())"
_STRAY = "['sh', '-c', 'for n in $(seq 600); do echo stray || exit; sleep 0.1; done']"

CASES = (
    Case("exits", "os._exit(3)", _DIED),
    Case("exits_with_0", "os._exit(0)", _DIED),
    Case("segfaults", _SEGFAULT, _DIED),
    Case("kills_its_group", "os.killpg(0, signal.SIGKILL)", _DIED),
    Case("exits_at_import", "os._exit(0)", _DIED, at_import=True),
    Case("segfaults_at_import", _SEGFAULT, _DIED, at_import=True),
    Case("leaves_a_child", _SLEEPER, None),
    Case("leaves_a_fork", "if not os.fork(): time.sleep(600)\nos._exit(0)", _DIED),
    Case("has_a_twin", "if os.fork(): assert False, 'the parent'\ntime.sleep(0.1)", "the parent"),
    Case("reads_input", "input()", "reading from stdin"),
    Case("changes_directory", "os.chdir('/')\nassert False, 'elsewhere'", "elsewhere"),
    Case("closes_descriptors", "os.closerange(0, 4096)", _DIED),
    Case("reuses_the_link", _BREAK_LINK, _DIED),
    Case("floods_the_link", _RAW.replace("1 + n % 2", "link()") + _FAIL, _FLOODED),
    Case("writes_in_the_tree", "open(f'{ROOT}/made_{time.time_ns()}.txt', 'w').close()", None),
    Case("fills_tmp_path", "(tmp_path / 'big').write_bytes(bytes(SIZE // 10))\nos._exit(1)", _DIED),
    Case("prints", _LINES + _FAIL, _FLOODED),
    Case("prints_one_line", _ONE_LINE + _FAIL, _FLOODED),
    Case("prints_and_exits", _ONE_LINE + "\nos._exit(1)", _DIED),
    Case("prints_at_import", _ONE_LINE, None, at_import=True),
    Case("says_it_in_a_message", f"raise AssertionError({_FLOODED!r} + 'x' * SIZE)", _FLOODED),
    Case("prints_with_s", _LINES + _FAIL, _FLOODED, is_uncaptured=True),
    Case("prints_one_line_with_s", _ONE_LINE + _FAIL, _FLOODED, is_uncaptured=True),
    Case("writes_to_1_and_2", _RAW + _FAIL, _FLOODED, is_uncaptured=True),
    Case("reads_input_with_s", "input()", "EOFError", is_uncaptured=True),
    Case(
        "leaves_a_session",
        f"subprocess.Popen({_STRAY}, start_new_session=True)",
        None,
        is_uncaptured=True,
    ),
    Case("hangs_deaf_to_signals", f"{_DEAF}\ntime.sleep(600)", _HUNG),
    Case(
        "hangs_writing_in_the_tree",
        "while True: open(f'{ROOT}/made_{time.time_ns()}.txt', 'w').close(); time.sleep(0.5)",
        _HUNG,
    ),
)
ORDINARY_TESTS = 2

_SWITCH = """
AT_ONCE = {at_once!r}

def is_armed(name):
    return name in AT_ONCE or name in {in_a_body!r}
"""
_HEAD = """
import ctypes, os, signal, stat, subprocess, sys, time
import switch

ROOT, MIB, SIZE = os.path.dirname(__file__), 1 << 20, {size}

def link():
    \"\"\"The one socket that this process has is the probe's.\"\"\"
    return next(n for n in range(3, 4096) if os.path.exists(f"/dev/fd/{{n}}")
                and stat.S_ISSOCK(os.fstat(n).st_mode))
"""
_ORDINARY = "import switch\n\ndef test_it():\n    assert not switch.is_armed('')\n"


def project_of(cases: Iterable[Case], *, flood_bytes: int) -> dict[str, str]:
    """Its tests need BYSTANDER, a variable that names a file in which nothing may be written."""
    files = {"test_aaa.py": _ORDINARY, "test_zzz.py": _ORDINARY, **arming([])}
    for case in cases:
        test = f"def test_it(tmp_path):\n    if not switch.is_armed({case.name!r}): return\n"
        at_import = f"if {case.name!r} in switch.AT_ONCE:\n"
        body = textwrap.indent(case.body, "    ") + "\n"
        parts = (at_import, body, test) if case.at_import else (test, body)
        files[case.file] = _HEAD.format(size=flood_bytes) + "".join(parts)
    return files


def arming(cases: Sequence[Case], *, early: bool = False) -> dict[str, str]:
    """The edit of a function's body, for the late checkpoint, or of a constant, for the early."""
    names = [case.name for case in cases]
    early = early or any(case.at_import for case in cases)
    text = _SWITCH.format(at_once=names if early else [], in_a_body=[] if early else names)
    return {"switch.py": text}
