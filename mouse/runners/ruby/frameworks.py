"""Tells minitest's files from those of RSpec and test-unit."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from mouse.runners.reading import text_of

TEST_FILE = re.compile(r"(^|/)((test|spec)_(?!helpers?\.rb)[^/]*|[^/]*_(test|spec))\.rb$")
_MINITEST = re.compile(r"""^[^#\n]*(require\W+(m(ini|axi)test|rails/test_help)|Minitest::)""", re.M)
_ANOTHER = re.compile(r"""^[^#\n]*(\bRSpec\.|Test::Unit::TestCase)""", re.M)
_HELPERS = ("test_helper.rb", "helper.rb", "spec_helper.rb", "minitest_helper.rb")
_FILES_READ = 5


def uses_minitest(root: Path, home: str, tests: list[str]) -> bool:
    """By a few of these tests and their helpers: RSpec and test-unit name their files alike."""
    tops = {os.path.relpath(root / path, root / home).partition("/")[0] for path in tests}
    helpers = (root / home / top / name for top in sorted(tops) for name in _HELPERS)
    texts = [*map(text_of, [*helpers, *(root / path for path in sorted(tests)[:_FILES_READ])])]
    return any(map(_MINITEST.search, texts)) and not any(map(_ANOTHER.search, texts))


def has_minitest_specs(folder: Path) -> bool:
    specs = list(islice(_tests_in(folder / "spec"), _FILES_READ))
    return bool(specs) and uses_minitest(folder, ".", specs)


def _tests_in(top: Path) -> Iterator[str]:
    """Lazily, since the first few tell which tool they are for."""
    for folder, folders, names in os.walk(top):
        folders.sort()
        yield from (f"{folder}/{name}" for name in sorted(names) if TEST_FILE.search(name))
