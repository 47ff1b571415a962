import pytest

from mouse.model.errors import MouseError
from mouse.project.variables import variables_for_tests
from tests.project.support import write


def test_without_a_file_the_environment_stands(tmp_path):
    assert variables_for_tests(tmp_path, {"A": "1"}) == {"A": "1"}


def test_the_file_wins_and_expands_from_the_given_environment(tmp_path):
    write(tmp_path, {".env.test": '\ufeffA=2\r\n\r\n# c\r\nexport B="${A} é ${C}"\r\nBARE\r\n'})
    assert variables_for_tests(tmp_path, {"A": "1", "C": "3"}) == {"A": "2", "B": "2 é 3", "C": "3"}


def test_a_bad_line_is_numbered_and_not_shown(tmp_path):
    write(tmp_path, {".env.test": 'A=1\n\nTOKEN="hidden\n'})
    with pytest.raises(MouseError, match="line 3") as caught:
        variables_for_tests(tmp_path, {})
    assert "hidden" not in str(caught.value)
