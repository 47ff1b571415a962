import re
from pathlib import Path

import pytest

from mouse.model.errors import MouseError
from mouse.project.settings import Settings, SuiteSettings, load_settings
from tests.project.support import write

MANUAL = Path(__file__).parents[2] / "docs/settings.md"


def load(root, text, **environ):
    write(root, {"mouse.toml": text})
    return load_settings(root, environ)


def test_no_settings_are_needed(tmp_path):
    assert load_settings(tmp_path, {"MOUSE_OTHER": "x", "MOUSE_SUITE": "x"}) == Settings()


def test_variables_beat_mouse_toml_which_replaces_pyproject(tmp_path):
    write(tmp_path, {"pyproject.toml": "[tool.mouse]\nretries = 5\nworkers = 3"})
    assert load_settings(tmp_path, {}) == Settings(retries=5, workers=3)
    assert load(tmp_path, "retries = 4", MOUSE_RETRIES="") == Settings(retries=4)
    assert load(
        tmp_path, "retries = 4", MOUSE_RETRIES="0", MOUSE_FAIL_ON_FLAKY="TRUE", MOUSE_IGNORE="a, b/"
    ) == Settings(retries=0, fail_on_flaky=True, ignore=("a", "b/"))


def test_a_file_as_people_save_it(tmp_path):
    text = '\ufeff[[suite]]\r\n\r\ntype = "E2E"\r\nrunner = "PyTest"\r\ndirectory = "./é b/"\r\n'
    [suite] = load(tmp_path, text + "env = {PORT = 80, DEBUG = true}").suite
    assert (suite.type, suite.when, suite.runner) == ("e2e", "manual", "pytest")
    assert (suite.directory, suite.env) == ("é b", {"PORT": "80", "DEBUG": "true"})


def test_suites_inherit_workers_unless_they_say(tmp_path):
    settings = load(tmp_path, "[[suite]]\n[[suite]]\nworkers = 1", MOUSE_WORKERS="4")
    assert [suite.workers for suite in settings.suite] == [4, 1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("retrys = 1", "unknown key 'retrys'; the nearest known key is 'retries'"),
        ("[[suite]]\ncomand = 'x'", "suite 1: unknown key 'comand'.*key is 'command'"),
        ("command = 'x'", r"'command' is a setting of one suite.*\[\[suite\]\]"),
        ("retries = 11", "'retries'.*10"),
        ("retries = true", "'retries'.*number"),
        ("full_interval = nan", "'full_interval'"),
        ("ignore = 'a'", "'ignore'.*list"),
        ("[suite]\nname = 'a'", r"\[\[suite\]\]"),
        ("[[suite]]\nwhen = 'never'", "'save', 'idle' or 'manual'"),
        ("[[suite]]\ndirectory = 'a/../..'", "inside the project"),
        ("[[suite]]\ncommand = 'pytest \"a'", "'command'.*quotation"),
        ("[[suite]]\nenv = {'A=B' = 'c'}", "'A=B'"),
        ("[[suite]]\nname = 'a'\n[[suite]]\nname = 'a'", "two suites are named 'a'"),
        ("[[suite]]\nafter = ['b']", "names no suite: 'b'"),
        ("suite = [{name='a', after=['b']}, {name='b', after=['a']}]", "cycle: . -> . -> ."),
        ("retries =", "not valid TOML"),
        pytest.param("#" * (2**20 + 1), "1 MiB", id="huge"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, text, said):
    with pytest.raises(MouseError, match=f"^mouse.toml.*{said}") as caught:
        load(tmp_path, text)
    assert "\n" not in str(caught.value)


def test_a_bad_variable_is_named(tmp_path):
    with pytest.raises(MouseError, match=r"^MOUSE_RETRIES"):
        load_settings(tmp_path, {"MOUSE_RETRIES": "many"})


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "mouse.toml").write_text("retries = 1", encoding="utf-16")
    with pytest.raises(MouseError, match="UTF-8"):
        load_settings(tmp_path, {})


def test_a_broken_pyproject_matters_only_if_it_mentions_mouse(tmp_path):
    write(tmp_path, {"pyproject.toml": "[tool.mousetrap\n"})
    assert load_settings(tmp_path, {}) == Settings()
    write(tmp_path, {"pyproject.toml": "[tool.mouse]\nretries ="})
    with pytest.raises(MouseError, match="not valid TOML"):
        load_settings(tmp_path, {})


def test_the_manual_lists_every_key_and_its_example_loads(tmp_path):
    manual = MANUAL.read_text(encoding="utf-8")
    for key in Settings.model_fields | SuiteSettings.model_fields:
        assert f"| `{key}` |" in manual
    assert load(tmp_path, re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]).suite
