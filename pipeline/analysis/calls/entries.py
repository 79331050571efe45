"""Where audited code hands over to a third-party module: a module block, or a Terragrunt unit."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.values.model import Value

UNIT_ADDRESS = "terraform.source"


class CallPlace(NamedTuple):
    """The block that a finding on a call is reported at."""

    repo: str
    folder: str
    address: str


def place_of(module: Module, call: Declaration) -> CallPlace:
    return CallPlace(module.tree.repo, module.folder, call.address)


class ModuleEntry(NamedTuple):
    """An instance of a third-party module that audited code calls, or that a unit runs."""

    instance: ModuleInstance

    @property
    def module(self) -> Module:
        return self.instance.module

    @property
    def place(self) -> CallPlace:
        if call := self.instance.call:
            return place_of(call.block.parent.module, call.declaration)
        evaluation = self.instance.evaluation
        return CallPlace(evaluation.loader.tree.repo, evaluation.environment.root, UNIT_ADDRESS)

    @property
    def inputs(self) -> Collection[str]:
        """The names of the inputs that are passed."""
        call = self.instance.call
        environment = self.instance.evaluation.environment
        return call.declaration.body.arguments if call else environment.variables

    def value(self, name: str) -> Value:
        """Return what is passed as one of the `inputs`."""
        if call := self.instance.call:
            return call.argument(name)
        return self.instance.evaluation.environment.variables[name].value
