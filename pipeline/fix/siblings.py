"""Finds the findings that repeat over one list in one module, and so are best fixed together."""

from __future__ import annotations

from collections.abc import Iterable

from pipeline.analysis.identity.positional import drivers
from pipeline.fix.outcomes import Target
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
    """Return the module's own variable or local value, nearest to where each list is written."""
    positions, module = usage.positions, repetition.module
    own = {each.address for each in (*module.variables.values(), *module.locals.values())}
    sources = positions.positional.get(repetition, [])
    counted = {each.source for each in drivers(repetition)}
    sources = [each for each in sources if not counted or each.dependence.source in counted]
    found = set()
    for source in sources or positions.value_sources(repetition):
        names = [] if source.block else [name for name in source.via if name in own]
        found.update([name for name in names if name.startswith("var.")][:1] or names[-1:])
    return found
