"""A group of folders that call each other, traced, and every place where a module is in use."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from pipeline.analysis.identity.positional import positional
from pipeline.analysis.tracing import TracedGroup
from pipeline.conventions import Conventions
from pipeline.fix.reasons import Declined
from pipeline.hcl.syntax import Document
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.overlay import EditedLoader
from pipeline.terraform.evaluation.environment import Environment, Input
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.repetitions import Repetition, repetitions
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.roots.environments import has_backend
from pipeline.terraform.values.model import Cause, Reason, Unknown

_LIBRARY_FOLDERS = frozenset({"module", "modules", "_modules", "terraform-modules"})
_REGISTRY_NAME = re.compile(r"(?:^|[/+])terraform-(?:aws|google|azurerm|oci|kubernetes)-[^/+]+$")
_ANOTHER_WORKSPACE = "another-workspace"

About = TypeVar("About", bound=Hashable)
Answer = TypeVar("Answer")


class ModuleUse(NamedTuple):
    """One instance of a module in one environment."""

    environment: Environment
    module: ModuleInstance


@dataclass(eq=False)
class ModuleUsage:
    modules: Sequence[Module]
    planned: Sequence[Environment]
    lineage: Lineage
    traced: Sequence[Repetition]
    conventions: Conventions
    _evaluations: dict[tuple[Environment, str], Evaluation] = field(default_factory=dict)
    _answers: dict[tuple[Any, Hashable], object] = field(default_factory=dict)

    @staticmethod
    def of(group: TracedGroup) -> ModuleUsage:
        return ModuleUsage(
            group.modules,
            group.environments,
            group.lineage,
            group.repetitions,
            group.project.conventions,
        )

    def once(self, question: Callable[[ModuleUsage, About], Answer], about: About) -> Answer:
        """For what each block of a module would ask again. A refusal is remembered too."""
        if (question, about) not in self._answers:
            try:
                self._answers[question, about] = question(self, about)
            except Declined as declined:
                self._answers[question, about] = declined
        if isinstance(answer := self._answers[question, about], Declined):
            raise answer.with_traceback(None)
        return cast(Answer, answer)

    @property
    def loader(self) -> Loader:
        return self.lineage.loader

    @property
    def catalogue(self) -> Catalogue:
        return self.lineage.catalogue

    def loader_with(self, files: Mapping[str, Document]) -> Loader:
        return EditedLoader(self.loader, files)

    def edited(self, files: Mapping[str, Document]) -> ModuleUsage:
        """No fix makes a block positional, so only those that are now are traced again."""
        loader, picks = self.loader_with(files), self.lineage.reads.picks_for_call.values()
        addresses = {each.declaration.address for each in positional(self.traced, self.conventions)}
        addresses |= {reader.address for readers in picks for reader in readers.values()}
        modules = [loader.module(module.folder) for module in self.modules]
        lineage = Lineage(loader, self.catalogue, modules, self.planned)
        traced = repetitions(lineage, lambda _, block: block.address in addresses)
        return ModuleUsage(modules, self.planned, lineage, traced, self.conventions)

    def with_callers(self, module: Module) -> list[Module]:
        """The module and all above it. Examples and tests are callers only of their own kind."""
        return self.once(ModuleUsage._with_callers, module)

    def _with_callers(self, module: Module) -> list[Module]:
        found = [module]
        for each in found:
            for caller, _ in self.lineage.callers.get(each, ()):
                if caller not in found and self.conventions.is_example(
                    caller.folder
                ) <= self.conventions.is_example(module.folder):
                    found.append(caller)
        return found

    def environments(self, module: Module) -> list[Environment]:
        """Those that reach the module. A library stands in for the callers that we cannot see."""
        folders = {each.folder for each in self.with_callers(module)}
        return [
            each
            for each in (*self.planned, *self._unplanned)
            if each.module in folders
            and self.conventions.is_example(each.root) <= self.conventions.is_example(module.folder)
        ]

    @cached_property
    def _unplanned(self) -> list[Environment]:
        planned = {
            each.module for each in self.planned if not self.conventions.is_example(each.root)
        }
        return [
            Environment(module.folder, "default", module.folder)
            for module in self.modules
            if module.files
            and not self.conventions.is_example(module.folder)
            and module.folder not in planned
            if len(self.with_callers(module)) == 1
        ]

    def is_library(self, environment: Environment) -> bool:
        """Whether its root is there to be called, and nothing shows that it is ever applied."""
        return self.once(ModuleUsage._is_library, environment)

    def _is_library(self, environment: Environment) -> bool:
        if environment in self._unplanned:
            return True
        module = self.loader.module(environment.module)
        if environment.variables or environment.root != environment.module:
            return False
        if has_backend(module) or module.of_kind("provider"):
            return False
        is_shelved = not _LIBRARY_FOLDERS.isdisjoint(module.folder.split("/"))
        return (is_shelved or self.is_published) and not self.conventions.is_example(module.folder)

    @cached_property
    def is_published(self) -> bool:
        """Laid out or named as a registry wants: the repository itself is the module."""
        top = [module for module in self.modules if module.folder == "."]
        is_called = any(self.lineage.callers.get(module) for module in top)
        return is_called or bool(top and _REGISTRY_NAME.search(self.loader.tree.repo))

    def uses(self, module: Module, supposing: str = "") -> list[ModuleUse]:
        """`supposing` is "overrides" (no root variable keeps its default) or "workspace" (the
        default workspace is not the one in use).
        """
        return self.once(ModuleUsage._uses, (module, supposing))

    def _uses(self, about: tuple[Module, str]) -> list[ModuleUse]:
        module, supposing = about
        return [
            ModuleUse(environment, instance)
            for environment in self.environments(module)
            for instance in self.instances(self._evaluation(environment, supposing), module)
        ]

    def instances(self, evaluation: Evaluation, module: Module) -> Iterator[ModuleInstance]:
        on_the_way = set(self.with_callers(module))
        waiting = [evaluation.root]
        for instance in waiting:
            if instance.module is module:
                yield instance
                continue
            for call in instance.module.calls.values():
                if self.loader.child(instance.module, call) in on_the_way:
                    waiting += [i.child for i in instance.block_for(call).instances() if i.child]

    def _evaluation(self, environment: Environment, supposing: str) -> Evaluation:
        supposed = environment
        if supposing == "overrides":
            names = self.loader.module(environment.module).variables
            overrides = {name: _override(name) for name in names}
            supposed = replace(environment, variables={**overrides, **environment.variables})
        elif supposing == "workspace" and environment.workspace == "default":
            supposed = replace(environment, workspace=_ANOTHER_WORKSPACE)
        else:
            supposing = ""
        if (environment, supposing) not in self._evaluations:
            evaluation = Evaluation(self.loader, supposed, self.catalogue)
            self._evaluations[environment, supposing] = evaluation
        return self._evaluations[environment, supposing]


def _override(name: str) -> Input:
    return Input(Unknown(f"var.{name}", frozenset([Reason(Cause.INPUT, f"var.{name}")])), "")


def describe(environment: Environment) -> str:
    root = "the top folder" if environment.root == "." else environment.root
    return root if environment.name == "default" else f"{root} ({environment.name})"
