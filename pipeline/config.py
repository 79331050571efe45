"""`tfaudit.toml`: what to audit, and how the organisation wants it judged."""

from __future__ import annotations

import difflib
import logging
import re
import tomllib
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StrictBool,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from pipeline.conventions import EXAMPLE_PATHS, PRODUCTION_NAMES, VENDORED_PATHS
from pipeline.errors import UserError
from pipeline.files import decode_text
from pipeline.urls import parse_url

DEFAULT_FILE = Path("tfaudit.toml")
STATE_PATH_FIELDS = ("repo", "root", "folder", "environment", "workspace")


class ConfigError(UserError):
    """The configuration or a source is wrong. The message says where and why."""


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or ".") / path.expanduser()


def _no_number(value: object) -> object:
    # Pydantic would read 20260131 as seconds since 1970.
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdigit()):
        raise ValueError("write a date such as 2026-01-31")
    return value


def _host_pattern(text: str) -> str:
    if not re.fullmatch(r"([\w*.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?", text.lower(), re.ASCII):
        raise ValueError("write a host such as git.example.com, *.example.com or example.com:8443")
    return text.lower()


def _state_path(text: str) -> str:
    for name in re.findall(r"\{([^{}]*)\}", text):
        if name not in STATE_PATH_FIELDS:
            fields = ", ".join(f"{{{each}}}" for each in STATE_PATH_FIELDS)
            raise ValueError(f"there is no {{{name}}}; a path may hold {fields}")
    if text.startswith("/") or ".." in text.split("/"):
        raise ValueError("write a path within the folder of states")
    return text


def _shorthand(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
RelativePath = Annotated[Path, AfterValidator(_beside_file)]
Day = Annotated[date, BeforeValidator(_no_number)]
Seconds = Annotated[float, Field(gt=0, le=86_400, strict=True)]
Severity = Literal["critical", "high", "medium", "low", "info"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class SourceTable(_Table):
    """One repository to audit. `location` is a git URL or a path."""

    location: Text = Field(repr=False)
    name: Text | None = None
    former_names: tuple[Text, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _path_beside_file(cls, table: Any, info: ValidationInfo) -> Any:
        match table:
            # What only looks like a path is left as written, to be refused by name.
            case {"location": str(text)} if text.strip() and not (
                parse_url(text) or text.startswith("-") or ":" in text.split("/")[0]
            ):
                return {**table, "location": str(_beside_file(Path(text), info))}
        return table


class Discovery(_Table):
    """A GitHub organisation or a GitLab group whose repositories are all sources."""

    github: Text | None = None
    gitlab: Text | None = None
    api_url: Text | None = Field(default=None, repr=False)
    token_env: str | None = None
    protocol: Literal["https", "ssh"] = "https"
    include: tuple[Text, ...] = ("*",)
    exclude: tuple[Text, ...] = ()
    archived: StrictBool = False
    forks: StrictBool = False

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.github is None) == (self.gitlab is None):
            raise ValueError("give either github or gitlab")
        if self.api_url is not None:
            url = parse_url(self.api_url)
            if url is None or url.scheme not in ("http", "https") or url.credentials:
                raise ValueError("api_url must be an http(s) URL without credentials")
        return self


class EnvironmentTable(_Table):
    """How the matching roots are planned. `var_files` are relative to the root."""

    name: Text
    repo: Text = "*"
    root: Text = "*"
    var_files: tuple[Text, ...] = ()
    workspace: Text = "default"
    variables: dict[str, JsonValue] = {}


class StateFileTable(_Table):
    """Where in `states` some roots have their state. The last match whose file exists wins."""

    path: Annotated[Text, AfterValidator(_state_path)]
    repo: Text = "*"
    root: Text = "*"
    environment: Text = "*"


class Owner(_Table):
    """The owner of files that CODEOWNERS does not cover or, with `override`, in its place."""

    owner: Text
    repo: Text = "*"
    path: Text = "*"
    override: StrictBool = False


class Exclusion(_Table):
    path: Text
    repo: Text = "*"


class Waiver(_Table):
    """An accepted finding, or a set of them.

    It holds through the day `expires`. `rule`, `repo`, `path` and `address` are globs.
    """

    reason: Text
    rule: Text = "*"
    repo: Text = "*"
    path: Text = "*"
    address: Text = "*"
    fingerprint: Text | None = None
    expires: Day | None = None

    @model_validator(mode="after")
    def _says_what(self) -> Self:
        if not {"rule", "fingerprint"} & self.model_fields_set:
            raise ValueError("give a rule or a fingerprint")
        return self


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", text):
        raise ValueError("give the http or https address of the reports folder, without @, ? or #")
    return text


class Timeouts(_Table):
    git: Seconds = 600
    api: Seconds = 30
    evaluation: Seconds = 600


class Config(_Table):
    """The whole of `tfaudit.toml`.

    Patterns are globs as in `fnmatch` and SQL's GLOB: `*` also matches `/`.
    """

    data_dir: RelativePath = Field(default=Path(".tfaudit"), validate_default=True)
    reports: RelativePath = Field(default=Path("reports"), validate_default=True)
    reports_url: Annotated[Text, AfterValidator(_web_address)] | None = None
    history_since: Day | None = None
    sources: tuple[Annotated[SourceTable, _shorthand("location")], ...] = ()
    discovery: tuple[Discovery, ...] = ()
    module_mirrors: tuple[RelativePath, ...] = ()
    fetch_modules: StrictBool = False
    module_hosts: tuple[Annotated[Text, AfterValidator(_host_pattern)], ...] = ()
    provider_schemas: tuple[RelativePath, ...] = ()
    environments: tuple[EnvironmentTable, ...] = ()
    states: RelativePath | None = None
    state_files: tuple[StateFileTable, ...] = ()
    owners: tuple[Owner, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    severity: dict[str, Severity] = {}
    exclude_paths: tuple[Annotated[Exclusion, _shorthand("path")], ...] = ()
    low_priority_paths: tuple[Text, ...] = EXAMPLE_PATHS
    production_environments: tuple[Text, ...] = PRODUCTION_NAMES
    tool: Literal["terraform", "tofu"] | None = None
    vendored_paths: tuple[Text, ...] = VENDORED_PATHS
    rules_dir: RelativePath | None = None
    memory_limit: Annotated[int, Field(gt=0, strict=True)] = 1_300
    timeouts: Timeouts = Field(default_factory=Timeouts)


def load_config(path: Path | None) -> Config:
    """Return the config in a file: by default `tfaudit.toml` here, or without one the defaults."""
    if path is None and not DEFAULT_FILE.exists():
        return Config()
    path = path or DEFAULT_FILE
    try:
        config = Config.model_validate(_read(path), context=path.parent)
    except ValidationError as error:
        # Not chained: pydantic's own message quotes the input, which may hold a password.
        raise ConfigError("\n".join(f"{path}: {_explain(e)}" for e in error.errors())) from None
    for schema in config.provider_schemas:
        if not schema.is_file():
            raise ConfigError(f"{path}: provider_schemas: there is no file {schema}")
    for mirror in config.module_mirrors:
        if not mirror.is_dir():
            raise ConfigError(f"{path}: module_mirrors: there is no folder {mirror}")
    if config.rules_dir and not config.rules_dir.is_dir():
        raise ConfigError(f"{path}: rules_dir: there is no folder {config.rules_dir}")
    return config


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(decode_text(path.read_bytes()))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: {error}") from None
    for key, value in table.items():
        if "\N{REPLACEMENT CHARACTER}" in repr(value):
            logging.getLogger(__name__).warning(
                "warning: %s: %s has a character that is not UTF-8; save the file as UTF-8",
                path,
                key,
            )
    return table


def _explain(error: ErrorDetails) -> str:
    steps = error["loc"]
    key = "".join(f"[{s + 1}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
    match error["type"]:
        case "extra_forbidden":
            valid = _keys_beside(steps)
            nearest = difflib.get_close_matches(str(steps[-1]), valid, n=1, cutoff=0.5)
            if nearest:
                return f"unknown key {key}; did you mean {nearest[0]}?"
            return f"unknown key {key}; the keys here are {', '.join(valid)}"
        case "missing":
            return f"{key} is required"
        case "string_too_short":
            return f"{key}: must not be empty"
        case "tuple_type":
            return f"{key}: should be a list, or tables headed [[{key}]]"
        case "model_type" | "dict_type":
            return f"{key}: should be a table"
    return f"{key}: {error['msg'].removeprefix('Value error, ').removeprefix('Input ')}"


def _keys_beside(steps: tuple[int | str, ...]) -> list[str]:
    table: Any = Config
    for step in steps[:-1]:
        table = table.model_fields[step].annotation if isinstance(step, str) else table
        while get_args(table):
            table = get_args(table)[0]
    return list(table.model_fields)
