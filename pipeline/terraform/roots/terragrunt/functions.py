"""The functions that Terragrunt adds to Terraform's."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING

from pipeline.sources.tree import Unreadable, folder_of, join
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.functions.filesystem import CHECKOUT, absolute, in_repository
from pipeline.terraform.functions.json_text import encode_json
from pipeline.terraform.roots.inputs import assignments
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE, ancestors
from pipeline.terraform.roots.namespaces import value_of
from pipeline.terraform.values.model import (
    Cause,
    EvalError,
    Map,
    Reason,
    Seq,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.unknowns import derived, is_known, unmark

if TYPE_CHECKING:
    from pipeline.terraform.roots.terragrunt.config import TerragruntConfig

_FROM_OUTSIDE = (
    "run_cmd",
    "sops_decrypt_file",
    "get_terragrunt_source_cli_flag",
    "get_platform",
    "get_working_dir",
    "get_terraform_cli_args",
    "get_aws_account_id",
    "get_aws_account_alias",
    "get_aws_caller_identity_arn",
    "get_aws_caller_identity_user_id",
)
_NAMES_ENVIRONMENT = re.compile(r"(?:.*_)?(?:ENV|ENVIRONMENT|STAGE)(?:_NAME)?", re.IGNORECASE)
_ENVIRONMENT_FOLDER = re.compile(r"(?:^|/)(?:envs?|environments?|stages?|live)/([^/]+)")


def outside(subject: str, *operands: Value) -> Unknown:
    """Return a value that lies outside the repository, and changes with the operands."""
    return derived(subject, *operands, reason=Reason(Cause.OUTSIDE, subject))


def _relative(folder: str, start: str) -> str:
    return posixpath.relpath("/" + folder, "/" + start)


class TerragruntFunctions:
    """The functions as one file calls them."""

    def __init__(self, config: TerragruntConfig) -> None:
        self._config, self._unit, self._folder = config, config.unit, config.folder

    def table(self) -> dict[str, Callable[[Sequence[Value]], Value]]:
        """Return the functions by name. Their arguments are strings, but for a last default."""
        here, origin = self._folder, self._unit.folder
        bodies: dict[str, Callable[..., Value]] = {
            "get_terragrunt_dir": lambda: absolute(here, "."),
            "get_original_terragrunt_dir": lambda: absolute(origin, "."),
            "get_parent_terragrunt_dir": lambda label="": absolute(self._parent(label), "."),
            "abspath": lambda path: absolute(here, path),
            "get_repo_root": lambda: CHECKOUT,
            "get_path_from_repo_root": lambda: origin,
            "get_path_to_repo_root": lambda: _relative(".", origin),
            "path_relative_to_include": lambda label="": _relative(here, self._parent(label)),
            "path_relative_from_include": lambda label="": _relative(self._parent(label), here),
            "get_terraform_command": lambda: "plan",
            "get_terraform_commands_that_need_vars": lambda: Seq(("plan", "apply")),
            "get_terraform_commands_that_need_locking": lambda: Seq(("plan", "apply")),
            "get_terraform_commands_that_need_input": lambda: Seq(("init", "plan", "apply")),
            "get_terraform_commands_that_need_parallelism": lambda: Seq(("plan", "apply")),
            "get_env": self._get_env,
            "find_in_parent_folders": self._find_in_parent_folders,
            "read_terragrunt_config": self._read_terragrunt_config,
            "read_tfvars_file": self._read_tfvars_file,
            "mark_as_read": lambda path: path,
        }
        bodies |= {name: partial(self._from_outside, name) for name in _FROM_OUTSIDE}
        return {name: partial(_apply, name, body) for name, body in bodies.items()}

    def _from_outside(self, name: str, *arguments: Value) -> Value:
        return outside(f"{name}()", self._folder, *arguments, *self._config.digests(arguments))

    def _parent(self, label: str) -> str:
        for include in self._config.includes:
            if label in ("", include.label):
                if isinstance(include.config, Unknown):
                    raise EvalError("the included file cannot be read")
                return folder_of(include.config.file.path)
        return folder_of(self._config.file.path)

    def _get_env(self, name: str, *default: Value) -> Value:
        """Return what `get_env` gives, never from our own environment.

        The folder says which environment a unit is in.
        """
        folder = _ENVIRONMENT_FOLDER.search(self._unit.folder)
        value: Value
        if folder and _NAMES_ENVIRONMENT.fullmatch(name):
            value, guess = folder[1], f'the folder\'s name for get_env("{name}")'
        elif default and default[0] != "":
            value, guess = default[0], f'the default of get_env("{name}")'
        else:
            reason = Reason(Cause.INPUT, f"environment variable {name}")
            return derived("get_env", name, reason=reason)
        self._unit.guesses.add(guess)
        if self._unit.may_guess:
            return value
        return derived("get_env", name, reason=Reason(Cause.INPUT, guess))

    def _find_in_parent_folders(self, name: str = TERRAGRUNT_FILE, *fallback: Value) -> Value:
        for folder in ancestors(self._folder):
            path = in_repository(folder, name)
            if path and (self._unit.exists(path) or self._is_folder(path)):
                return absolute(path, ".")
        for folder in () if fallback else ancestors(self._folder):
            self._unit.log_need(join(folder, name))
        return (
            fallback[0] if fallback else outside(f"{name} is not in the repository", self._folder)
        )

    def _is_folder(self, path: str) -> bool:
        try:
            return self._unit.loader.tree.is_folder(path)
        except Unreadable:
            return False

    def _read_terragrunt_config(self, name: str, *default: Value) -> Value:
        path = in_repository(self._folder, name)
        if path and self._is_folder(path):
            path = join(path, TERRAGRUNT_FILE)
        if path and default and not self._unit.exists(path):
            return default[0]
        if isinstance(file := self._unit.open(path), Unknown):
            return file
        return self._config.read_config(file)

    def _read_tfvars_file(self, name: str) -> Value:
        if isinstance(file := self._unit.open(in_repository(self._unit.folder, name)), Unknown):
            return file
        values = Map({n: value_of(a, EvalContext()) for n, a in assignments(file).items()})
        return encode_json(unmark(values)) if is_known(values) else derived("jsonencode", values)


def _apply(name: str, body: Callable[..., Value], arguments: Sequence[Value]) -> Value:
    if arguments and not isinstance(arguments[0], str):
        if is_known(arguments[0]):
            raise EvalError(f"{name}(): a string is required")
        return derived(name, *arguments)
    try:
        signature(body).bind(*arguments)
    except TypeError:
        raise EvalError(f"{name}(): wrong number of arguments") from None
    try:
        return body(*arguments)
    except Undecided as undecided:
        return derived(name, *arguments, reason=undecided.reason)
