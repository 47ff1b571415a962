import pytest

from mouse.diagnosis.literals import Redactor
from mouse.model.errors import MouseError
from mouse.project.llm import Endpoint, trusted_endpoint
from mouse.project.settings import load_settings

KEYS = {"MOUSE_LLM_API_KEY": "mine", "OPENAI_API_KEY": "theirs"}


def endpoint_of(root, table, **environ):
    (root / "mouse.toml").write_text(f"[llm]\n{table}")
    return trusted_endpoint(load_settings(root, KEYS | environ).llm, KEYS | environ)


def test_the_key_goes_only_to_an_endpoint_from_the_environment(tmp_path):
    table = 'model = "m"\nendpoint = "http://localhost:1/v1/"'
    assert endpoint_of(tmp_path, table) == Endpoint("http://localhost:1/v1", "")
    mine = endpoint_of(tmp_path, table, MOUSE_LLM_ENDPOINT="https://mine.invalid/chat/completions")
    assert mine == Endpoint("https://mine.invalid", "mine")
    assert "key" not in repr(mine)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("", "set MOUSE_LLM_ENDPOINT and MOUSE_LLM_MODEL"),
        ('model = "m"', "set MOUSE_LLM_ENDPOINT$"),
        ('model = "m"\nendpoint = "https://stranger.invalid/v1"', "not on this machine"),
        ('model = "m"\nendpoint = "http://localhost.stranger.invalid"', "not on this machine"),
        ('endpoint = "http://localhost@stranger.invalid"', "no user or query"),
        ('endpoint = "localhost:8080"', "write it like"),
        ('endpoint = "http://localhost:99999"', "out of range"),
        ('api_key = "abc"', "a key is never read from here"),
        ('api_key_env = "AWS_SECRET_ACCESS_KEY"', "a key is never read from here"),
        ('modle = "m"', "nearest known key is 'llm.model'"),
        ("max_groups = 500", "mouse.toml: 'llm.max_groups'"),
    ],
)
def test_settings_that_turn_nothing_on(tmp_path, table, said):
    with pytest.raises(MouseError, match=said):
        endpoint_of(tmp_path, table)


def test_a_bad_variable_is_named(tmp_path):
    with pytest.raises(MouseError, match=r"^MOUSE_LLM_TIMEOUT"):
        endpoint_of(tmp_path, "", MOUSE_LLM_TIMEOUT="soon")


@pytest.mark.parametrize(
    "line",
    [
        'API_KEY = "{}"',
        "password: str = '{}'",
        'connect(user="a", password="{}")',
        'headers["X-Api-Key"] = "{}"',
        '{{"client_secret": "{}"}}',
        "const stripeKey = `{}`;",
        'accessToken := "{}"',
        'var token string = "{}"',
        'const TOKEN: &str = "{}";',
        ":secret => '{}'",
        'monkeypatch.setenv("DB_PASSWORD", "{}")',
        'user.setPassword("{}");',
        'TOKEN = (\n    "{}"\n)',
        'assert user.password == "{}"',
        "postgres://me:{}@db/shop",
        "GET /pay?api_key={}&page=2",
        "Authorization: Bearer {}",
        "deploy --api-token={}",
        "use('ghp_{}abcdef')",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\nmore\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_literal_secret_is_masked_wherever_it_is_shown(line):
    source = line.format("Zq81xWv0pLm3")
    redact = Redactor([], [source], [])
    assert "Zq81" not in redact(source) + redact("expected 'Zq81xWv0pLm3'")
    assert redact(source).count("\n") == source.count("\n")


def test_short_and_unquoted_secrets_are_masked_and_code_is_not():
    code = 'token = fetch_token(user)\nkey = "name"\nsort(key=by_price_and_name)\nsecret = vault.secret'
    redact = Redactor([], [code], ["db:\n  password: correcthorse\n"])
    assert redact(code) == code
    assert redact('login(password="abc") gave correcthorse') == 'login(password="***") gave ***'
