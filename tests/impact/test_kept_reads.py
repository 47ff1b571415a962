"""Only the first reader of a cached file is seen, and it can stop reading."""

from tests.harness import Project
from tests.impact.support import Watched, checking, failing


def test_prose_is_still_an_input_once_its_first_reader_is_gone(project: Project) -> None:
    watched = Watched(
        project,
        {
            "page.md": "1",
            "pages.py": "TEXT = open('page.md').read()\n",
            "tests/test_a_first.py": checking("True", "import pages"),
            "tests/test_page.py": checking("pages.TEXT == '1'", "import pages"),
        },
    )
    assert watched.save({"tests/test_a_first.py": checking("True")}).failed == set()
    assert watched.breaks({"page.md": "2"}) == failing("page")
