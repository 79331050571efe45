"""Finds instances by address, and walks the ones that a plan is about."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from pipeline.terraform.configs.addresses import EVERY, Address, names_of
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.blocks import MAX_MODULE_DEPTH, ExpandedBlock, Instance
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.values.model import Reason, Unknown

_REASONS_SHOWN = 2


class Doubt(NamedTuple):
    """Why we cannot tell whether there is such an instance."""

    reason: str


def describe_reasons(reasons: Iterable[Reason]) -> str:
    """Return the first few reasons as text, and how many more there are."""
    ordered = sorted(reasons)
    more = f"; and {len(ordered) - _REASONS_SHOWN} more" if len(ordered) > _REASONS_SHOWN else ""
    return "; ".join(map(str, ordered[:_REASONS_SHOWN])) + more


class UnknownKeys(NamedTuple):
    """A block on the way to an instance whose keys are not known. `depth` is its address step."""

    depth: int
    is_for_each: bool
    value: Unknown
    reason: str


def unknown_keys_along(instance: Instance) -> list[UnknownKeys]:
    """Return each block on the way to the instance whose keys are not known, outermost first."""
    return [
        UnknownKeys(depth, bool(each.declaration.for_each), unknown, unknown_keys(each.block))
        for depth, each in enumerate(instance.ancestry())
        if (unknown := each.block.expansion.unknown)
    ]


def unknown_keys(block: ExpandedBlock) -> str:
    """Return why the block's keys are not known."""
    declaration, reasons = block.declaration, describe_reasons(block.expansion.reasons)
    if not block.repeats:
        return f"whether {declaration.address} is enabled is not known ({reasons})"
    return f"the {declaration.repeated_by} of {declaration.address} is not known ({reasons})"


def locate(evaluation: Evaluation, address: Address) -> Instance | Doubt | None:
    """Return the instance at the address, or why we cannot tell whether there is one."""
    module: ModuleInstance | None = evaluation.root
    instance = None
    for step in address:
        if module is None:
            assert instance is not None
            return Doubt(f"{instance.spelling}: {instance.block.target}")
        if (block := module.block(step.name)) is None:
            return None
        if step.key not in block.expansion.elements:
            if block.expansion.unknown and _could_be_key(step.key, block):
                return Doubt(unknown_keys(block))
            return None
        instance = block.instance(step.key)
        module = instance.child
    return instance


def module_at(evaluation: Evaluation, address: Address) -> ModuleInstance | None:
    """Return the module instance at the address, if it exists and can be followed."""
    call = locate(evaluation, address)
    return call.child if isinstance(call, Instance) else None if address else evaluation.root


def _could_be_key(key: object, block: ExpandedBlock) -> bool:
    if not block.repeats:
        return key is None or bool(block.expansion.refusal)
    is_index = isinstance(key, int)
    return bool(block.expansion.refusal) or (
        key is not None and is_index == bool(block.declaration.count)
    )


def first_unknown(instance: Instance) -> ExpandedBlock | None:
    """Return the outermost block on the way to the instance whose keys are not known."""
    return next((each.block for each in instance.ancestry() if each.key is EVERY), None)


def modules_along(evaluation: Evaluation, names: Sequence[str]) -> list[Module]:
    """Return the modules on the way to a block, root first, as far as they can be followed."""
    modules = [evaluation.root.module]
    for name in names[:MAX_MODULE_DEPTH]:
        call = (
            modules[-1].calls.get(name.removeprefix("module."))
            if name.startswith("module.")
            else None
        )
        child = evaluation.loader.child(modules[-1], call) if call else None
        if not isinstance(child, Module):
            break
        modules.append(child)
    return modules


def unread_along(evaluation: Evaluation, address: Address) -> str | None:
    """Return which file on the way could not be read. It may declare the instance, or move it."""
    for module in modules_along(evaluation, names_of(address)):
        if not module.is_complete:
            problem = next(each for each in module.problems if each.status == "failed")
            return f"{problem.path} could not be read"
    return None


def declaration_at(evaluation: Evaluation, names: Sequence[str]) -> Declaration | None:
    """Return the block that the names lead to, whatever instances it has."""
    modules = modules_along(evaluation, names[:-1])
    if len(modules) < len(names):
        return None
    is_call = names[-1].startswith("module.")
    table = modules[-1].calls if is_call else modules[-1].resources
    return table.get(names[-1].removeprefix("module."))


def managed(
    module: ModuleInstance, is_wanted: Callable[[ExpandedBlock], bool] = lambda _: True
) -> Iterator[Instance]:
    """Yield managed resource instances, and instances of module calls that cannot be followed."""
    for block in module.blocks():
        if block.declaration.kind in ("resource", "module") and is_wanted(block):
            yield from managed_in(block, is_wanted)


def managed_in(
    block: ExpandedBlock, is_wanted: Callable[[ExpandedBlock], bool] = lambda _: True
) -> Iterator[Instance]:
    """Yield the instances of a resource, or those that `managed` finds within a module call."""
    for instance in block.instances():
        if instance.child is None:
            yield instance
        else:
            yield from managed(instance.child, is_wanted)
