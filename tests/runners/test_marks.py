import argparse
import asyncio.base_events
import dis
import sys
from pathlib import Path

import pytest

from mouse.probes._mouse_probe.codes import family
from mouse.probes._mouse_probe.marks import MarkingTracer

pytestmark = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="marks are 3.11 bytecode")


@pytest.mark.parametrize("module", [argparse, asyncio.base_events])
def test_marked_code_keeps_its_lines_and_exception_handlers(module):
    plain = compile(Path(module.__file__).read_text(), module.__file__, "exec")
    for old, new in zip(family(plain), family(MarkingTracer().prepare(plain)), strict=True):
        shift = len(new.co_code) - len(old.co_code)
        handlers = [
            (e.start + shift, e.end + shift, e.target + shift, e.depth)
            for e in dis.Bytecode(old).exception_entries
        ]
        assert [tuple(entry[:4]) for entry in dis.Bytecode(new).exception_entries] == handlers
        assert list(new.co_positions())[shift // 2 :] == list(old.co_positions())


def test_only_what_is_called_is_reported_even_past_255_constants():
    many = "; ".join(f"x = {number}.5" for number in range(300))
    tracer, namespace = MarkingTracer(), {}
    source = f"def used():\n    {many}\n    yield x\ndef unused():\n    pass\n"
    exec(tracer.prepare(compile(source, "module.py", "exec")), namespace)
    tracer.start()
    assert list(namespace["used"]()) == [299.5]
    assert [code.co_name for code in tracer.stop()] == ["used"]
