"""The loops that were refused for want of keys, which a preparer may be able to give them."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.fix.outcomes import Target
from pipeline.fix.proposals import Offer
from pipeline.fix.reasons import FixReason
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.strategies.for_each.loops import Loops
from pipeline.fix.targets import targets_by_block
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.configs.model import Module

_KEYLESS = (FixReason.UNKNOWN_KEY, FixReason.SENSITIVE_KEY, FixReason.NO_KEY)


def keyless_loops(usage: ModuleUsage, offer: Offer) -> Iterator[tuple[Target, Module, Loop]]:
    """Yield each offered finding whose elements have no value that is fit to show in a key."""
    keyless = (target for target, reason in offer.targets.items() if reason in _KEYLESS)
    for block, target in targets_by_block(usage, keyless).items():
        module = usage.loader.module(target.folder)
        yield target, module, usage.once(Loops, module).of(block)
