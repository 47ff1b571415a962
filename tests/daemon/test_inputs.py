"""Changes that are not to a file's content, and files that runs change and restore."""

import pytest

from mouse.engine.execution.generated import GeneratedSources
from tests.daemon.support import TOTAL, break_total, settled_results
from tests.harness import eventually, failed_ids

FAILING = "def test_new():\n    assert False\n"


@pytest.fixture
def shop(shop):
    shop.write({"mouse.toml": "retries = 0\n", ".gitignore": "lib/\ncases/\n"})
    return shop


def commit_all(project):
    project.git("init")
    project.git("add", "-A")
    project.git("commit", "-m", "Start")


def test_the_watcher_sees_modes_listings_folders_and_the_index(shop):
    source = "import glob\ndef test_cases():\n    assert len(glob.glob('cases/*')) == 1\n"
    shop.write({"tests/test_cases.py": source, "cases/a": "", "tests/lib/x.txt": ""})
    commit_all(shop)
    shop.wait()
    shop.mouse("pause")
    changes = {
        "names.py": lambda: (shop.root / "names.py").chmod(0o755),
        "cases/*": (shop.root / "cases/b").touch,
        "empty/": (shop.root / "empty").mkdir,
        "tests/lib/x.txt": lambda: shop.git("add", "-f", "tests/lib"),
    }
    for path, change in changes.items():
        seq = shop.last_seq()
        change()
        [event] = eventually(lambda seq=seq: shop.events("FILE_CHANGED", after=seq))
        assert event.data["files"] == [path]


def test_run_and_status_with_no_daemon_see_what_git_does_not(shop):
    source = "import os\ndef test_plain():\n    assert not os.path.exists('lib/override')\n"
    shop.write({"tests/test_plain.py": source})
    commit_all(shop)
    assert shop.run("--all")["status"] == "pass"
    assert (shop.run()["suites"], shop.mouse("status").exit_code) == ([], 0)
    shop.write({"lib/override": ""})
    assert shop.mouse("status").exit_code == 3
    for _ in range(2):
        assert failed_ids(shop.run()) == {"tests/test_plain.py::test_plain"}


def test_run_sees_into_a_submodule_that_git_is_told_to_ignore(shop, make_project):
    library = make_project("library")
    library.write({"rate.py": "RATE = 1\n"})
    commit_all(library)
    source = "from sub.rate import RATE\ndef test_rate():\n    assert RATE == 1\n"
    shop.write({"tests/test_rate.py": source})
    shop.git("init")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "sub")
    shop.git("config", "-f", ".gitmodules", "submodule.sub.ignore", "dirty")
    commit_all(shop)
    shop.replace("sub/rate.py", "1", "2")
    assert failed_ids(shop.run()) == {"tests/test_rate.py::test_rate"}


WRITERS = {
    "itself": "open('config.ini', 'w').write(text)",
    "a child": "os.system(f'printf {text} > config.ini')",
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_that_a_test_changes_and_restores_causes_no_loop(shop, writer):
    source = f"""
        import os, time, unittest, prices

        def put(text):
            {WRITERS[writer]}

        class Config(unittest.TestCase):
            def setUp(self):
                put("test")

            def tearDown(self):
                put("mine")

            def test_it(self):
                prices.total(1, 1)
                time.sleep(0.3)
                assert open("config.ini").read() == "test"
        """
    shop.write({"tests/test_config.py": source, "config.ini": "mine"})
    shop.warm_up()
    seq = shop.last_seq()
    break_total(shop)
    shop.warm_up()
    assert failed_ids(shop.status()) == {TOTAL}
    assert sum(bool(result["files_tested"]) for result in settled_results(shop, seq)) == 1
    assert (shop.root / "config.ini").read_text() == "mine"


def test_a_source_is_generated_only_if_it_keeps_its_place_in_the_run_across_a_pause():
    generated = GeneratedSources()
    assert generated.after_run({"made.js": 0.4, "saved.js": 0.9}, saw_tests=True) == set()
    assert not generated.pause_s
    assert generated.after_run({"made.js": 0.5, "saved.js": 0.9}, saw_tests=True) == set()
    assert generated.pause_s
    assert generated.after_run({"made.js": 0.3, "saved.js": 0.1}, saw_tests=True) == {"made.js"}


def test_a_command_that_stamps_a_source_file_comes_to_rest(project):
    command = "echo BUILT = $(date +%s%N) >stamp.py; grep -q good app.py"
    settings = f"retries = 0\n[[suite]]\ncommand = '{command}'\n"
    project.write({"mouse.toml": settings, "stamp.py": "", "app.py": "good"})
    project.warm_up()
    seq = project.last_seq()
    project.write({"app.py": "bad"})
    project.warm_up()
    assert project.status()["status"] == "fail"
    assert sum(bool(result["files_tested"]) for result in settled_results(project, seq)) == 1
