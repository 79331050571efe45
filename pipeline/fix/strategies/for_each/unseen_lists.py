"""What a module shows of the lists that callers out of sight may pass to it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pipeline.analysis.identity.keys import is_reference
from pipeline.fix.callers.samples import declared_type, list_reads, type_at
from pipeline.fix.moves import variables_behind
from pipeline.fix.placement import unseen_callers
from pipeline.fix.source.expressions import (
    addresses_behind,
    arguments_of,
    defined,
    steps_of,
)
from pipeline.fix.strategies.for_each.elements import InstanceElements
from pipeline.fix.strategies.for_each.keys import UnseenLists
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.strategies.for_each.optional_fields import field_defaults
from pipeline.fix.usage import MADE_UP, ModuleUsage
from pipeline.hcl.syntax import Call, walk
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Module
from pipeline.terraform.values.model import ANY


def unseen_lists(usage: ModuleUsage, module: Module, loops: Sequence[Loop]) -> UnseenLists | None:
    """Return what is known of them, or None if callers have no say in what a key is made of."""
    head = loops[0]
    names = variables_behind(module, [head.items.expr]) & module.variables.keys()
    if head.has_map_keys or not names:
        return None
    steps = steps_of(head.whole.expr) or []
    return UnseenLists(
        {field for name in names for field in _nullable(usage, module, name, loops)},
        {number.argument for number in head.numbers},
        holds_references=steps[:1] == ["var"] and is_reference(steps[-1]),
    )


def check_no_decoded_sample(
    module: Module, loop: Loop, listings: Sequence[InstanceElements]
) -> None:
    """Raise Declined if the elements are strings only because a made-up text was decoded."""
    elements = (element for each in listings for element in each.elements.values())
    if not any(isinstance(each, str) and MADE_UP in each for each in elements):
        return
    behind = (
        local_at(module, a) for a in addresses_behind(module, [loop.items.expr], blocks=False)
    )
    exprs = [loop.items.expr, *(each.body.arguments["value"].expr for each in behind if each)]
    if any(isinstance(n, Call) and n.name == "yamldecode" for each in exprs for n in walk(each)):
        raise unseen_callers()


def _nullable(
    usage: ModuleUsage, module: Module, name: str, loops: Sequence[Loop]
) -> Iterator[str]:
    declared = declared_type(module.variables[name])
    if declared.kind == "object":
        declared = type_at(module, defined(module, loops[0].whole))
    element = declared.element or ANY
    # The two exclude each other, so an element with a prefix has no name.
    if {"name", "name_prefix"} <= loops[0].declaration.body.arguments.keys():
        yield "name"
    if element.kind == "object":
        yield from (each.name for each in element.fields if each.optional and each.default is None)
    elif reads := usage.once(list_reads, module).get(name):
        yield from reads.optional.difference(reads.required, field_defaults(loops))
        yield from _behind_a_switch(loops, reads.fields)


def _behind_a_switch(loops: Sequence[Loop], fields: Sequence[str]) -> list[str]:
    """Return the fields that only those blocks read which may be off while others are on."""
    fewest = min(len(loop.gates) for loop in loops)
    always = (loop.declaration for loop in loops if len(loop.gates) == fewest)
    text = " ".join(each.text for block in always for _, each in arguments_of(block))
    return [name for name in fields if not re.search(rf"\b{re.escape(name)}\b", text)]
