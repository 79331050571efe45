"""Writes a key into each object of a list whose values cannot tell them apart before an apply.

`{ port = 443, source = aws_security_group.web.id }` gets `key = "443_web"`. The key is made from
how the object is written, and stays when its other fields are edited.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from pipeline.fix.proposals import JointSplices, Offer, Rewrite
from pipeline.fix.source.expressions import Reshaped
from pipeline.fix.source.literals import with_field
from pipeline.fix.source.splicing import FileSplice
from pipeline.fix.strategies.for_each.keyless import keyless_loops
from pipeline.fix.strategies.for_each.ranking import list_ranking
from pipeline.fix.strategies.key_attribute.flow import Flow, flow_through, holders_in
from pipeline.fix.strategies.key_attribute.key_text import keys_for
from pipeline.fix.strategies.key_attribute.object_lists import (
    Untraceable,
    element_type,
    fields_of,
    object_type,
)
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.written_lists import retyping_warning
from pipeline.hcl.syntax import ObjectOf
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.configs.model import Declaration, Module

FIELD_NAMES = ("key", "name", "instance_key")


def propose(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite]:
    # Blocks that reach the same objects through different holders share one rewrite.
    served: dict[frozenset[FileSplice], Rewrite] = {}
    for target, module, loop in keyless_loops(usage, offer):
        # A key and a number for each element would be two things to make up, and to keep in step.
        holders = [] if loop.numbers else holders_in(module, loop.items.expr)
        if holders and (rewrite := usage.once(_with_keys, (module, holders[0]))):
            assert not isinstance(rewrite.splices, JointSplices)
            known = served.get(splices := frozenset(rewrite.splices), rewrite)
            served[splices] = replace(known, targets=[*known.targets, target])
    yield from served.values()


def _with_keys(usage: ModuleUsage, about: tuple[Module, Declaration]) -> Rewrite | None:
    """Return the rewrite of the holder's list, if all its objects can be given a key."""
    with suppress(Untraceable, RecursionError):
        flow = flow_through(usage, *about)
        variables = [holder for holder in flow.holders if holder.kind == "variable"]
        types = [type_ for each in variables if (type_ := each.body.arguments.get("type"))]
        typed = [
            (each.file, made) for each in types if (made := object_type(element_type(each.expr)))
        ]
        name = _unused_name(flow, [made for _, made in typed])
        splices = [
            (file, with_field(file.document.text, made, name, "string")) for file, made in typed
        ]
        keys = keys_for(
            list(flow.objects.values()), flow.object_lists, list_ranking(usage, flow.holders)
        )
        for (file, _), made in flow.objects.items():
            key = quote(keys[id(made)])
            splices.append((file, with_field(file.document.text, made, name, key)))
        return Rewrite(
            [],
            splices,
            [*flow.holders.values(), *flow.callers],
            warning=retyping_warning(variables),
            reshaped=Reshaped.of([*flow.carriers, *types], flow.readers),
        )
    return None


def _unused_name(flow: Flow, types: list[ObjectOf]) -> str:
    taken = flow.fields.union(*map(fields_of, [*flow.objects.values(), *types]))
    for name in FIELD_NAMES:
        if name not in taken:
            return name
    raise Untraceable
