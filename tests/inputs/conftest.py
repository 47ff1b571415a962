from pathlib import Path

import pytest

from tests.inputs.parsers import PROJECT, saved


@pytest.fixture(scope="module")
def root(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("shop")
    for path, text in PROJECT.items():
        saved(folder / path, text.encode())
    return folder
