"""Whether an instance of the state and one of the configuration may be the same object."""

from __future__ import annotations

from collections.abc import Hashable

from pipeline.analysis.identity.elements import identity
from pipeline.analysis.moves.keys import has_positional_keys
from pipeline.terraform.configs.addresses import EVERY, Address, names_of
from pipeline.terraform.configs.references import outline
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.plan.actions import PlannedAction
from pipeline.terraform.plan.changes import Action
from pipeline.terraform.plan.lost_addresses import is_own_name
from pipeline.terraform.plan.shifts import element_of
from pipeline.terraform.states.prior import PriorInstance, configured
from pipeline.terraform.values.model import Map
from pipeline.terraform.values.name_fields import by_name


def arguments_of(instance: Instance | PriorInstance) -> Hashable:
    """Return what is equal for instances with equal arguments."""
    names = (instance.block if isinstance(instance, Instance) else instance).argument_names
    return identity(Map({name: instance.argument(name) for name in names}))


def keys_of(address: Address) -> Hashable:
    return tuple(step.key for step in address if step.key is not None)


def elements_of(instance: Instance | PriorInstance) -> Hashable:
    """Return what is equal for instances that stand for the same elements, at every level."""
    found = configured(instance)
    repeated = [each for each in found.ancestry() if each.key is not None] if found else []
    return tuple(identity(by_name(element_of(each))) for each in repeated)


def may_take_key(source: Address, instance: Instance) -> bool:
    """Return whether equal arguments show that an instance of the block only has another key.

    They do not where one name gives way to another, and the arguments never depended on it.
    """
    for step, each in zip(source, instance.ancestry(), strict=True):
        if step.key == each.key:
            continue
        if EVERY in (step.key, each.key):
            return False
        if type(step.key) is not type(each.key) or has_positional_keys(each.block):
            continue
        if step.key in each.block.expansion.elements or not _reads_each(each):
            return False
    return True


def _reads_each(instance: Instance) -> bool:
    free = instance.evaluation.free_names
    return any("each" in free.of(a.expr) for _, a in instance.declaration.body.all_arguments())


def may_take_name(prior: PriorInstance, source: Address, instance: Instance) -> bool:
    """Return whether nothing but the arguments is left to compare between two blocks."""
    if names_of(source) == names_of(instance.address):
        return False
    is_open = any(step.key is EVERY for step in (*source, *instance.address))
    if is_open and keys_of(source) != keys_of(instance.address):
        return False
    # Provisioners run only on creation, so a move would keep a new one from running.
    return _provisioners(instance) in ([], _provisioners(prior.configured))


def _provisioners(instance: Instance | None) -> list[Hashable]:
    blocks = instance.declaration.meta.blocks if instance else ()
    return [
        (block.labels, *((name, outline(a.expr)) for name, a in block.body.all_arguments()))
        for block in blocks
        if block.type == "provisioner"
    ]


def is_same_object(prior: PriorInstance, instance: Instance, planned: PlannedAction) -> bool:
    """Return whether an update would do, and the two agree in what identifies an object."""
    if planned.prior is None or any(d.effect is Action.REPLACE for d in planned.differences):
        return False
    changed = {difference.name for difference in planned.differences}
    names = [name for name in instance.block.argument_names if instance.argument(name) is not None]
    naming = {name for name in names if is_own_name(name, instance)}
    if naming:
        return naming.isdisjoint(changed)
    members = (instance.member(name) for name in names)
    if planned.most is Action.REPLACE or not any(m and m.on_change == "replace" for m in members):
        return False
    only_adds = all(None in (each.before, each.after) for each in planned.differences)
    return only_adds or prior.address[-1].name == instance.address[-1].name
