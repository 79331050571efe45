"""Reads of a list that a `for` makes, element by element, from another that the block reads.

With `letters = [for zone in var.zones : substr(zone, -1, 1)]`, `local.letters[count.index]` can
become `substr(each.value, -1, 1)`, so there is no second list to keep in step.
"""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.fix.source.expressions import Code, defined
from pipeline.fix.strategies.for_each.counts import is_same
from pipeline.fix.strategies.for_each.loop import DerivedRead, Loop
from pipeline.fix.strategies.for_each.selections import ElementRead
from pipeline.hcl.syntax import For
from pipeline.terraform.configs.model import Module

MAX_LENGTH = 60


def derived_reads(module: Module, loop: Loop) -> Iterator[DerivedRead]:
    """Yield those among the loop's parallels whose rule is short enough to repeat in the block."""
    if loop.builder or loop.mapping:
        return
    plain = [
        each for each in loop.parallels if _is_plain(each) and id(each.node) not in loop.paired
    ]
    rules = [(read, _rule(module, read)) for read in plain]
    bases = [read for read, rule in rules if rule is None]
    for read, rule in rules:
        if rule is None:
            continue
        name, value, over = rule
        if is_same(module, over, loop.whole):
            yield DerivedRead(read, name, value, None)
            continue
        alike = (b for b in bases if b.wraps == read.wraps and is_same(module, over, b.collection))
        if base := next(alike, None):
            yield DerivedRead(read, name, value, base)


def _is_plain(read: ElementRead) -> bool:
    return not (read.steps or read.first_if or read.is_computed)


def _rule(module: Module, read: ElementRead) -> tuple[str, Code, Code] | None:
    """Return the name of an element, what is made of it, and the list that it is from."""
    made = defined(module, read.collection)
    match made.expr:
        case For(None, name, over, None, value, None):
            result = Code(value, made.source)
            if len(result.text) <= MAX_LENGTH and "\n" not in result.text:
                return name, result, made.part(over)
    return None
