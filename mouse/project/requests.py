"""Request files: what a workflow engine asks `mouse run` for."""

import difflib
import json
import os
import re
from contextlib import suppress
from typing import IO, Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from mouse.model.errors import MouseError
from mouse.project import bounded_yaml
from mouse.project.fields import AnyCase, Command, Number, Text, Word
from mouse.project.text import MAX_BYTES

DEFAULT_TIMEOUT_S = 300.0
_DEFAULT_RETRIES = 2
_BACKOFF_STEP_S = 5.0
_ASKS_FOR_COVERAGE = re.compile(
    r"(^|\s)(--(cov|coverage|collect-?[cC]overage|experimental-test-coverage|coverage\.enabled)"
    r"(=(?!false)\S*)?|-cover(profile\S*)?|(\S*/)?(c8|nyc)|\S*:cov(erage)?|run\s+coverage)(\s|$)"
)

_Language = Literal["js", "javascript", "typescript", "python", "go", "ruby", "rust", "java"]
_Seconds = Annotated[float, Field(gt=0), Number]
_Retries = Annotated[int, Field(ge=0, le=10), Number]


def _existing_folder(path: str) -> str:
    if not os.path.isabs(path):
        raise ValueError("it should be an absolute path")
    if not os.path.isdir(path):
        raise ValueError(f"there is no folder {path!r}")
    return path


class _Fields(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Options(_Fields):
    runner: Word | None = None
    coverage_command: Command | None = None
    timeout: _Seconds | None = None
    retry_count: _Retries | None = None
    retry_flaky: bool = True
    filter: Text | None = None


class Request(_Fields):
    working_directory: Annotated[Text, AfterValidator(_existing_folder)]
    command: Command | None = None
    test_command: Command | None = None
    build_command: Command | None = None
    run_build: bool = True
    language: Annotated[_Language, AnyCase] | None = None
    timeout_seconds: _Seconds | None = None
    max_retries: _Retries | None = None
    retry_backoff_ms: list[Annotated[float, Field(ge=0), Number]] | None = None
    coverage_threshold: Annotated[float, Field(ge=0, le=100), Number] | None = None
    options: Options = Options()

    @property
    def timeout_s(self) -> float:
        return self.options.timeout or self.timeout_seconds or DEFAULT_TIMEOUT_S

    @property
    def wants_coverage(self) -> bool:
        is_given = self.coverage_threshold is not None or self.options.coverage_command
        return bool(is_given or _ASKS_FOR_COVERAGE.search(self.command or self.test_command or ""))

    @property
    def retries(self) -> int:
        return self.stated_retries if self.options.retry_flaky else 0

    @property
    def stated_retries(self) -> int:
        stated = (self.options.retry_count, self.max_retries, _DEFAULT_RETRIES)
        return next(count for count in stated if count is not None)

    @property
    def backoff_s(self) -> tuple[float, ...]:
        if self.retry_backoff_ms is not None:
            return tuple(pause / 1000 for pause in self.retry_backoff_ms)
        return tuple(_BACKOFF_STEP_S * retry for retry in range(1, (self.max_retries or 0) + 1))


def read_request(stream: IO[bytes]) -> Request:
    """Raises a MouseError that names the invalid field."""
    fields = _parse(stream.read(MAX_BYTES + 1))
    if not isinstance(fields, dict):
        raise MouseError("the request has no fields", hint="give at least `working_directory`")
    try:
        request = Request.model_validate(_without_blanks(fields))
    except ValidationError as invalid:
        raise _explain(invalid) from None
    _check_agreement(request)
    return request


def _parse(content: bytes) -> object:
    if len(content) > MAX_BYTES:
        raise MouseError("the request is larger than 1 MiB", hint="make it smaller")
    with suppress(ValueError, RecursionError):  # JSON may be indented with tabs, and YAML may not
        return json.loads(content)
    try:
        return bounded_yaml.load(content)
    except Exception as error:  # a value that does not fit its tag can raise anything
        problem = " ".join(str(error).split())[:300]
        raise MouseError(
            f"the request is not YAML or JSON: {problem}", hint="fix it, and save it as UTF-8"
        ) from None


def _without_blanks(fields: dict[Any, Any]) -> dict[Any, Any]:
    """Templates leave `null` where they have no value."""
    given = {name: value for name, value in fields.items() if value is not None}
    if isinstance(options := given.get("options"), dict):
        given["options"] = {name: value for name, value in options.items() if value is not None}
    return given


def _check_agreement(request: Request) -> None:
    options = request.options
    for one, other, values in (
        ("command", "test_command", {request.command, request.test_command}),
        ("options.timeout", "timeout_seconds", {options.timeout, request.timeout_seconds}),
        ("options.retry_count", "max_retries", {options.retry_count, request.max_retries}),
    ):
        if len(values - {None}) > 1:
            raise MouseError(f"the request's {one} and {other} differ", hint="give one of them")
    pauses = request.retry_backoff_ms
    if pauses is not None and len(pauses) != request.stated_retries:
        raise MouseError(
            f"the request's retry_backoff_ms has {len(pauses)} entries",
            hint=f"give one for each of its {request.stated_retries} retries",
        )


def _explain(invalid: ValidationError) -> MouseError:
    errors = invalid.errors(include_input=False)
    # A misspelt field is also a missing one, and the spelling is what helps.
    error = next((each for each in errors if each["type"] == "extra_forbidden"), errors[0])
    field = ".".join(map(str, error["loc"]))[:100]
    if error["type"] == "extra_forbidden":
        known = [*Request.model_fields, *(f"options.{name}" for name in Options.model_fields)]
        [nearest] = difflib.get_close_matches(field.lower(), known, n=1, cutoff=0)
        return MouseError(f"the request has an unknown field {field!r}", hint=f"try {nearest}")
    if error["type"] == "missing":
        return MouseError(f"the request has no {field}", hint="give the project's absolute path")
    problem = error["msg"].removeprefix("Value error, ").replace("Input ", "it ", 1)
    if error["type"] == "model_type":
        problem = "it should be a mapping"
    return MouseError(f"the request's {field} is not valid", hint=problem)
