"""Puts questions to an OpenAI-compatible endpoint."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, ValidationError

from mouse.diagnosis.questions import TOKEN_LIMIT, Request, UnusableAnswerError
from mouse.model.errors import MouseError
from mouse.project.extras import how_to_install
from mouse.project.llm import KEY_VARIABLE, Endpoint
from mouse.project.secrets import MASK

if TYPE_CHECKING:
    import httpx2
    from openai import APIStatusError, AsyncOpenAI

Reply = str | UnusableAnswerError | MouseError

_MOST_BYTES = 1024 * 1024
_MOST_QUOTED = 200
_PLAIN_HEADERS = {
    "host",
    "accept",
    "content-type",
    "content-length",
    "user-agent",
    "x-stainless-raw-response",  # the client reads this one back, to know that it is streaming
}


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    """The client itself checks nothing in what a server returns."""

    choices: list[_Choice] = Field(min_length=1)


def ask(endpoint: Endpoint, requests: Sequence[Request], timeout_s: float) -> list[Reply]:
    """A reply for each request. An error of the endpoint is the reply to all that are left."""
    replies: list[Reply] = []
    try:
        asyncio.run(_ask_in_turn(endpoint, requests, timeout_s, replies))
    except MouseError as error:
        replies += [error] * (len(requests) - len(replies))
    return replies


async def _ask_in_turn(
    endpoint: Endpoint, requests: Sequence[Request], timeout_s: float, replies: list[Reply]
) -> None:
    try:
        import openai
    except ImportError:
        raise MouseError(
            "the client for language models is not installed",
            hint=how_to_install("llm"),
        ) from None
    try:
        # The client's own limit is on silence, which a trickle of bytes never reaches.
        async with _client(endpoint) as client, asyncio.timeout(timeout_s):
            is_older = False
            for request in requests:
                try:
                    reply = await _reply(client, _in_older_form(request) if is_older else request)
                except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                    if is_older or TOKEN_LIMIT not in str(error.body):
                        raise
                    is_older = True
                    reply = await _reply(client, _in_older_form(request))
                replies.append(reply)
    except TimeoutError:
        raise MouseError(
            f"{endpoint.url} took more than {timeout_s:g} s", hint="raise MOUSE_LLM_TIMEOUT"
        ) from None
    except openai.APIStatusError as error:
        raise _refusal(endpoint, error) from None
    except Exception as error:  # A broken stream, proxy or certificate must not cost the verdict.
        cause = _quoted(str(error.__cause__ or error) or type(error).__name__, endpoint)
        raise MouseError(
            f"cannot talk to {endpoint.url} ({cause})", hint="check that its server is running"
        ) from None


def _in_older_form(request: Request) -> Request:
    """Some servers know only the limit's older name, which OpenAI's newer models refuse."""
    return {"max_tokens" if name == TOKEN_LIMIT else name: each for name, each in request.items()}


def _client(endpoint: Endpoint) -> "AsyncOpenAI":
    import openai

    async def set_headers(request: "httpx2.Request") -> None:
        # The client fills headers from OPENAI_* variables, which are meant for another server.
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if endpoint.key:
            request.headers["authorization"] = f"Bearer {endpoint.key}"

    return openai.AsyncOpenAI(
        base_url=endpoint.url,
        api_key="unused",
        max_retries=0,
        timeout=None,
        http_client=openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            trust_env=not endpoint.is_local,  # A proxy would take it off the machine.
            event_hooks={"request": [set_headers]},
        ),
    )


async def _reply(client: "AsyncOpenAI", request: Request) -> Reply:
    body = bytearray()
    async with client.chat.completions.with_streaming_response.create(**request) as response:
        async for chunk in response.iter_bytes():
            body += chunk
            if len(body) > _MOST_BYTES:
                return UnusableAnswerError("the model's answer is larger than 1 MiB")
    try:
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        return UnusableAnswerError("the endpoint's answer is not a chat completion")
    if choice.finish_reason == "length":
        return UnusableAnswerError("the model's answer was cut short; raise MOUSE_LLM_MAX_TOKENS")
    return choice.message.content or ""


def _refusal(endpoint: Endpoint, error: "APIStatusError") -> MouseError:
    status = error.status_code
    if status in (401, 403):
        # Its words are left out: servers quote parts of the key.
        hint = "check" if endpoint.key else "set both MOUSE_LLM_ENDPOINT and"
        return MouseError(f"{endpoint.url} answered {status}", hint=f"{hint} {KEY_VARIABLE}")
    reason = f" ({_quoted(said, endpoint)})" if (said := _reason_in(error.body)) else ""
    hint = "try later" if status == 429 or status >= 500 else "check the endpoint and the model"
    return MouseError(f"{endpoint.url} answered {status}{reason}", hint=hint)


def _reason_in(body: object) -> str:
    """Servers give it as text, or as a list of the fields that they refused, at any depth."""
    match body:
        case str():
            return body
        case list():
            return "; ".join(filter(None, map(_reason_in, body)))
        case {"loc": [*_, field], "msg": str(message)}:
            return f"{field}: {message}"
        case dict():
            reasons = (_reason_in(body.get(name)) for name in ("message", "detail", "error"))
            return next(filter(None, reasons), "")
    return ""


def _quoted(text: str, endpoint: Endpoint) -> str:
    text = text.replace(endpoint.key, MASK) if endpoint.key else text
    return " ".join(text.encode(errors="replace").decode().split())[:_MOST_QUOTED]
