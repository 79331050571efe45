"""Whether an instance that leaves the state is destroyed, or only forgotten."""

from __future__ import annotations

from collections.abc import Callable

from pipeline.terraform.configs.addresses import Address, names_of
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.tools import Tool
from pipeline.terraform.evaluation.lookup import Doubt, declaration_at, modules_along
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.lifecycle import lifecycle_flag
from pipeline.terraform.plan.moves import address_in
from pipeline.terraform.states.prior import PriorInstance


def is_forgotten(
    prior: PriorInstance, address: Address, after: Evaluation, tool: Callable[[], Tool | None]
) -> bool | Doubt:
    """Return whether a prior instance, moved to the address and no longer declared, is left be."""
    if removed := _removed_block(address, after):
        if removed.lifecycle("destroy"):
            return keeps_objects(removed)
        return _only_by_opentofu(tool(), "for a removed block without destroy")
    block = declaration_at(after, names_of(address))
    if block and (verdict := keeps_objects(block)):
        return verdict
    if prior.configured and keeps_objects(prior.configured.declaration):
        return _only_by_opentofu(tool(), "once it has been applied with destroy = false")
    return False


def is_removed_only(address: Address, after: Evaluation) -> bool:
    """Return whether a `removed` block takes the address out of the state, and destroys nothing."""
    removed = _removed_block(address, after)
    return removed is not None and keeps_objects(removed) is True


def keeps_objects(block: Declaration) -> bool | Doubt:
    """Return whether the block has `lifecycle { destroy = false }`."""
    if block.lifecycle("destroy") is None:
        return False
    if (flag := lifecycle_flag(block, "destroy")) is None:
        return Doubt("it is destroyed or forgotten, and its lifecycle's destroy is not a constant")
    return not flag


def _only_by_opentofu(tool: Tool | None, when: str) -> bool | Doubt:
    if tool is None:
        return Doubt(
            f"Terraform destroys it and OpenTofu forgets it {when}, and nothing says which is used"
        )
    return tool is Tool.OPENTOFU


def _removed_block(address: Address, after: Evaluation) -> Declaration | None:
    names = names_of(address)
    for depth, module in enumerate(modules_along(after, names)):
        for block in module.of_kind("removed"):
            source = names_of(address_in(block, "from") or ())
            if source and names[depth : depth + len(source)] == source:
                return block
    return None
