"""Settings: `mouse.toml` or `[tool.mouse]`, overridden by `MOUSE_*` variables."""

import difflib
import graphlib
import posixpath
import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from mouse.model.errors import MouseError
from mouse.project.bridges import check_target
from mouse.project.clusters import scheduler_address
from mouse.project.cores import available_cores
from mouse.project.fields import AnyCase, Command, Number, Text, Word, fold_case
from mouse.project.llm import KEY_VARIABLE, LlmSettings, llm_variables
from mouse.project.text import check_encodable, read_settings_text

SETTINGS_FILES = frozenset({"mouse.toml", "pyproject.toml", ".env.test"})

_LISTS = ("ignore", "bridges", "stable_dependencies", "cluster_files", "cluster_variables")
_MENTIONS_MOUSE = re.compile(r"""tool["']?\s*\.\s*["']?mouse(?![\w-])""")
_ID_IN_A_LIST = re.compile(r"(?:\[[^\]]*\]|[^,])+")  # a comma in `test[1,2]` separates nothing


def _as_variable(value: object) -> object:
    """TOML lets people write `PORT = 8000` and `DEBUG = true`."""
    return str(value).lower() if isinstance(value, int | float) else value


def _auto(value: object) -> object:
    if not isinstance(value, str) or value.strip().lstrip("+-").isdecimal():
        return value
    if fold_case(value) != "auto":
        raise ValueError('it should be a number, or "auto"')
    return available_cores()


_Workers = Annotated[int, Field(ge=1), Number, BeforeValidator(_auto)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class SuiteSettings(_Table):
    """One `[[suite]]` table. What is None is left to detection."""

    name: Text | None = None
    type: Annotated[Literal["unit", "integration", "e2e"], AnyCase] = "unit"
    language: Word | None = None
    runner: Word | None = None
    directory: str = "."
    command: Command | None = None
    build_command: Command | None = None
    coverage_command: Command | None = None
    env: dict[str, Annotated[str, BeforeValidator(_as_variable)]] = Field(default_factory=dict)
    timeout: Annotated[float, Field(gt=0), Number] | None = None
    workers: _Workers = 1
    after: tuple[Text, ...] = ()
    when: Annotated[Literal["save", "idle", "manual"], AnyCase] = "save"

    @model_validator(mode="before")
    @classmethod
    def _end_to_end_is_manual(cls, table: object) -> object:
        if isinstance(table, dict) and fold_case(table.get("type")) == "e2e":
            return {"when": "manual", **table}
        return table

    @field_validator("directory")
    @classmethod
    def _inside_the_project(cls, directory: str) -> str:
        normal = posixpath.normpath(directory)
        if posixpath.isabs(normal) or normal.split("/")[0] == ".." or "\0" in normal:
            raise ValueError("it should be a relative path inside the project")
        return normal

    @field_validator("env")
    @classmethod
    def _fits_an_environment(cls, env: dict[str, str]) -> dict[str, str]:
        for name, value in env.items():
            if not name or "=" in name or "\0" in name + value:
                raise ValueError(f"{name!r} cannot be set as an environment variable")
        return env


class Settings(_Table):
    """Everything that a project can override."""

    python: Text | None = None
    ignore: tuple[str, ...] = ()
    retries: Annotated[int, Field(ge=0, le=10), Number] = 2
    fail_on_flaky: bool = False
    known_flaky: tuple[Text, ...] = ()
    full_interval: Annotated[float, Field(ge=0), Number] = 60
    selection: Annotated[Literal["precise", "imports"], AnyCase] = "precise"
    results_cache: Text | None = None
    results_cache_mode: Annotated[Literal["read-write", "read"], AnyCase] = "read-write"
    stable_dependencies: tuple[Text, ...] = ()
    coverage: bool = False
    coverage_threshold: Annotated[float, Field(ge=0, le=100), Number] = 80
    workers: _Workers = 1
    cluster: Annotated[Text, AfterValidator(scheduler_address)] | None = None
    cluster_setup: Command | None = None
    cluster_files: tuple[Text, ...] = ()
    cluster_variables: tuple[Text, ...] = ()
    bridges: tuple[Annotated[str, AfterValidator(check_target)], ...] = ()
    llm: LlmSettings = LlmSettings()
    suite: tuple[SuiteSettings, ...] = ()

    @property
    def bounds(self) -> tuple[tuple[str, ...], frozenset[str]]:
        """What a `Tree` needs: the patterns to ignore, and the suites' own folders."""
        return self.ignore, frozenset(suite.directory for suite in self.suite) - {"."}

    @field_validator("suite")
    @classmethod
    def _inherit_workers(
        cls, suites: tuple[SuiteSettings, ...], info: ValidationInfo
    ) -> tuple[SuiteSettings, ...]:
        inherited = {"workers": info.data.get("workers", 1)}
        return tuple(
            suite if "workers" in suite.model_fields_set else suite.model_copy(update=inherited)
            for suite in suites
        )

    @model_validator(mode="after")
    def _suites_can_be_ordered(self) -> Self:
        names = Counter(suite.name for suite in self.suite if suite.name)
        for suite in self.suite:
            if suite.name and names[suite.name] > 1:
                raise ValueError(f"two suites are named {suite.name!r}")
            for earlier in suite.after:
                if earlier not in names:
                    known = ", ".join(map(repr, names)) or "none"
                    raise ValueError(f"'after' names no suite: {earlier!r} (named suites: {known})")
        try:
            graphlib.TopologicalSorter({s.name: s.after for s in self.suite if s.name}).prepare()
        except graphlib.CycleError as cycle:
            raise ValueError(f"'after' forms a cycle: {' -> '.join(cycle.args[1])}") from None
        return self


def load_settings(root: Path, environ: Mapping[str, str]) -> Settings:
    """The project's settings, or a MouseError that names the first mistake in them."""
    source, table = _read_table(root)
    overrides = _read_variables(environ)
    for_llm = llm_variables(environ)
    if isinstance(llm := table.get("llm", {}), dict):
        table["llm"] = llm | for_llm
    try:
        settings = Settings.model_validate(table | overrides)
    except ValidationError as invalid:
        given = [*((key,) for key in overrides), *(("llm", key) for key in for_llm)]
        raise _explain(invalid, source, given) from None
    texts = [settings.python, settings.results_cache, settings.cluster_setup, *settings.bridges]
    for suite in settings.suite:
        texts += suite.name, suite.directory, *suite.env, *suite.env.values()
        texts += suite.command, suite.build_command, suite.coverage_command
    check_encodable(texts, source)
    return settings


def _read_table(root: Path) -> tuple[str, dict[str, Any]]:
    if (text := read_settings_text(root / "mouse.toml")) is not None:
        return "mouse.toml", _parse(text, "mouse.toml")
    text = read_settings_text(root / "pyproject.toml") or ""
    try:
        tools = _parse(text, "pyproject.toml").get("tool")
    except MouseError:
        if _MENTIONS_MOUSE.search(text):
            raise
        tools = None  # The test runner will have its own say about this file.
    table = tools.get("mouse", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise MouseError("pyproject.toml: tool.mouse is not a table", hint="write [tool.mouse]")
    return "pyproject.toml [tool.mouse]", table


def _parse(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise MouseError(f"{name} is not valid TOML: {error}", hint="fix its syntax") from None


def _read_variables(environ: Mapping[str, str]) -> dict[str, Any]:
    overrides: dict[str, Any] = {}
    for key in Settings.model_fields:
        value = environ.get(f"MOUSE_{key.upper()}", "").strip()
        if value and key in _LISTS:
            overrides[key] = [part.strip() for part in value.split(",") if part.strip()]
        elif value and key == "known_flaky":
            parts = map(str.strip, _ID_IN_A_LIST.findall(value))
            overrides[key] = list(filter(None, parts))
        elif value and key not in ("suite", "llm"):
            overrides[key] = value
    return overrides


def _explain(invalid: ValidationError, source: str, given: list[tuple[str, ...]]) -> MouseError:
    """`given` are the keys that came from variables."""
    error = invalid.errors()[0]
    location = error["loc"]
    known = list(Settings.model_fields)
    if variable := next((key for key in given if key == location[: len(key)]), None):
        source = f"MOUSE_{'_'.join(variable).upper()}"
    elif len(location) > 1 and location[0] == "llm":
        known = [f"llm.{key}" for key in LlmSettings.model_fields]
        if "key" in str(location[1]).lower():
            return MouseError(
                f"{source}: a key is never read from here", hint=f"set {KEY_VARIABLE}"
            )
    elif len(location) > 1 and location[0] == "suite":
        source, location = f"{source}, suite {int(location[1]) + 1}", location[2:]
        known = list(SuiteSettings.model_fields)
    key = ".".join(part for part in location if isinstance(part, str))[:100]
    if error["type"] == "extra_forbidden":
        if key in SuiteSettings.model_fields:
            return MouseError(
                f"{source}: {key!r} is a setting of one suite",
                hint="put it in a suite's table, below a line that says [[suite]]",
            )
        [nearest] = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0)
        return MouseError(
            f"{source}: unknown key {key!r}",
            hint=f"the nearest known key is {nearest!r} (all: {', '.join(known)})",
        )
    # Pydantic speaks of Python's types, and people wrote TOML.
    problem = {
        "tuple_type": "write each suite as [[suite]]" if key == "suite" else "it should be a list",
        "dict_type": "it should be a table",
        "model_type": "it should be a table",
    }.get(error["type"], error["msg"].removeprefix("Value error, ").replace("Input ", "it ", 1))
    if not key:
        return MouseError(f"{source}: {problem}", hint="correct the [[suite]] tables")
    return MouseError(f"{source}: {key!r} is not valid", hint=problem)
