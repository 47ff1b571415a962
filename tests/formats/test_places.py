from pathlib import Path

import pytest

from mouse.runners.formats.places import Places

FILE = "src/mon café/[id].ts"


@pytest.mark.parametrize(
    "line",
    [
        "{relative}(12,5): error TS2322: no",
        "    at total ({absolute}:12:5)",
        "    at file://{root}/src/mon%20caf%C3%A9/[id].ts:12:5",
        "[ERROR] {absolute}:[12,5] cannot find symbol",
        '  File "{absolute}", line 12, in total',
        " --> ./{relative}:12:5",
    ],
)
def test_a_place_is_found_in_each_tools_wording(tmp_path: Path, line: str) -> None:
    (tmp_path / FILE).parent.mkdir(parents=True)
    (tmp_path / FILE).touch()
    text = line.format(relative=FILE, absolute=tmp_path / FILE, root=tmp_path)

    found = Places(tmp_path, tmp_path).in_text(f"at {__file__}:3\nat gone.ts:4\n{text}")

    assert found == [(FILE, 12)]
