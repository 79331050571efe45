"""Fixes pools that are spread over a list. They have no natural key, so their places are pinned."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pipeline.analysis.identity.positional import PositionAnalysis, leaders
from pipeline.analysis.identity.spreads import spreads
from pipeline.fix.outcomes import FixRequest, FixStatus, Outcome, Target
from pipeline.fix.reasons import Declined
from pipeline.fix.safety import Writable, check_readable
from pipeline.fix.source.expressions import Reshaped
from pipeline.fix.strategies.for_each.strategy import (
    Fixes,
    edited_files,
    positional_blocks,
    targets_among,
)
from pipeline.fix.strategies.pinned_map.rewriting import Pool, pins, pool_of
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.verification import Verifier
from pipeline.hcl.syntax import Document
from pipeline.terraform.configs.model import Declaration

_PINNED = (
    "Pinned in a map from index to value, and no instance moves. To retire a value, give its index"
    " another; a new index is used once any modulus allows it."
)


def pools_among(usage: ModuleUsage, refused: Collection[Target]) -> list[Pool]:
    """Those of the findings that a pin may end."""
    places = {(target.folder, target.address) for target in refused}
    positions = PositionAnalysis(usage.traced, usage.conventions)
    spread = spreads(positions)
    found = (
        pool_of(each.module, each.declaration)
        for each in positions.positional
        if (each.module.folder, each.declaration.address) in places
        and each in spread
        and each.construct == "count"
    )
    return list(filter(None, found))


class Pinner:
    def __init__(self, usage: ModuleUsage, request: FixRequest) -> None:
        self._usage, self._request = usage, request
        self._writable = Writable(usage.loader.tree, request)
        self._verifier = Verifier(usage)
        self._leaders = leaders(usage.traced, usage.conventions)
        self._declined: dict[Declaration, Declined] = {}
        self._targets = {
            block: target
            for module, blocks in positional_blocks(usage).items()
            for block, target in targets_among(module, blocks).items()
        }

    def pin(self, pools: Sequence[Pool]) -> Fixes:
        """The outcomes are those of the pools, and of the blocks that only followed them."""
        wanted = [block for block, target in self._targets.items() if self._request.wants(target)]
        needed = set(wanted).union(*(self._leaders[block] for block in wanted))
        pools = [pool for pool in pools if pool.declaration in needed]
        fixes = Fixes()
        while pools and not fixes.files:
            pools, files = self._sound(pools)
            freed = self._freed(files) if files else set()
            helpful = {each for b in freed.intersection(wanted) for each in (b, *self._leaders[b])}
            if all(pool.declaration in helpful for pool in pools):
                fixes.files = files
                fixes.outcomes = [self._outcome(b, pools) for b in self._targets if b in freed]
            pools = [pool for pool in pools if pool.declaration in helpful]
        fixes.applied = [outcome.target for outcome in fixes.outcomes]
        fixes.outcomes += [
            Outcome(self._targets[block], FixStatus.DECLINED, str(why))
            for block, why in self._declined.items()
            if block in wanted
        ]
        return fixes

    def _sound(self, pools: Sequence[Pool]) -> tuple[list[Pool], dict[str, Document]]:
        """Most pass together. Otherwise each is tried with those that have passed."""
        try:
            return list(pools), self._checked(pools)
        except Declined:
            passed: list[Pool] = []
            files: dict[str, Document] = {}
        for pool in pools:
            try:
                files = self._checked([*passed, pool])
                passed.append(pool)
            except Declined as declined:
                self._declined[pool.declaration] = declined
        return passed, files

    def _checked(self, pools: Sequence[Pool]) -> dict[str, Document]:
        files: dict[str, Document] = {}
        for module in dict.fromkeys(pool.module for pool in pools):
            self._usage.once(check_readable, module)
            made = pins(module, [pool for pool in pools if pool.module is module])
            own = edited_files(made.splices, self._writable)
            self._verifier.check_values([module], own, Reshaped.of(made.maps))
            files |= own
        return files

    def _freed(self, files: dict[str, Document]) -> set[Declaration]:
        after = positional_blocks(self._usage.edited(files))
        left = {(module.folder, block.address) for module in after for block in after[module]}
        return {
            b for b, target in self._targets.items() if (target.folder, target.address) not in left
        }

    def _outcome(self, block: Declaration, pools: Sequence[Pool]) -> Outcome:
        pinned = [pool.declaration for pool in pools]
        heads = [each.address for each in pinned if each in self._leaders[block]]
        note = f"Pins the assignment of {' and '.join(heads)}. Nothing changes here."
        return Outcome(
            self._targets[block], FixStatus.AVAILABLE, _PINNED if block in pinned else note
        )
