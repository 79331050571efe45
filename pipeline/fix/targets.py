"""The findings about positional blocks, which several strategies serve."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from pipeline.analysis.identity.stateless import is_stateless
from pipeline.fix.outcomes import INDEX_DRIFT, POSITIONAL_KEY, Target, target_of
from pipeline.fix.source.expressions import block_at
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.configs.model import Declaration, Module


def positional_blocks(usage: ModuleUsage) -> dict[Module, list[Declaration]]:
    """Return the positional blocks of each of the project's own modules, data sources included."""
    found: dict[Module, list[Declaration]] = defaultdict(list)
    own = set(usage.group.modules)
    for each in usage.positions.positional:
        if each.module in own and each.declaration.kind in ("resource", "module", "data"):
            found[each.module].append(each.declaration)
    return found


def positional_targets(usage: ModuleUsage) -> list[Target]:
    """Return the `index-drift` and `positional-key` findings."""
    return [
        target_of(INDEX_DRIFT if block.count else POSITIONAL_KEY, module, block)
        for module, blocks in positional_blocks(usage).items()
        for block in blocks
        if has_state(usage, module, block)
    ]


def has_state(usage: ModuleUsage, module: Module, block: Declaration) -> bool:
    is_call = block.kind == "module"
    return not is_stateless(usage.loader, module, block) if is_call else block.kind == "resource"


def targets_by_block(usage: ModuleUsage, targets: Iterable[Target]) -> dict[Declaration, Target]:
    """Return the findings by their blocks in `usage`, where an earlier fix may have moved them."""
    blocks = ((block_at(usage.loader.module(each.folder), each.address), each) for each in targets)
    return {block: target for block, target in blocks if block}
