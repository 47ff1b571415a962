import asyncio
from contextlib import closing

import pytest

from mouse.diagnosis.passages import lines_of_test
from mouse.engine.diagnosis.excerpts import Excerpts
from mouse.engine.workspace.workspace import Workspace
from mouse.model.report import Failure, RelatedChange

LONG = "".join(f"LINE_{number} = {number}\n" for number in range(1, 601))


@pytest.fixture
def sections(project, tmp_path):
    project.write(
        {
            "test_a.py": "def helper():\n    assert 0\n\n\ndef test_a():\n    helper()\n",
            "long.py": LONG,
            "prices.yaml": "tea: 1\npassword: correcthorse\n",
            "credentials.json": '"private 1"',
            "gone.py": "",
        }
    )
    project.git("init", "-q")
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    (project.root / "long.py").write_bytes(
        LONG.replace("0\n", "5\n").replace("\n", "\r\n").encode()
    )
    project.replace("prices.yaml", "tea: 1", "tea: 2")
    project.replace("credentials.json", "1", "2")
    project.write({"local.json": '"private 3"', "new.go": "package shop"})
    (project.root / "gone.py").unlink()
    (tmp_path / "outside").write_text("private 4")
    (project.root / "out.py").symlink_to(tmp_path / "outside")
    (project.root / "in.py").symlink_to("credentials.json")

    with closing(Workspace(project.root, project.environ)) as workspace:
        asyncio.run(workspace.load())

        def sections(file, line=None):
            failure = Failure.model_construct(
                **dict.fromkeys(Failure.model_fields, "")
                | {"test_name": "test_a", "file": "test_a.py", "line": 2}
                | {"related_changes": [RelatedChange(file=file, line=line)]}
            )
            return Excerpts(workspace, workspace.runtimes[0], failure, None).sections()

        yield sections


def test_what_is_shown_of_each_kind_of_file(sections):
    for file in ("credentials.json", "local.json", "out.py", "in.py"):
        assert sections(file)["Related changes"] == f"{file} has changed."
    assert sections("gone.py")["Related changes"] == "gone.py was deleted."
    assert "+package shop" in sections("new.go")["Related changes"]
    assert "-tea: 1\n+tea: 2\n password: ***" in sections("prices.yaml")["Related changes"]
    long = sections("long.py", 300)
    assert "-LINE_300 = 300\n+LINE_300 = 305\n LINE_301" in long["Related changes"]
    assert len(long["Related changes"]) <= 1500
    assert long["Source of the test"] == (
        "test_a.py:1\ndef helper():\n    assert 0\ntest_a.py:5\ndef test_a():\n    helper()"
    )


@pytest.mark.parametrize(
    ("name", "test"),
    [
        ("cart > adds up", "  it('adds up', () => {\n    check('up')\n\n    more()\n  })"),
        ("Cart adds up", '  it "adds up" do\n    check\n  end'),
        ("TestAdds/small", "func TestAdds(t *testing.T) {\n\tcheck()\n}"),
        ("tests::adds", "    fn adds() {\n        check();\n    }"),
        ("adds(int)[1]", "  void adds(int a)\n  {\n    check();\n  }"),
        ("test_adds[a]", "def test_adds(\n    a,\n) -> None:\n    check()"),
    ],
)
def test_a_test_is_found_without_its_neighbours(name, test):
    lines = f"def test_before():\n    pass\n{test}\n\ndef test_after():\n    pass".split("\n")
    first, last = lines_of_test(lines, name, 4)
    assert "\n".join(lines[first - 1 : last]) == test
