"""A project that misbehaves in every way that plain pytest survives. Every test calls `price`."""

from tests.runners.support import REPORTS_ITS_PATH, SHOP

ZOO = {
    **SHOP,
    "conftest.py": REPORTS_ITS_PATH,
    "test_counting.py": """
        import os
        import unittest
        import pytest
        from shop import price

        @pytest.fixture(autouse=True)
        def priced():
            price(1)

        @pytest.fixture
        def bad_teardown():
            yield
            raise RuntimeError("in teardown")

        @pytest.fixture
        def bad_setup():
            raise RuntimeError("in setup")

        def test_passes_then_errs(bad_teardown): pass
        def test_fails_then_errs(bad_teardown): assert 0
        def test_never_starts(bad_setup): pass
        def test_lacks_a_fixture(nowhere): pass
        def test_skips(): pytest.skip()

        @pytest.mark.xfail
        def test_xfails(): assert 0

        @pytest.mark.xfail
        def test_xpasses(): pass

        @pytest.mark.xfail(strict=True)
        def test_strictly_xpasses(): pass

        @pytest.mark.parametrize("text", ["a::b", "[", "-k x", "é\\n", "same", "same", "@f"])
        def test_odd_ids(text): assert text != "a::b"

        @pytest.mark.parametrize("number", [1, 2], ids=lambda _: os.urandom(4).hex())
        def test_unstable_ids(number): pass

        def test_price(): pass

        class TestOne:
            def test_price(self): pass

        class Subtests(unittest.TestCase):
            def test_subtests(self):
                for number in range(4):
                    with self.subTest(number=number):
                        self.assertLess(number, 2)
    """,
    "test_running.py": """
        import builtins, json, os, subprocess, sys, time
        from unittest import mock
        import pytest
        from shop import price

        print("x" * 1_000_000)

        @pytest.fixture(autouse=True)
        def priced():
            price(1)

        def test_floods():
            os.write(1, b"\\xff" * 1_000_000)
            assert 0, "\\udc80" + "y" * 1_000_000

        def test_exits(): sys.exit(3)
        def test_reads_input(): input()

        def test_recurses():
            def dive(): dive()
            dive()

        def test_is_unprintable():
            class Odd(Exception):
                def __str__(self): raise ValueError
            raise Odd

        def test_patches_the_clock(monkeypatch):
            for name in ("time", "monotonic", "perf_counter"):
                monkeypatch.setattr(time, name, lambda: 0)

        def test_patches_the_plumbing(monkeypatch):
            monkeypatch.setattr(os, "write", None)
            monkeypatch.setattr(json, "dumps", None)
            assert 0

        def test_takes_the_tracer():
            seen = []
            sys.setprofile(None)
            sys.settrace(lambda frame, *_: seen.append(frame.f_code.co_name))
            price(1)
            sys.settrace(None)
            assert seen == ["price"]

        def test_has_not_imported():
            assert not {"colorsys", "mouse", "pydantic"} & set(sys.modules)

        def test_leaves_its_folder(tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            tmp_path.rmdir()
            assert 0

        def test_child_wants_the_terminal():
            subprocess.run(["sh", "-c", "test -t 0 || read line"], timeout=60)
    """,
}
