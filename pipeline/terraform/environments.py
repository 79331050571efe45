"""The sets of inputs that a root module is planned with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from pipeline.terraform.model import Argument, Problem
from pipeline.terraform.values import Value


@dataclass(frozen=True)
class Input:
    """A root variable's value, not yet converted to its type, and where it is set."""

    value: Value
    path: str
    line: int | None = None
    argument: Argument | None = None


@dataclass(frozen=True, eq=False)
class Environment:
    """`module` is the folder with the Terraform files; it differs from `root` under Terragrunt."""

    root: str
    name: str
    module: str
    workspace: str = "default"
    variables: Mapping[str, Input] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class StatedEnvironment:
    """From the config. `root` is a glob of folders; `variables` holds plain Python data."""

    root: str
    name: str
    var_files: tuple[str, ...] = ()
    workspace: str = "default"
    variables: Mapping[str, object] = field(default_factory=dict)
