"""Shifts and lost addresses against a state that its source does not account for."""

from __future__ import annotations

from collections.abc import Sequence

from pipeline.terraform.configs.addresses import Address, InstanceKey, Step, names_of
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.lookup import declaration_at, locate
from pipeline.terraform.evaluation.meter import POSITION
from pipeline.terraform.plan.actions import PlannedActions
from pipeline.terraform.plan.changes import Shift, Why
from pipeline.terraform.plan.value_causes import ObjectValues, lost_pairs, value_shifts
from pipeline.terraform.states.prior import PriorInstance
from pipeline.terraform.values.model import Map, Value


class StoredShifts:
    """The values that go from one stored instance to another, worked out once for each block."""

    def __init__(self, actions: PlannedActions) -> None:
        self._actions = actions
        self._tables: dict[tuple[Address, Address, str], dict[InstanceKey, Shift]] = {}

    def of(self, prior: PriorInstance, instance: Instance, name: str) -> Shift | None:
        """Return how the argument shifts, where the source before the edit cannot show it."""
        if prior.is_accounted_for(name):
            return None
        if name not in instance.block.argument_names or len(prior.address) != len(instance.address):
            return None
        trace = instance.argument_cell(name).trace
        for depth, each in reversed(list(enumerate(instance.ancestry()))):
            is_positional = isinstance(each.key, int) or (
                isinstance(each.key, str) and POSITION in {*trace, *each.block.expansion_cell.trace}
            )
            if is_positional and prior.address[depth].key == each.key:
                which = _at(prior.address, depth, None), _at(instance.address, depth, None), name
                if which not in self._tables:
                    self._tables[which] = self._table(prior, instance, each, name)
                if shift := self._tables[which].get(each.key):
                    return shift
        return None

    def _table(
        self, prior: PriorInstance, instance: Instance, repeated: Instance, name: str
    ) -> dict[InstanceKey, Shift]:
        depth, member = len(repeated.address) - 1, instance.member(name)
        state = self._actions.before
        module, block = prior.address[:depth], prior.address[depth].name
        before = {
            each.address[depth].key: each.stored.value(name, member)
            for each in state.instances_under(module, block)
            if each.stored and each.address[depth + 1 :] == prior.address[depth + 1 :]
        }
        after: dict[InstanceKey, Value] = {}
        for key in repeated.block.expansion.elements:
            found = locate(self._actions.after, _at(instance.address, depth, key))
            if isinstance(found, Instance):
                after[key] = found.argument(name)
        return value_shifts(before, after)


def _at(address: Address, depth: int, key: InstanceKey) -> Address:
    return (*address[:depth], Step(address[depth].name, key), *address[depth + 1 :])


def lost_objects(
    deleted: Sequence[PriorInstance], created: Sequence[Instance], actions: PlannedActions
) -> dict[Address, tuple[Address, Why]]:
    """Return the pairs among stored objects that go and instances that come.

    Where the source before the edit has the object, it has been judged by that already.
    """
    gone = [
        each.stored
        for each in deleted
        if each.stored
        and (not each.configured or not all(map(each.is_accounted_for, each.argument_names)))
    ]
    types = {each.type for each in gone}
    new = [each for each in created if each.declaration.type in types]
    wanted = {each.declaration.type: each for each in new}
    old = [
        ObjectValues(
            each.address,
            each.type,
            Map({n: each.value(n, wanted[each.type].member(n)) for n in each.attributes or ()}),
        )
        for each in gone
        if each.type in wanted
    ]

    def is_renamed(was: Address, now: Address) -> bool:
        is_new = not any(actions.before.instances_under(now[:-1], now[-1].name))
        return is_new or declaration_at(actions.after, names_of(was)) is None

    values = [ObjectValues(e.address, e.declaration.type, e.arguments()) for e in new]
    return lost_pairs(old, values, is_renamed)
