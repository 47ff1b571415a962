import pytest

from mouse.model.errors import MouseError
from mouse.project.paths import project_path


@pytest.fixture
def root(tmp_path):
    (tmp_path / "shop/src").mkdir(parents=True)
    (tmp_path / "shop/shared").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "alias").symlink_to("shop")
    return tmp_path / "shop"


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        (".", "."),
        ("./src//é b.py", "src/é b.py"),
        ("../shop/src/", "src"),
        ("{}/shop/gone.py", "gone.py"),
        ("{}/alias", "."),
        ("{}/alias/shared/a.py", "shared/a.py"),
        ("shared/a.py", "shared/a.py"),
    ],
)
def test_inside(root, named, expected):
    assert project_path(root, named.format(root.parent)) == expected


def test_from_a_base_and_with_a_linked_root(root):
    assert project_path(root, "../a.py", base=root / "src") == "a.py"
    assert project_path(root.parent / "alias", str(root / "a.py")) == "a.py"


@pytest.mark.parametrize("named", ["", " ", "a\0b", "\ud800", "..", "../shop2/a.py", "/"])
def test_refused(root, named):
    with pytest.raises(MouseError):
        project_path(root, named)
