"""Reasons why a block with stable keys would still be replaced by an edit to its list."""

from __future__ import annotations

from pipeline.analysis.identity.keepers import lists_held, shared_keepers
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import addresses_behind, addresses_in
from pipeline.fix.strategies.for_each.loop import Loop, follows
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.configs.model import Module


def check_no_shifting_output(usage: ModuleUsage, module: Module, loop: Loop) -> None:
    """Raise Declined if a list holds the instances of a positional block in a child."""
    lists = (loop.items, *(read.collection for read in loop.parallels))
    behind = addresses_behind(module, (each.expr for each in lists), blocks=False)
    calls = (call for call in module.calls.values() if call.address in behind)
    if not (children := [usage.loader.child(module, call) for call in calls]):
        return
    for each, leaders in usage.positions.leaders.items():
        for leader in leaders if each.declaration is loop.declaration else ():
            is_below = any(above in children for above in usage.with_callers(leader.module))
            if is_below and leader.declaration.kind == "resource":
                raise follows(leader.declaration)


def check_list_is_not_held(usage: ModuleUsage, loop: Loop) -> None:
    """Raise Declined if the block, or one that it depends on, is replaced with any edit."""
    traced = (each for each in usage.positions.positional if each.declaration is loop.declaration)
    for block in traced:
        for name, collection in lists_held(block, usage.catalogue):
            raise _still_replaced(f"All of {collection} is in its {name}", "Hold only the element")
        for name, keeper, collection in shared_keepers(block, usage.catalogue):
            # One that it selects from has a part for each element, which outlasts a replacement.
            if any(
                keeper in addresses_in(r.collection.expr) for r in (*loop.reads, *loop.parallels)
            ):
                continue
            raise _still_replaced(
                f"Its {name} holds {keeper}, which any edit to {collection} replaces",
                f"Give each element a {keeper} of its own",
            )


def _still_replaced(cause: str, advice: str) -> Declined:
    reason = f"{cause}, so all instances would still be replaced"
    return Declined(FixReason.STILL_REPLACED, reason, f"{advice}, and run the fix again")
