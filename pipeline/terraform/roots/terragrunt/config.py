"""Evaluates one Terragrunt file. Nothing is run, and nothing outside the repository is read."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from inspect import signature
from typing import NamedTuple

from pipeline.hcl.syntax import Block
from pipeline.sources.tree import Unreadable, folder_of, join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Problem, SourceFile
from pipeline.terraform.evaluation.access import Operand
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.evaluation.meter import Meter
from pipeline.terraform.functions.filesystem import CHECKOUT, absolute, in_repository
from pipeline.terraform.functions.json_text import encode_json
from pipeline.terraform.roots.inputs import assignments, unreadable
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE, ancestors
from pipeline.terraform.roots.namespaces import Namespace, value_of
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

_FROM_OUTSIDE = (
    "run_cmd",
    "sops_decrypt_file",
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


@dataclass
class Unit:
    """The folder that Terragrunt is run in, and what all the files it reads share."""

    loader: Loader
    folder: str
    meter: Meter = field(default_factory=Meter)
    problems: list[Problem] = field(default_factory=list)
    configs: dict[str, Value] = field(default_factory=dict)

    def exists(self, path: str | None) -> bool:
        try:
            return path is not None and self.loader.tree.is_file(path)
        except Unreadable:
            return False

    def open(self, path: str | None) -> SourceFile | Unknown:
        if path is None or not self.exists(path):
            return _outside(f"{path or 'a file'} is not in the repository")
        file = self.loader.document(self.loader.tree, path)
        if isinstance(file, SourceFile):
            return file
        self.problems.append(file)
        return unreadable(self.loader, file)


class Include(NamedTuple):
    label: str
    config: TerragruntConfig | Unknown
    strategy: Value


def _outside(subject: str, *operands: Value) -> Unknown:
    return derived(subject, *operands, reason=Reason(Cause.OUTSIDE, subject))


def _relative(folder: str, start: str) -> str:
    return posixpath.relpath("/" + folder, "/" + start)


class TerragruntConfig:
    """A file as seen from `folder`: its own, or that of the file that includes it."""

    def __init__(self, unit: Unit, file: SourceFile, folder: str, included: bool = False) -> None:
        self.unit = unit
        self.file = file
        self.folder = folder
        self._includes: list[Include] | None = [] if included else None
        self.locals = {n: a for b in self.blocks("locals") for n, a in self.arguments(b).items()}
        self._local = Namespace(self.locals, lambda name: self.evaluate(self.locals[name]))
        self._context = EvalContext(
            self._resolve,
            tree=unit.loader.tree,
            cwd=folder_of(file.path),
            functions=self._functions(),
            meter=unit.meter,
        )

    def blocks(self, type: str) -> list[Block]:
        return [block for block in self.file.document.blocks if block.type == type]

    def arguments(self, block: Block) -> dict[str, Argument]:
        return {
            a.name: Argument(a.name, a.expr, self.file, a.start, a.end) for a in block.attributes
        }

    def evaluate(self, argument: Argument | None) -> Value:
        return value_of(argument, self._context) if argument else None

    @property
    def includes(self) -> list[Include]:
        """The included files, by rising precedence. Terragrunt allows only one level."""
        if self._includes is None:
            self._includes = []  # An include's path cannot depend on includes.
            self._includes = [self._include(block) for block in self.blocks("include")]
        return self._includes

    def _include(self, block: Block) -> Include:
        arguments = self.arguments(block)
        path = self.evaluate(arguments.get("path"))
        file = (
            self.unit.open(in_repository(self.folder, path))
            if isinstance(path, str)
            else _outside("the included file is not known", self.folder, path)
        )
        config = (
            file
            if isinstance(file, Unknown)
            else TerragruntConfig(self.unit, file, self.folder, True)
        )
        return Include(
            "".join(block.labels), config, self.evaluate(arguments.get("merge_strategy"))
        )

    @cached_property
    def exposed(self) -> Value:
        """What `read_terragrunt_config` and an exposed `include` give."""
        items = {name: self.evaluate(argument) for name, argument in assignments(self.file).items()}
        items["locals"] = self._local.force()
        items["dependency"] = self._resolve_dependency()
        for type in ("terraform", "remote_state"):
            for block in self.blocks(type):
                items[type] = Map({n: self.evaluate(a) for n, a in self.arguments(block).items()})
        if any(include.strategy != "no_merge" for include in self.includes):
            reason = Reason(Cause.UNSUPPORTED, "inputs of a read file that includes another")
            items["inputs"] = derived(self.file.path, items.get("inputs"), reason=reason)
        return Map(items)

    def _resolve(self, name: str) -> Operand:
        match name:
            case "local":
                return self._local
            case "dependency":
                return self._resolve_dependency()
            case "include":
                configs = {include.label: include.config for include in self.includes}
                exposed = Namespace(configs, lambda label: _exposed(configs[label]))
                return exposed.attribute("") if "" in configs else exposed
        return _outside(f"Terragrunt's {name}", self.folder)

    def _resolve_dependency(self) -> Value:
        """Return `dependency`, which is unknown.

        Outputs are in another unit's state. Mocks are not used: they are not what is applied.
        """
        arguments = (
            self.arguments(block).get("config_path") for block in self.blocks("dependency")
        )
        paths = [argument.text for argument in arguments if argument]
        return _outside("a Terragrunt dependency", self.folder, *sorted(paths))

    def _functions(self) -> dict[str, Callable[[Sequence[Value]], Value]]:
        """Return Terragrunt's functions whose arguments are strings, but for a last default."""
        here, origin = self.folder, self.unit.folder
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
            "get_env": self._get_env,
            "find_in_parent_folders": self._find_in_parent_folders,
            "read_terragrunt_config": self._read_terragrunt_config,
            "read_tfvars_file": self._read_tfvars_file,
            "mark_as_read": lambda path: path,
        }
        bodies |= {name: partial(_outside, f"{name}()", here) for name in _FROM_OUTSIDE}
        return {name: partial(_apply, name, body) for name, body in bodies.items()}

    def _parent(self, label: str) -> str:
        for include in self.includes:
            if label in ("", include.label):
                if isinstance(include.config, Unknown):
                    raise EvalError("the included file cannot be read")
                return folder_of(include.config.file.path)
        return folder_of(self.file.path)

    def _get_env(self, name: str, *default: Value) -> Value:
        """Return what `get_env` gives, never from our own environment.

        The folder says which environment a unit is in.
        """
        folder = _ENVIRONMENT_FOLDER.search(self.unit.folder)
        if folder and _NAMES_ENVIRONMENT.fullmatch(name):
            return folder[1]
        if default and default[0] != "":
            return default[0]
        return derived("get_env", name, reason=Reason(Cause.INPUT, f"environment variable {name}"))

    def _find_in_parent_folders(self, name: str = TERRAGRUNT_FILE, *fallback: Value) -> Value:
        for folder in ancestors(self.folder):
            path = in_repository(folder, name)
            if path and (self.unit.exists(path) or self._is_folder(path)):
                return absolute(path, ".")
        return (
            fallback[0] if fallback else _outside(f"{name} is not in the repository", self.folder)
        )

    def _is_folder(self, path: str) -> bool:
        try:
            return self.unit.loader.tree.is_folder(path)
        except Unreadable:
            return False

    def _read_terragrunt_config(self, name: str, *default: Value) -> Value:
        path = in_repository(self.folder, name)
        if path and self._is_folder(path):
            path = join(path, TERRAGRUNT_FILE)
        if path and default and not self.unit.exists(path):
            return default[0]
        if isinstance(file := self.unit.open(path), Unknown):
            return file
        configs = self.unit.configs
        if file.path not in configs:
            reason = Reason(Cause.ERROR, f"{file.path} reads itself")
            configs[file.path] = derived(file.document.text, reason=reason)
            configs[file.path] = TerragruntConfig(self.unit, file, folder_of(file.path)).exposed
        return configs[file.path]

    def _read_tfvars_file(self, name: str) -> Value:
        if isinstance(file := self.unit.open(in_repository(self.unit.folder, name)), Unknown):
            return file
        values = Map({n: value_of(a, EvalContext()) for n, a in assignments(file).items()})
        return encode_json(unmark(values)) if is_known(values) else derived("jsonencode", values)


def _exposed(config: TerragruntConfig | Unknown) -> Value:
    return config if isinstance(config, Unknown) else config.exposed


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
