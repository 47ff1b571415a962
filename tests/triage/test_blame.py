from mouse.daemon.client import Client
from mouse.impact.lines import changed_lines
from tests.harness import Project

SHOP = {
    "shop.py": """
        TAX = 2
        def price():
            return 10
        def total():
            return price() + TAX
        def unused():
            return 0
    """,
    "other.py": "def thing():\n    return 1\n",
    "test_shop.py": "import shop\ndef test_total(): assert shop.total() == 12\n",
    "test_other.py": "import other\ndef test_thing(): assert other.thing()\n",
}


def blamed(report: dict) -> list[tuple[str, int]]:
    (failure,) = report["failures"]
    return [(change["file"], change["line"]) for change in failure["related_changes"]]


def test_blame_gives_the_lines_reached_since_the_last_pass_likeliest_first(project: Project):
    project.write(SHOP)
    project.warm_up()
    seq = project.last_seq()
    project.replace("shop.py", "return 10", "return 10 // 0")
    assert blamed(project.result("likely", after=seq)["report"]) == [("shop.py", 3)]
    assert project.wait()["failures"][0]["is_new"] is True
    seq = project.last_seq()
    Client(project.root).ask("run_failing")
    assert project.result("settled", after=seq)["report"]["failures"][0]["is_new"] is True
    assert "raised at: shop.py:3" in project.mouse("failure").out

    project.replace("other.py", "1", "2")
    project.replace("shop.py", "return 0", "return 1")
    project.replace("shop.py", "TAX = 2", "# A remark.\nTAX = 3")
    report = project.wait()

    assert blamed(report) == [("shop.py", 4), ("shop.py", 2)]
    assert report["failures"][0]["is_new"] is False
    assert "failing before" in report["mouse_commentary"]

    project.replace("shop.py", "10 // 0", "11")
    assert project.wait()["failures"][0]["is_new"] is True, "it fails in another way"


def test_an_ignored_file_is_blamed_last(project: Project):
    test = "import shop\ndef test_total(): assert open('db.bin').read() and shop.total() == 12\n"
    project.write(SHOP | {"test_shop.py": test, ".gitignore": "db.bin", "db.bin": "1"})
    assert project.run("--all")["status"] == "pass"
    project.replace("shop.py", "TAX = 2", "TAX = 3")
    project.write({"db.bin": "2"})

    assert [file for file, _ in blamed(project.run("--all"))] == ["shop.py", "db.bin"]


def test_with_no_history_blame_comes_from_git(project: Project):
    project.write(SHOP)
    project.git("init")
    project.git("add", "-A")
    project.git("commit", "-m", "green")
    project.replace("shop.py", "return 10", "return 11")
    project.replace("other.py", "1", "2")

    report = project.run()

    assert blamed(report) == [("shop.py", 3)]
    assert report["failures"][0]["is_new"] is None


def test_a_module_that_git_once_had_is_the_projects_own(project: Project):
    project.write(SHOP)
    project.git("init")
    project.git("add", "-A")
    project.git("commit", "-m", "green")
    project.git("rm", "shop.py")
    project.git("commit", "-m", "red")
    assert [f["classification"] for f in project.run("--all")["failures"]] == ["real_failure"]


def test_line_endings_and_removed_lines():
    old = b"def f():\n    a = 1\n    b = 2\n    return a\n"
    new = b"def f():\r\n    a = 1\r\n    return a\r\n"
    assert [(line.number, line.function) for line in changed_lines("f.py", old, new)] == [(3, "f")]
