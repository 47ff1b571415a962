"""The `llm` setting: which language model may be asked, and who may have its key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator

from mouse.model.errors import MouseError
from mouse.project.fields import Number, Text, is_loopback

KEY_VARIABLE = "MOUSE_LLM_API_KEY"

# With no user, query or backslash, it holds no secret and every parser finds the same host.
_PLAIN_URL = r"(?ai)https?://([\w.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?(/[\w./~%:@+-]*)?"


class LlmSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    endpoint: Text | None = None
    model: Text | None = None
    timeout: Annotated[float, Field(gt=0, le=3600), Number] = 120
    max_groups: Annotated[int, Field(ge=1, le=20), Number] = 5
    max_tokens: Annotated[int, Field(ge=1, le=32_000), Number] = 2000

    @field_validator("endpoint")
    @classmethod
    def _is_a_plain_url(cls, endpoint: str) -> str:
        if not re.fullmatch(_PLAIN_URL, endpoint):
            raise ValueError("write it like http://localhost:8080/v1, with no user or query")
        urlsplit(endpoint).port  # noqa: B018 (raises if it is out of range)
        return endpoint.rstrip("/").removesuffix("/chat/completions")


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(default="", repr=False)

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")


def llm_variables(environ: Mapping[str, str]) -> dict[str, str]:
    values = {key: environ.get(f"MOUSE_LLM_{key.upper()}", "") for key in LlmSettings.model_fields}
    return {key: value.strip() for key, value in values.items() if value.strip()}


def trusted_endpoint(settings: LlmSettings, environ: Mapping[str, str]) -> Endpoint:
    """A stranger may have written the project's files, so they get no key and no other host."""
    if not (settings.endpoint and settings.model):
        missing = [name for name in ("endpoint", "model") if not getattr(settings, name)]
        variables = " and ".join(f"MOUSE_LLM_{name.upper()}" for name in missing)
        raise MouseError("no language model is set up", hint=f"set {variables}")
    if "endpoint" in llm_variables(environ):
        key = environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise MouseError(f"{KEY_VARIABLE} is no key", hint="remove spaces and accents from it")
        return Endpoint(settings.endpoint, key)
    if not (endpoint := Endpoint(settings.endpoint)).is_local:
        raise MouseError(
            f"the project's settings name {endpoint.url}, which is not on this machine",
            hint="if you trust it with your code, put it in MOUSE_LLM_ENDPOINT",
        )
    return endpoint
