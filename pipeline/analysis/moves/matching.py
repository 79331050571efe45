"""Pairs the instances of a state with those of an edited configuration, best evidence first."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import product

from pipeline.analysis.moves.counterparts import Counterparts
from pipeline.analysis.moves.keys import names_something
from pipeline.analysis.moves.likeness import (
    arguments_of,
    elements_of,
    is_same_object,
    keys_of,
    may_take_key,
    may_take_name,
)
from pipeline.terraform.configs.addresses import Address, names_of
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.lookup import declaration_at
from pipeline.terraform.plan.actions import PlannedActions
from pipeline.terraform.plan.changes import Action
from pipeline.terraform.states.prior import PriorInstance

AddressPair = tuple[Address, Address]
_Test = Callable[[PriorInstance, Instance], bool]
_Side = PriorInstance | Instance

MAX_COMPARISONS = 40_000

# What decides between candidates that are otherwise alike.
_TIE_BREAKERS: tuple[Callable[[_Side], Hashable], ...] = (
    lambda _: None,
    lambda each: each.address[:-1],
    lambda each: (each.address[:-1], elements_of(each)),
    lambda each: (each.address[:-1], keys_of(each.address)),
    lambda each: (each.address[-1].name, elements_of(each)),
    elements_of,
    lambda each: (each.address[-1].name, keys_of(each.address)),
    lambda each: keys_of(each.address),
)


class Matching:
    """The instance that each prior should become, as the arguments stand in one plan.

    `natural` is where each prior ends up without new moves. No pair in `ruled_out` is made.
    `alike` has the priors that several instances fit equally well, and `is_cut_short` says that
    there were too many to compare each with each.
    """

    def __init__(
        self,
        priors: Sequence[PriorInstance],
        instances: Sequence[Instance],
        natural: Mapping[Address, Address],
        actions: PlannedActions,
        counterparts: Counterparts,
        ruled_out: Set[AddressPair],
    ) -> None:
        self.pairs: dict[Address, Address] = {}
        self.alike: dict[Address, list[Address]] = {}
        self.is_cut_short = False
        self._priors = {each.address: each for each in priors}
        self._free = {each.address: each for each in instances}
        self._declared = set(self._free)
        self._natural, self._counterparts, self._ruled_out = natural, counterparts, ruled_out
        self._actions, self._between = actions, cache(actions.between)
        self._arguments, self._names_something = cache(arguments_of), cache(names_something)
        self._copies = Counter((names_of(p.address), self._arguments(p)) for p in priors)

        self._take(self._by_element(), self._is_unchanged)
        self._take(self._in_place(), self._is_unchanged)
        self._search(self._is_unchanged, self._is_rekeyed, in_order=True)
        self._take(self._by_element(), self._is_not_moved_already)
        self._search(self._is_same_but_edited, self._is_rekeyed, in_order=True, by_arguments=False)
        self._search(self._is_unchanged, self._is_renamed)
        self._search(self._is_updated, self._is_of_lost_block, by_arguments=False)
        # Where the instance that belongs at an address would be replaced, the one there may not be.
        refused = {target for _, target in ruled_out}
        self._take(((p, at) for p, at in self._in_place() if at in refused), self._is_kept)

    def _waiting(self) -> list[PriorInstance]:
        return [each for address, each in self._priors.items() if address not in self.pairs]

    def _by_element(self) -> Iterator[tuple[PriorInstance, Address]]:
        for prior in self._waiting():
            if prior.configured and (new := self._counterparts.of.get(prior.configured.address)):
                yield prior, new.address

    def _in_place(self) -> Iterator[tuple[PriorInstance, Address]]:
        return ((prior, self._natural[prior.address]) for prior in self._waiting())

    def _take(self, pairs: Iterator[tuple[PriorInstance, Address]], fits: _Test) -> None:
        for prior, address in pairs:
            new = self._free.get(address)
            if new and (prior.address, address) not in self._ruled_out and fits(prior, new):
                self._pair(prior, new)

    def _pair(self, prior: PriorInstance, new: Instance) -> None:
        self.pairs[prior.address] = self._free.pop(new.address).address
        self.alike.pop(prior.address, None)

    def _is_unchanged(self, prior: PriorInstance, new: Instance) -> bool:
        return self._between(prior, new).most is None

    def _is_kept(self, prior: PriorInstance, new: Instance) -> bool:
        return self._between(prior, new).least is not Action.REPLACE

    def _is_updated(self, prior: PriorInstance, new: Instance) -> bool:
        return is_same_object(prior, new, self._between(prior, new))

    def _is_same_but_edited(self, prior: PriorInstance, new: Instance) -> bool:
        is_gone = self._counterparts.is_gone(prior.address)
        return (
            not is_gone and self._is_not_moved_already(prior, new) and self._is_updated(prior, new)
        )

    def _is_not_moved_already(self, prior: PriorInstance, new: Instance) -> bool:
        """Return whether no `moved` block says otherwise. Only equal arguments overrule one."""
        natural = self._natural[prior.address]
        is_implied = {natural[-1].key, prior.key} <= {None, 0}
        is_stated = natural != prior.address and natural in self._declared and not is_implied
        return natural == new.address or not is_stated

    def _is_rekeyed(self, prior: PriorInstance, new: Instance) -> bool:
        natural = self._natural[prior.address]
        if names_of(natural) != names_of(new.address):
            return False
        # An object whose element was removed is not handed to a new one for being a blank.
        is_blank = self._has_copies(prior) or not self._names_something(new)
        if is_blank and self._counterparts.is_gone(prior.address):
            return False
        return natural[-1].key != prior.key or may_take_key(natural, new)

    def _has_copies(self, prior: PriorInstance) -> bool:
        return self._copies[names_of(prior.address), self._arguments(prior)] > 1

    def _is_renamed(self, prior: PriorInstance, new: Instance) -> bool:
        natural = self._natural[prior.address]
        if natural in self._free or not may_take_name(prior, natural, new):
            return False
        is_distinctive = self._names_something(new) and not self._has_copies(prior)
        return is_distinctive or self._is_of_lost_block(prior, new)

    def _is_of_lost_block(self, prior: PriorInstance, new: Instance) -> bool:
        natural, before = self._natural[prior.address], self._actions.before.configuration
        is_gone = declaration_at(new.evaluation, names_of(natural)) is None
        is_new = before is not None and declaration_at(before, names_of(new.address)) is None
        return (
            (is_gone or is_new) and natural not in self._free and may_take_name(prior, natural, new)
        )

    def _search(
        self, fits: _Test, is_allowed: _Test, *, in_order: bool = False, by_arguments: bool = True
    ) -> None:
        """Pair what fits. Equal arguments are found by hash, and the rest each against each."""

        def type_of(each: _Side) -> Hashable:
            address = each.address if isinstance(each, Instance) else self._natural[each.address]
            return names_of(address) if in_order else address[-1].name.partition(".")[0]

        groupings = [lambda each: (type_of(each), self._arguments(each))] * by_arguments
        for grouping in (*groupings, type_of):
            groups: dict[Hashable, tuple[list[PriorInstance], list[Instance]]]
            groups = defaultdict(lambda: ([], []))
            for prior in self._waiting():
                groups[grouping(prior)][0].append(prior)
            for new in self._free.values() if in_order else self._vacant():
                groups[grouping(new)][1].append(new)
            for priors, instances in groups.values():
                self._settle(self._candidates(priors, instances, fits, is_allowed), in_order)

    def _vacant(self) -> list[Instance]:
        """Return the instances that would be created, as no prior is left at their address."""
        held = {self._natural[prior.address] for prior in self._waiting()}
        return [new for address, new in self._free.items() if address not in held]

    def _candidates(
        self, priors: list[PriorInstance], instances: list[Instance], fits: _Test, is_allowed: _Test
    ) -> list[tuple[PriorInstance, Instance]]:
        if len(priors) * len(instances) > MAX_COMPARISONS:
            self.is_cut_short = True
            by_keys = {keys_of(new.address): new for new in instances}
            found = ((prior, by_keys.get(keys_of(prior.address))) for prior in priors)
            pairs = [(prior, new) for prior, new in found if new and len(by_keys) == len(instances)]
        else:
            pairs = list(product(priors, instances))
        return [
            (prior, new)
            for prior, new in pairs
            if (prior.address, new.address) not in self._ruled_out
            and is_allowed(prior, new)
            and fits(prior, new)
        ]

    def _settle(self, candidates: list[tuple[PriorInstance, Instance]], in_order: bool) -> None:
        """Pair the candidates that have no rival, and note the rest as alike.

        Within one block under one kind of key, instances that are alike are interchangeable.
        """
        for describe in map(cache, _TIE_BREAKERS):
            tied = [(prior, new) for prior, new in candidates if describe(prior) == describe(new)]
            rivals = Counter(each for pair in tied for each in pair)
            for prior, new in tied:
                if rivals[prior] == rivals[new] == 1:
                    self._pair(prior, new)
            candidates = [pair for pair in candidates if self._is_open(*pair)]
        for prior, new in candidates if in_order else ():
            kinds = ([type(step.key) for step in each.address] for each in (prior, new))
            if next(kinds) == next(kinds) and self._is_open(prior, new):
                self._pair(prior, new)
        left = [pair for pair in candidates if self._is_open(*pair)]
        self.alike |= {prior.address: [] for prior, _ in left}
        for prior, new in left:
            self.alike[prior.address].append(new.address)

    def _is_open(self, prior: PriorInstance, new: Instance) -> bool:
        return prior.address not in self.pairs and new.address in self._free
