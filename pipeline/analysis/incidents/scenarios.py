"""The root modules and environments in which a block is evaluated before and after a commit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from pipeline.analysis.incidents.assumptions import state_of
from pipeline.analysis.incidents.revisions import Revision, closure
from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.configs.model import Module, Problem
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.lookup import managed
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.plan.changes import BlockName
from pipeline.terraform.plan.moves import Moves
from pipeline.terraform.states.inferred import InferredState


class EnvironmentChange:
    """One environment before and after a commit.

    Both sides are evaluated as if applied, so an ID is known by the instance that has it.
    """

    def __init__(self, before: InferredState, after: InferredState) -> None:
        self._state = before
        self.before, self.after = before.configuration, after.configuration
        self.root, self.environment = self.after.environment.root, self.after.environment.name

    @cached_property
    def _moves(self) -> Moves:
        return Moves(self._state, self.after)

    def destination(self, prior: Instance) -> Address:
        """Return where `moved` blocks take an instance. A module's goes where its resources do."""
        inner = next(managed(prior.child), prior) if prior.child else prior
        address = self._moves.destination(inner.address)
        depth = len(address) - len(inner.address) + len(prior.address)
        return address[:depth] if depth > 0 else prior.address


class PriorBlock(NamedTuple):
    """A block, as it was, in one instance of its module."""

    scenario: EnvironmentChange
    block: ExpandedBlock

    def within(self, route: Sequence[str]) -> Iterator[PriorBlock]:
        """Yield the block at the end of the route, in each instance of this module call."""
        if not route:
            yield self
            return
        for instance in self.block.instances():
            if instance.child and (block := instance.child.block(route[0])):
                yield from PriorBlock(self.scenario, block).within(route[1:])


class Scenarios:
    def __init__(self, before: Revision, after: Revision) -> None:
        self._before, self._after = before, after
        self._environments: dict[str, list[tuple[Environment, Environment]]] = {}
        self._scenarios: dict[tuple[str, bool], list[EnvironmentChange]] = {}
        self.problems: list[Problem] = []

    def prior_blocks(
        self, name: BlockName, origins: Set[str], flags_on: bool = False
    ) -> list[PriorBlock]:
        """Return the block in each root module that reaches both it and one of `origins`."""
        found = self._prior_blocks(name, self._roots(name.folder, origins), flags_on)
        # A module that is called for each element of an empty default is still someone's library.
        if flags_on and not found and name.folder in origins:
            return self._prior_blocks(name, [name.folder], flags_on)
        return found

    def _prior_blocks(
        self, name: BlockName, folders: list[str], flags_on: bool
    ) -> list[PriorBlock]:
        leading = closure(self._before.callers, [name.folder])
        return [
            PriorBlock(scenario, block)
            for root in folders
            for scenario in self._of_root(root, flags_on)
            for block in self._blocks(scenario.before.root, name, leading)
        ]

    def beside(self, folder: str, origins: Set[str]) -> Set[str]:
        """Return those of `origins` that are the folder, call it or are called by it."""
        graphs = (self._after.callers, self._after.callees)
        return origins & {folder}.union(*(graph.get(folder, ()) for graph in graphs))

    def _roots(self, folder: str, origins: Set[str]) -> list[str]:
        """Return the root modules that reach the folder and one of `origins`.

        Examples and tests count only for their own edits, so a library stands on its own.
        """
        callers = self._after.callers
        reaching = closure(callers, [folder]) & closure(callers, origins)
        own = {folder, *origins}
        is_example = self._after.project.conventions.is_example
        if not any(map(is_example, own)):
            real = {f: {c for c in callers.get(f, ()) if not is_example(c)} for f in reaching}
            reaching &= closure(real, own)
        return self._after.project.roots(sorted(reaching))

    def _of_root(self, root: str, flags_on: bool) -> list[EnvironmentChange]:
        if (root, flags_on) not in self._scenarios:
            pairs = self._environments_of(root)
            self._scenarios[root, flags_on] = [self._scenario(*p, flags_on) for p in pairs]
        return self._scenarios[root, flags_on]

    def _environments_of(self, root: str) -> list[tuple[Environment, Environment]]:
        if root not in self._environments:
            was, now = (
                {each.name: each for each in side.project.environments(root)}
                for side in (self._before, self._after)
            )
            self._environments[root] = [(was[name], now[name]) for name in now if name in was]
            self.problems += [p for e in (*was.values(), *now.values()) for p in e.problems]
        return self._environments[root]

    def _scenario(self, was: Environment, now: Environment, flags_on: bool) -> EnvironmentChange:
        old, new = self._before.loader, self._after.loader
        # Nobody can have set a variable that the commit adds.
        settable = old.module(was.module).variables.keys() & new.module(now.module).variables.keys()
        self.problems += new.module(now.module).problems
        return EnvironmentChange(
            state_of(old, was, self._after.project.catalogue, settable, flags_on),
            state_of(new, now, self._after.project.catalogue, settable, flags_on),
        )

    def _blocks(
        self, module: ModuleInstance, name: BlockName, via: Set[str]
    ) -> Iterator[ExpandedBlock]:
        self.problems += module.module.problems
        if module.module.folder == name.folder:
            yield from filter(None, [module.block(name.address)])
            return
        for call in module.module.calls.values():
            if self._before.target(module.module.folder, call) in via:
                for instance in module.block_for(call).instances():
                    if instance.child:
                        yield from self._blocks(instance.child, name, via)

    def modules(self, folder: str) -> tuple[Module, Module]:
        """Return the module before and after the commit."""
        old, new = self._before.loader.module(folder), self._after.loader.module(folder)
        self.problems += [*old.problems, *new.problems]
        return old, new


def successor(prior_block: PriorBlock, address: str) -> ExpandedBlock | None:
    """Return the block of that address after the commit, where `moved` blocks take the module
    around.
    """
    scenario, parent = prior_block.scenario, prior_block.block.parent
    routes = [parent.address]
    if parent.call and (first := next(iter(prior_block.block.instances()), None)):
        routes.insert(0, scenario.destination(first)[:-1])
    for route in routes:
        module: ModuleInstance | None = scenario.after.root
        for step in route:
            call = module.block(step.name) if module else None
            is_there = call and step.key in call.expansion.elements
            module = call.instance(step.key).child if call and is_there else None
        if module and module.module.folder == parent.module.folder:
            return module.block(address)
    return None
