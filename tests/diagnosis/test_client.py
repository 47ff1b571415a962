import json
import socket
import sys

import pytest

from mouse.diagnosis import client, questions
from mouse.model.errors import MouseError
from mouse.project.llm import Endpoint, LlmSettings
from tests.diagnosis.conftest import ANSWER, TRICKLE, completion

KEY = "k3y-of-the-user"
REQUEST = questions.diagnosis_request(LlmSettings(model="tiny"), {"Error": "bad \udcff byte"})


def ask(url, count=1, *, key="", timeout_s=60):
    return client.ask(Endpoint(url, key), [REQUEST] * count, timeout_s)


def test_only_mouses_own_key_is_sent(server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Key: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/ambient")
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    ask(server.url)
    ask(server.url, key=KEY)
    without, with_key = server.received
    assert "ambient" not in repr(server.received)
    assert "authorization" not in without.headers
    assert with_key.headers["authorization"] == f"Bearer {KEY}"
    assert (with_key.path, with_key.body) == ("/v1/chat/completions", REQUEST)


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (401, "answered 401; check MOUSE_LLM_API_KEY"),
        (429, "answered 429 (no, ***); try later"),
        (404, "check the endpoint and the model"),
        (307, "answered 307"),
    ],
)
def test_a_refusal_ends_the_asking_and_keeps_earlier_answers(server, status, said):
    server.script = [
        completion("first"),
        (status, json.dumps({"error": {"message": f"no, {KEY}"}})),
    ]
    first, second, third = ask(server.url, 3, key=KEY)
    assert first == "first"
    assert second is third
    assert said in str(second)
    assert KEY not in str(second)
    assert len(server.received) == 2


def refusal_of(field):
    return {"detail": [{"type": "extra_forbidden", "loc": ["body", field], "msg": "Not permitted"}]}


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (422, {"object": "error", "message": refusal_of("max_completion_tokens")}),
        (400, {"error": {"message": "Unknown argument: max_completion_tokens"}}),
    ],
)
def test_an_endpoint_that_refuses_the_limits_newer_name_gets_the_older(server, status, body):
    server.script = [(status, json.dumps(body)), completion("first"), completion("second")]
    assert ask(server.url, 2) == ["first", "second"]
    older = REQUEST | {"max_tokens": 2000}
    del older["max_completion_tokens"]
    assert [each.body for each in server.received] == [REQUEST, older, older]

    server.script = [(status, json.dumps(body))] * 3
    assert f"answered {status} (" in str(ask(server.url, 2)[1])
    assert len(server.script) == 1


@pytest.mark.parametrize(
    "body",
    [
        json.dumps({"message": refusal_of("response_format")}),
        json.dumps(refusal_of("response_format")),
        json.dumps({"error": "response_format: Not permitted"}),
        json.dumps([{"error": {"message": "response_format: Not permitted"}}]),
        "response_format:\nNot permitted",
    ],
)
def test_the_reason_is_quoted_in_whatever_form_it_comes(server, body):
    server.script = [(422, body)]
    assert "answered 422 (response_format: Not permitted);" in str(ask(server.url)[0])
    assert len(server.received) == 1


def test_a_bad_answer_does_not_end_the_asking(server):
    server.script = [
        (200, "<html>"),
        (200, '{"choices": []}'),
        completion('{"root', "length"),
        completion("x" * 2_000_000),
        completion("last"),
    ]
    page, empty, cut, huge, last = map(str, ask(server.url, 5))
    assert page == empty == "the endpoint's answer is not a chat completion"
    assert "MOUSE_LLM_MAX_TOKENS" in cut
    assert "1 MiB" in huge
    assert last == "last"


def test_an_answer_that_never_ends_is_given_up(server):
    server.script = [(TRICKLE, "")]
    assert "took more than 0.3 s" in str(ask(server.url, timeout_s=0.3)[0])


def test_a_refused_connection_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        [reply] = ask(f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
    assert isinstance(reply, MouseError)
    assert "check that its server is running" in str(reply)


def test_a_missing_extra_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    assert "[llm]" in str(ask(server.url)[0])


@pytest.mark.parametrize(
    "reply",
    [
        "The discount is wrong, I think.",
        "",
        "[]",
        *(json.dumps(ANSWER | {"confidence": c}) for c in (75, -0.1, float("nan"), True, "high")),
        *(
            json.dumps(ANSWER | {"root_cause": cause})
            for cause in (" ", "root_cause", None, ["a"], "\ud800")
        ),
    ],
)
def test_what_is_no_diagnosis_is_refused(reply):
    with pytest.raises(questions.UnusableAnswerError):
        questions.read_diagnosis(reply, str)


def test_a_fenced_and_wordy_answer_is_taken_and_cut():
    answer = ANSWER | {"suggestion": "word " * 9000, "confidence": 1, "classification": "flaky"}
    diagnosis = questions.read_diagnosis(f"```json\n{json.dumps(answer)}\n```\n", str)
    assert (diagnosis.root_cause, diagnosis.confidence) == (ANSWER["root_cause"], 1)
    assert len(diagnosis.suggestion) <= 1500
