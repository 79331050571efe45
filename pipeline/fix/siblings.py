"""Finds the findings that repeat over one list in one module, and so are best fixed together."""

from __future__ import annotations

from collections.abc import Iterable

from pipeline.analysis.identity.counts import count_parts
from pipeline.fix.outcomes import Target
from pipeline.fix.source.expressions import addresses_behind, local_at, parsed, variable_at
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.lineage.repetitions import Repetition


def siblings_of(usage: ModuleUsage, targets: Iterable[Target]) -> set[tuple[str, str]]:
    """Return the blocks, by folder and address, that go by the same lists as the targets."""
    lists = {
        (each.module.folder, each.declaration.address): _lists(usage, each)
        for each in usage.positions.repetitions
        if each.module.tree is usage.loader.tree
    }
    wanted = {(t.folder, name) for t in targets for name in lists.get((t.folder, t.address), ())}
    return {at for at, own in lists.items() if any((at[0], name) in wanted for name in own)}


def _lists(usage: ModuleUsage, repetition: Repetition) -> set[str]:
    """Return the module's own variables, or else local values, that hold the block's list."""
    positions, module, block = usage.positions, repetition.module, repetition.declaration
    if parts := count_parts(module, block):
        exprs = [parts.size.expr]
    else:
        sources = positions.positional.get(repetition) or positions.value_sources(repetition)
        via = (name for source in sources if not source.block for name in source.via)
        exprs = [parsed(n).expr for n in via if local_at(module, n) or variable_at(module, n)]
    named = addresses_behind(module, exprs, blocks=False)
    variables = {name for name in named if variable_at(module, name)}
    return variables or {name for name in named if local_at(module, name)}
