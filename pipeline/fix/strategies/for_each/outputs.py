"""The outputs that take a block's new keys in a breaking fix."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from pipeline.fix.outcomes import Flag
from pipeline.fix.source.expressions import addresses_in, names_in
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.tested import is_tested
from pipeline.hcl.syntax import Expr, For, Name, ObjectOf, ungroup
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import address_of


def rekeyed_outputs(chain: Chain) -> list[Declaration]:
    """Return the outputs with a block's keys that nothing in sight reads."""
    if Flag.BREAKING not in chain.placement.flags or chain.usage.outside(chain.module):
        return []
    keyed = {loop.declaration.address for loop in chain.loops if loop.declaration.for_each}
    positional = {
        each.declaration.address: each.declaration
        for each in chain.usage.positions.positional
        if each.module is chain.module
    }
    return [
        output
        for output in chain.module.outputs.values()
        if not keyed.isdisjoint(_with_their_keys(output, positional))
        if not _is_read(chain, output)
    ]


def _with_their_keys(output: Declaration, positional: Mapping[str, Declaration]) -> set[str]:
    """Return the positional blocks that it reads, if it only ever hands on their keys."""
    value = output.body.arguments.get("value")
    if not value or output.meta.blocks:
        return set()
    named = [each for each in addresses_in(value.expr) if each in positional]
    maps = [each for each in _keyed_like(value.expr) if each in positional]
    is_safe = len(maps) == len(named) and all(positional[each].for_each for each in maps)
    return set(maps) if is_safe else set()


def _keyed_like(expr: Expr) -> Iterator[str]:
    """Yield the address of each map whose keys the value, or an attribute of it, has."""
    match ungroup(expr):
        case For(str(index), element, over, Name(key), part, None) if key == index:
            yield from _keyed_like(over) if names_in([part]) <= {element} else ()
        case ObjectOf(pairs):
            yield from (address for _, item in pairs for address in _keyed_like(item))
        case other if address := address_of(other):
            yield address


def _is_read(chain: Chain, output: Declaration) -> bool:
    """Return whether a test names it, or a caller reads it or all of its module's outputs."""
    for caller, call in chain.usage.lineage.callers.get(chain.module, ()):
        other = rf"(?!\.(?!{re.escape(output.name)}(?![\w-]))\w)"
        read = re.compile(rf"{re.escape(call.address)}(?![\w-])(\[[^\]]*\])?+{other}")
        if any(read.search(file.code) for file in caller.files):
            return True
    return is_tested(chain.module.tree, output.address)
