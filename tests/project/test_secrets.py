import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.project.secrets import Masker
from tests.project.support import write


@pytest.mark.parametrize(
    "name", ["API_KEY", "github_token", "PGPASSWORD", "MYSQL_PWD", "DB_PASS", "BASIC_AUTH"]
)
def test_secret_names(name):
    assert Masker({name: "hunter22"})("a hunter22 b") == "a *** b"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PWD", "/home/ada/shop"),
        ("OLDPWD", "/home/ada/shop"),
        ("SSH_AUTH_SOCK", "/run/agent.sock"),
        ("GIT_AUTHOR_NAME", "Ada Lovelace"),
        ("KEYBOARD", "dvorak-left"),
        ("GOOGLE_APPLICATION_CREDENTIALS", __file__),
        ("API_KEY", "1234567"),
    ],
)
def test_what_is_no_secret(name, value):
    assert Masker({name: value})(value) == value


def test_only_the_password_of_a_url():
    url = "postgres://ada:p%40ss-word-1@db/shop"
    masked = Masker({"DATABASE_URL": url})(f"{url} p@ss-word-1")
    assert masked == "postgres://ada:***@db/shop ***"


def test_ordinary_words_within_a_secret_survive():
    assert Masker({"TOKEN": "password123"})("wrong password") == "wrong password"


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab'\"\\\né", min_size=8, max_size=40), st.text("xy ", max_size=9))
def test_a_secret_vanishes_whole_however_it_is_escaped(secret, around):
    mask = Masker({"TOKEN": secret})
    for form in (secret, repr(secret)[1:-1], repr(secret.encode())[2:-1]):
        assert mask(around + form + around) == f"{around}***{around}"


def test_what_pytest_leaves_of_a_secret(tmp_path):
    secret = "Zq7Xw2Vk9Jm4Hb6Nc8Rt3Yp5Lf1Gd0SaQe7Uo2Ii9Kx4Wz6Mv8Bn3Cj5Th1Pr0Fy"
    source = (
        "import os\nS = os.environ['TOKEN']\n"
        "def test_a(): assert S == 'other'\n"
        "def test_b(): assert S == S[:-1] + '!'\n"
        "def test_c(): assert S == '!' + S[1:]\n"
        "def test_d(): assert {'authorization': S} is None\n"
    )
    write(tmp_path, {"test_leak.py": source})
    environ = os.environ | {"TOKEN": secret, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for variable in ("CI", "BUILD_NUMBER"):  # With these, pytest shortens less.
        environ.pop(variable, None)
    printed = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, env=environ, capture_output=True, text=True
    ).stdout
    assert "4 failed" in printed and secret[:10] in printed
    masked = Masker({"TOKEN": secret})(printed)
    assert not [n for n in range(len(secret) - 4) if secret[n : n + 5] in masked], masked
