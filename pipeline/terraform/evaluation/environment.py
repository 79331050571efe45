"""What a root module is evaluated with: a workspace, and values for its variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Declaration, Module, Problem
from pipeline.terraform.configs.tools import Tool, tool_of
from pipeline.terraform.values.model import Map, Value

if TYPE_CHECKING:
    from pipeline.terraform.evaluation.stored import StateFile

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
    With `in_any_workspace`, `terraform.workspace` is unknown. `state` is its state file, if that
    is at hand. `remote_outputs` is given the arguments of a `terraform_remote_state`, and returns
    the outputs of the state that they name, if that is at hand.

    The rest is Terragrunt's. A unit `lacks_source` if that is out of reach, and has a problem that
    says why. `remote` is its source, if that is followed out of the unit's `repo`.
    `added` are the blocks that the unit generates or copies beside its source, `replaces` tells
    whether any of them stand in for the source's own, and `assembled` is the module with them all.
    `unassumed` is what is known without guesses of each input that has `assumptions`, or may have.
    """

    root: str
    name: str
    module: str
    workspace: str = DEFAULT
    variables: Mapping[str, Input] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    is_terragrunt: bool = False
    var_files: tuple[str, ...] = ()
    lacks_source: bool = False
    remote: Module | None = None
    repo: str | None = None
    assembled: Module | None = None
    added: tuple[Declaration, ...] = ()
    replaces: bool = False
    unassumed: Mapping[str, Input] = field(default_factory=dict)
    stated_tool: Tool | None = None
    in_any_workspace: bool = False
    state: StateFile | None = None
    remote_outputs: Callable[[Map], Map | None] | None = None

    def tool(self, loader: Loader) -> Tool | None:
        """Return the program that runs the root module, if anything says which."""
        return tool_of(loader, self.root, self.root_module(loader), self.stated_tool)

    def root_module(self, loader: Loader) -> Module:
        """Return the module that Terraform is run on."""
        return self.assembled or self.remote or loader.module(self.module)

    def added_variable(self, name: str) -> Declaration | None:
        return next((each for each in self.added if each.address == f"var.{name}"), None)

    def without_assumptions(self) -> dict[str, Input]:
        """Return the variables as they are if no environment variable may be guessed."""
        sure = {name: given for name, given in self.variables.items() if not given.assumptions}
        return {**self.variables, **self.unassumed, **sure}

    @property
    def assumptions(self) -> tuple[str, ...]:
        """The guesses at environment variables that any of its inputs rests on."""
        guesses = {
            each for given in self.without_assumptions().values() for each in given.assumptions
        }
        return tuple(sorted(guesses))
