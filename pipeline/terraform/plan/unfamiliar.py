"""Edits to parts of the language that tfaudit does not understand, as unknown changes."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.terraform.configs.addresses import Step
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.understood import (
    Unfamiliar,
    unfamiliar_arguments,
    unfamiliar_blocks,
)
from pipeline.terraform.evaluation.lookup import module_at
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.changes import Action, Change
from pipeline.terraform.values.model import Cause, Reason


def unfamiliar_changes(before: Evaluation | None, after: Evaluation) -> Iterator[Change]:
    """Yield a change for each such block or argument that comes, goes or reads another value."""
    for module in after.modules():
        earlier = module_at(before, module.address) if before else None
        old, new = _unfamiliar_in(earlier) if earlier else {}, _unfamiliar_in(module)
        changed = {
            each.declaration.address: each
            for key, each in (old | new).items()
            if key not in old or key not in new
        }
        for name, each in changed.items():
            reason = f"it changes, and tfaudit does not understand {each}"
            address, folder = (*module.address, Step(name)), module.module.folder
            yield Change(address, Action.UNKNOWN, None, each.declaration, folder, reason=reason)


def _unfamiliar_in(module: ModuleInstance) -> dict[object, Unfamiliar]:
    """Return each by a key that stays equal while its text and all that it reads do."""
    found = list(unfamiliar_blocks(module.module))
    for call in module.module.calls.values():
        if isinstance(child := module.evaluation.loader.child(module.module, call), Module):
            found += unfamiliar_arguments(call, child)

    def key(each: Unfamiliar) -> object:
        exprs = [argument.expr for argument in each.arguments]
        value = module.scope.opaque(exprs, Reason(Cause.UNSUPPORTED, each.what))
        return each.declaration.address, *(a.name for a in each.arguments), value.symbol

    return {key(each): each for each in found}
