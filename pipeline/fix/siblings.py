"""Finds the findings that repeat over one list in one module, and so are best fixed together."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from pipeline.analysis.identity.counts import count_parts
from pipeline.fix.outcomes import Outcome, Target
from pipeline.fix.source.expressions import addresses_behind, local_at, parsed, variable_at
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.lineage.repetitions import Repetition

MAX_NAMED = 3


def siblings_of(usage: ModuleUsage, targets: Iterable[Target]) -> set[tuple[str, str]]:
    """Return the blocks, by folder and address, that go by the same lists as the targets."""
    lists = usage.once(_lists_by_block, None)
    wanted = {(t.folder, name) for t in targets for name in lists.get((t.folder, t.address), ())}
    return {at for at, own in lists.items() if any((at[0], name) in wanted for name in own)}


def leaders_of(usage: ModuleUsage, targets: Iterable[Target]) -> set[tuple[str, str]]:
    """Return the blocks of their own modules whose instances the targets read by position."""
    blocks = {(each.folder, each.address) for each in targets}
    return {
        (leader.module.folder, leader.declaration.address)
        for follower, leaders in usage.positions.leaders.items()
        if (follower.module.folder, follower.declaration.address) in blocks
        for leader in leaders
        if leader.module is follower.module
    }


def about_siblings_left(usage: ModuleUsage, outcome: Outcome, left: Collection[Target]) -> Outcome:
    """Return the outcome of a fix, with a warning if any of the findings `left` share its list."""
    near = [each for each in left if each.folder == outcome.target.folder]
    blocks = siblings_of(usage, [outcome.target]) if near and not outcome.reason else ()
    named = set(re.findall(r"[\w.-]*\w", outcome.note))
    others = sorted({t.address for t in near if (t.folder, t.address) in blocks} - named)
    if not others:
        return outcome
    more = f" and {len(others) - MAX_NAMED} more" if len(others) > MAX_NAMED else ""
    warning = f"On the same input, and not fixed with it: {', '.join(others[:MAX_NAMED])}{more}."
    return outcome._replace(note=f"{outcome.note} {warning}")


def _lists_by_block(usage: ModuleUsage, _: None) -> dict[tuple[str, str], set[str]]:
    return {
        (each.module.folder, each.declaration.address): _lists(usage, each)
        for each in usage.positions.repetitions
        if each.module.tree is usage.loader.tree and each.construct != "dynamic"
    }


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
