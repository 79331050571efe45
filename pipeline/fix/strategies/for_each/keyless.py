"""The loops that were refused for want of keys, which a preparer may be able to give them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from pipeline.fix.outcomes import Target
from pipeline.fix.proposals import Offer
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.strategies.for_each.loops import Loops
from pipeline.fix.targets import targets_by_block
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.configs.model import Module

_KEYLESS = (FixReason.UNKNOWN_KEY, FixReason.SENSITIVE_KEY, FixReason.NO_KEY)


def keyless_loops(
    usage: ModuleUsage, offer: Offer, *, or_numbered: bool = False
) -> Iterator[tuple[Target, Module, Loop]]:
    """Yield each offered finding whose elements have no value that is fit to show in a key.

    With `or_numbered`, also those whose numbers have no other place than in the keys.
    """
    reasons = (*_KEYLESS, FixReason.INDEX_AS_VALUE) if or_numbered else _KEYLESS
    keyless = (target for target, reason in offer.targets.items() if reason in reasons)
    for block, target in targets_by_block(usage, keyless).items():
        module = usage.loader.module(target.folder)
        with suppress(Declined):
            yield target, module, usage.once(Loops, module).of(block)
