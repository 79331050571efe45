"""Reasons why a block with stable keys would still be replaced by an edit to its list."""

from __future__ import annotations

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import addresses_behind, block_at
from pipeline.fix.strategies.for_each.loop import Loop, follows
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.references import address_of


def check_no_shifting_output(usage: ModuleUsage, module: Module, loop: Loop) -> None:
    """Raise Declined if a second list holds the instances of a positional block in a child."""
    behind = addresses_behind(module, (r.collection.expr for r in loop.parallels), blocks=False)
    calls = (call for call in module.calls.values() if call.address in behind)
    if not (children := [usage.loader.child(module, call) for call in calls]):
        return
    for each, leaders in usage.positions.leaders.items():
        for leader in leaders if each.declaration is loop.declaration else ():
            is_below = any(above in children for above in usage.with_callers(leader.module))
            if is_below and leader.declaration.kind == "resource":
                raise follows(leader.declaration)


def check_no_shared_keeper(module: Module, loop: Loop) -> None:
    """Raise Declined if the name holds a random value that any edit to the list renews."""
    name, listed = loop.declaration.body.arguments.get("name"), address_of(loop.whole.expr)
    for address in addresses_behind(module, [name.expr], blocks=False) if name else ():
        other = block_at(module, address)
        keepers = other.body.arguments.get("keepers") if other else None
        read = addresses_behind(module, [keepers.expr], blocks=False) if keepers else []
        if listed in read and {"count.index", "each.key", "each.value"}.isdisjoint(read):
            raise Declined(
                FixReason.PAIRED_BLOCK,
                f"Its name holds {address}, which any edit to {listed} replaces, so all instances"
                " would still be replaced",
                f"Give each element a {address} of its own, by hand",
            )
