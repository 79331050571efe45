"""A module's usage with its trials, and with its callers in other repositories."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import replace

from pipeline.analysis.tracing import TracedGroup
from pipeline.fix.usage import ModuleUsage, ModuleUse, Scenario, Trial
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.states.recorded import RecordedState


class OutsideUsage(ModuleUsage):
    """A group of another repository. Only its calls are known of its lineage."""

    def environments(self, module: Module) -> list[Environment]:
        on_the_way = set(self.with_callers(module))
        return [
            each
            for each in (*self.group.environments, *self._unplanned)
            if each.root_module(self.loader) in on_the_way and not self.roles.is_example(each.root)
        ]

    def _counts_for(self, caller: Module | str, module: Module) -> bool:
        is_ours = isinstance(caller, Module) and caller.tree is not self.loader.tree
        return is_ours or not self.roles.is_example(
            caller if isinstance(caller, str) else caller.folder
        )


def outside_usages(usage: ModuleUsage, _: None) -> list[OutsideUsage]:
    """Return the groups of other repositories that may call this one's modules."""
    loaders, found = usage.others.loaders(usage.loader), []
    for repo, caller in usage.others.callers.items():
        project = replace(caller.project, loader=(loader := loaders[repo]))
        for folders, environments in caller.environments.items():
            modules = [loader.module(folder) for folder in folders]
            roots = dict.fromkeys([*modules, *(each.root_module(loader) for each in environments)])
            lineage = Lineage(loader, project.catalogue, roots, ())
            found.append(OutsideUsage(TracedGroup(project, modules, environments, lineage, ())))
    return found


def outside_callers(usage: ModuleUsage, module: Module) -> list[OutsideUsage]:
    """Return the groups of other repositories that lead to the module."""
    return [each for each in usage.once(outside_usages, None) if each.environments(module)]


class WiderUsage(ModuleUsage):
    """The usage in which a library's own inputs give way to `trials`.

    Callers in other repositories are among the uses, and callers out of sight are left to a flag.
    A library in `settled` decides the list itself, and so counts as any other caller.
    """

    def __init__(
        self,
        base: ModuleUsage,
        trials: Sequence[Trial] = (),
        settled: Set[Environment] = frozenset(),
    ) -> None:
        super().__init__(base.group, base.others, base.secrets)
        self._base, self._trials, self._settled = base, trials, settled
        self.positions, self.roles = base.positions, base.roles

    @property
    def is_widened(self) -> bool:
        return True

    def outside(self, module: Module) -> Sequence[ModuleUsage]:
        return outside_callers(self._base, module)

    def owner(self, environment: Environment) -> ModuleUsage:
        others = self._base.once(outside_usages, None)
        return next((each for each in others if each.has(environment)), self._base)

    def with_callers(self, module: Module) -> list[Module]:
        return self._base.with_callers(module)

    def environments(self, module: Module) -> list[Environment]:
        return self._base.environments(module)

    def is_library(self, environment: Environment) -> bool:
        return environment not in self._settled and self.owner(environment).is_library(environment)

    def recorded(self, environment: Environment) -> RecordedState:
        return self._base.recorded(environment)

    def evaluation(
        self, environment: Environment, scenario: Scenario = Scenario.AS_WRITTEN
    ) -> Evaluation:
        return self.owner(environment).evaluation(environment, scenario)

    def _uses(self, about: tuple[Module, Scenario]) -> list[ModuleUse]:
        module, scenario = about
        uses = [u for each in (self._base, *self.outside(module)) for u in each.uses(*about)]
        if scenario is not Scenario.AS_WRITTEN:
            return uses
        trials = (ModuleUse(each, self.evaluation(each).root) for each in self._trials)
        real = (use for use in uses if not self.is_library(use.environment))
        return [*real, *(use for use in trials if use.module.module is module)]
