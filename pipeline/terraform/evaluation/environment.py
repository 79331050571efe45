"""What a root module is evaluated with: a workspace, and values for its variables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from pipeline.terraform.configs.model import Argument, Problem
from pipeline.terraform.values.model import Value

DEFAULT = "default"


@dataclass(frozen=True)
class Input:
    """A root variable's value, not yet converted to its type, and where it is set.

    `argument` is the assignment, if the value is written out there. `assumptions` names each guess
    at an environment variable that the value rests on, as in `the default of get_env("ZONES")`.
    """

    value: Value
    path: str
    line: int | None = None
    argument: Argument | None = None
    assumptions: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Environment:
    """A root module with one set of inputs, and so one state.

    `module` is the folder with the Terraform files; it differs from `root` under Terragrunt.
    A `failed` problem is a file that could not be read; the variables it might set are unknown.
    A `skipped` one says what was left out. `var_files` are the variables files that it loads.
    """

    root: str
    name: str
    module: str
    workspace: str = DEFAULT
    variables: Mapping[str, Input] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    is_terragrunt: bool = False
    var_files: tuple[str, ...] = ()

    @property
    def assumptions(self) -> tuple[str, ...]:
        """The guesses at environment variables that any of its inputs rests on."""
        guesses = {each for given in self.variables.values() for each in given.assumptions}
        return tuple(sorted(guesses))
