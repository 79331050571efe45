"""Finds the moves for one environment, and checks them with the plan engine.

A follower's arguments match only once its leader has moved, so matching and planning take turns.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

from pipeline.analysis.moves.costs import cost, is_no_worse
from pipeline.analysis.moves.counterparts import Counterparts
from pipeline.analysis.moves.leftovers import completed
from pipeline.analysis.moves.matching import AddressPair, Matching
from pipeline.analysis.moves.moved_state import MovedState, Relocation
from pipeline.analysis.moves.obstacles import (
    IMPORTED,
    TOO_MANY,
    WOULD_BE_WORSE,
    MoveObstacle,
    alike,
    own_causes,
    still_replaced,
)
from pipeline.terraform.configs.addresses import EVERY, Address, names_of
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.imports import imports_in
from pipeline.terraform.evaluation.lookup import locate, managed
from pipeline.terraform.plan.changes import Action, Change, Plan, Why
from pipeline.terraform.plan.moves import Moves, Names
from pipeline.terraform.plan.prediction import Prediction

Statements = Mapping[Module, Sequence[AddressPair]]
"""The ends of further `moved` blocks, by the module that has them."""

_MAX_ROUNDS = 24
_MAX_RETRIES = 6


@dataclass(frozen=True)
class FoundMoves:
    """Where the instances should go that would not get there by themselves, and the plan then."""

    relocation: Relocation
    plan: Plan
    obstacles: tuple[MoveObstacle, ...] = ()


class MoveSearch:
    """The search in one environment, which leaves the `frozen` blocks where they are.

    `natural` is where each prior ends up without new moves, and `unmoved` is the plan then.
    """

    def __init__(self, prediction: Prediction, frozen: Set[Names] = frozenset()) -> None:
        self.prediction = prediction
        self._frozen = frozen
        self._stored = list(prediction.before.instances(lambda _: True))
        # A call that is not followed stands for all that a state file lists within it.
        calls = {each.address for each in self._stored if each.is_module}
        self.priors = [
            each
            for each in self._stored
            if not any(each.address[:end] in calls for end in range(1, len(each.address)))
        ]
        destination = prediction.actions.moves.destination
        self.natural = {prior.address: destination(prior.address) for prior in self.priors}

    @cached_property
    def found(self) -> FoundMoves:
        return self._find(self._frozen)

    def without(self, blocks: Iterable[Names]) -> MoveSearch:
        """Return a search that leaves these blocks where they are too."""
        return MoveSearch(self.prediction, {*self._frozen, *blocks})

    def _find(self, frozen: Set[Names]) -> FoundMoves:
        """Return moves that make the plan no worse."""
        first = self._attempt(frozen, reuses=False)
        if not first.relocation:
            return first
        if imported := self._imported_again(first.relocation):
            rest = self._find({*frozen, *map(names_of, imported)})
            stuck = (MoveObstacle(prior, IMPORTED) for prior in imported)
            return replace(rest, obstacles=(*rest.obstacles, *stuck))
        found = first
        if not is_no_worse(first.plan, self.unmoved):
            found = self._second_best(first, frozen)
        is_stuck = any(each.is_replaced for each in found.obstacles)
        # With an equal plan the right objects are still kept, unless they are replaced anyway.
        if is_stuck and cost(found.plan)[:2] >= cost(self.unmoved)[:2]:
            return replace(found, relocation={}, plan=self.unmoved)
        return found

    def moves_after(self, relocation: Relocation, added: Statements | None = None) -> Moves:
        """Return what `moved` blocks do once the state has been relocated."""
        state = MovedState(self.prediction.before, self._stored, relocation)
        return Moves(state, self.prediction.after, added)

    def by_hand(self, wanted: Relocation, added: Statements | None = None) -> Relocation:
        """Return the instances to relocate, so that `moved` blocks take the others as `wanted`.

        Terraform skips the move of a whole block if part of its target exists, so relocating
        one instance can strand others that were on their way.
        """
        final, relocation = self.natural | dict(wanted), dict[Address, Address]()
        while True:
            moves = self.moves_after(relocation, added)
            waiting = (prior for prior in final if prior not in relocation)
            astray = {p: final[p] for p in waiting if moves.destination(p) != final[p]}
            targets = {*relocation.values(), *astray.values()}
            astray |= {p: final[p] for p in targets if p in final and p not in relocation}
            if not astray:
                return {prior: target for prior, target in relocation.items() if prior != target}
            relocation |= astray

    @cached_property
    def unmoved(self) -> Plan:
        return self.prediction.plan()

    @cached_property
    def _outdated(self) -> set[Address]:
        """The module instances in which the state has other keys than the source, or is ahead."""
        actions, found = self.prediction.actions, set[Address]()
        for prior in self.priors:
            keyed = [at for at, step in enumerate(prior.address) if step.key is not None]
            if not (keyed and prior.stored):
                continue
            if prior.configured and any(map(prior.lags, prior.argument_names)):
                new = locate(actions.after, self.natural[prior.address])
                is_outdated = isinstance(new, Instance) and actions.of(new).most is None
            else:
                is_outdated = not prior.configured
            found.update(prior.address[:at] for at in keyed if is_outdated)
        return found

    def _imported_again(self, relocation: Relocation) -> list[Address]:
        """Return the priors whose move would let an `import` block bring them in a second time."""
        targets = {each.to for each in imports_in(self.prediction.after.root)}
        vacated = targets.difference(relocation.values()) & self._declared
        return [prior for prior in relocation if self.natural[prior] in vacated]

    def _second_best(self, first: FoundMoves, frozen: Set[Names]) -> FoundMoves:
        """Return the best that is no worse, with objects reused or with a block left out."""
        blocks = list(dict.fromkeys(map(names_of, first.relocation)))
        attempts = [self._attempt(frozen, reuses=True)]
        if not is_no_worse(attempts[0].plan, self.unmoved) and len(blocks) > 1:
            attempts += [self._attempt({*frozen, b}, reuses=True) for b in blocks[:_MAX_RETRIES]]
        safe = [each for each in attempts if is_no_worse(each.plan, self.unmoved)]
        best = min(safe, key=lambda each: cost(each.plan), default=None)
        best = best or FoundMoves({}, self.unmoved, first.obstacles)
        moving = set(map(names_of, best.relocation))
        left = {names_of(p): p for p in first.relocation if names_of(p) not in moving}
        worse = [MoveObstacle(prior, WOULD_BE_WORSE) for prior in left.values()]
        return replace(best, obstacles=(*best.obstacles, *worse))

    def _attempt(self, frozen: Set[Names], reuses: bool) -> FoundMoves:
        prediction, plan = self.prediction, self.unmoved
        forgotten = {c.moved_from or c.steps for c in plan.changes if c.action is Action.FORGET}
        movable = [p for p in self.priors if names_of(p.address) not in frozen]
        movable = [p for p in movable if p.address not in forgotten or self._is_declared(p.address)]
        final, pairs = dict(self.natural), dict[Address, Address]()
        ruled_out: set[AddressPair] = set()
        obstacles: list[MoveObstacle] = []
        concerned: set[Names] = set()
        for _ in range(_MAX_ROUNDS):
            counterparts = Counterparts(
                prediction.before.configuration, prediction.after, pairs, self._outdated
            )
            concerned |= {names_of(change.steps) for change in plan.changes}
            for old, new in counterparts.of.items():
                if self.natural.get(old, new.address) != new.address:
                    concerned |= {names_of(self.natural[old]), names_of(new.address)}
            priors = [p for p in movable if names_of(self.natural[p.address]) in concerned]
            chosen = {prior.address for prior in priors}
            held = {at for prior, at in self.natural.items() if prior not in chosen}
            instances = [
                each
                for each in managed(prediction.after.root)
                if names_of(each.address) in concerned and each.address not in held
            ]
            matching = Matching(
                priors, instances, self.natural, prediction.actions, counterparts, ruled_out
            )
            pairs = matching.pairs
            staying = {p: at for p, at in self.natural.items() if p not in chosen}
            is_removed = (lambda _: False) if reuses else counterparts.is_gone
            proposed = completed(staying | pairs, self.natural, self._declared, is_removed)
            if proposed != final:
                final = proposed
                prediction, plan = self._planned(final)
            elif hopeless := self._hopeless(pairs, plan):
                ruled_out |= set(hopeless)
                obstacles += [still_replaced(old, each) for (old, _), each in hopeless.items()]
            else:
                break
        obstacles += [alike(prior, others) for prior, others in matching.alike.items()]
        if matching.is_cut_short and any(change.is_collateral for change in plan.changes):
            obstacles.append(MoveObstacle((), TOO_MANY))
        return FoundMoves(self._differing(final), plan, tuple(obstacles))

    @cached_property
    def _declared(self) -> set[Address]:
        return {instance.address for instance in managed(self.prediction.after.root)}

    def _is_declared(self, prior: Address) -> bool:
        return names_of(self.natural[prior]) in self._declared_blocks

    @cached_property
    def _declared_blocks(self) -> set[Names]:
        return set(map(names_of, self._declared))

    def _differing(self, final: Relocation) -> Relocation:
        return {prior: target for prior, target in final.items() if target != self.natural[prior]}

    def _planned(self, final: Relocation) -> tuple[Prediction, Plan]:
        if not (wanted := self._differing(final)):
            return self.prediction, self.unmoved
        after = self.prediction.after
        state = MovedState(self.prediction.before, self._stored, self.by_hand(wanted))
        prediction = Prediction(state, after.loader, after.environment, after.catalogue)
        return prediction, prediction.plan()

    def _hopeless(self, pairs: Relocation, plan: Plan) -> dict[AddressPair, Change]:
        """Return the moves after which the instance is replaced anyway, causes before effects."""
        replaced = {
            c.steps: c
            for c in plan.changes
            if c.expected is Action.REPLACE and c.why is not Why.RECURRING
        }
        found = {
            (prior, target): replaced[target]
            for prior, target in self._differing(pairs).items()
            if target in replaced and all(step.key is not EVERY for step in target)
        }
        causes = {pair: change for pair, change in found.items() if own_causes(change)}
        return causes or found
