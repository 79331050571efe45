"""Gives the ranking of keys what it needs to know about the blocks that a fix converts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pipeline.analysis.identity.field_uses import FieldUse, each_value_reads, field_uses
from pipeline.analysis.identity.keys import KeyRanking
from pipeline.analysis.identity.positional import drivers
from pipeline.analysis.identity.secret_uses import SecretUses
from pipeline.fix.source.expressions import defined
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Call, For, Name
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.lineage.repetitions import Dependence, Repetition
from pipeline.terraform.lineage.shapes import Shape


def chain_ranking(usage: ModuleUsage, module: Module, loops: Sequence[Loop]) -> KeyRanking:
    """Return the ranking for blocks that take the same keys. The first block decides the order."""
    head, traced = loops[0], usage.once(_by_block, None)
    if head.numbered_map or (not head.builder and defined(module, head.items).operand_of("keys")):
        # The elements are a map's keys, which are names whatever its values are.
        return KeyRanking([], [])
    repetitions = [traced[loop.declaration] for loop in loops if loop.declaration in traced]
    collections = [each.source for first in repetitions[:1] for each in drivers(first)]
    # Where the count is a number of its own, it does not say which list the elements are from.
    is_sliced = isinstance(head.items.expr, Call) and head.items.expr.name == "slice"
    places = set() if is_sliced else _places(collections)
    uses: list[list[FieldUse]] = []
    is_value = _is_each_value(head)
    for repetition in repetitions:
        reads = [
            each
            for each in repetition.dependences
            if each.role == "pick" and not _is_from_elsewhere(each.source, places)
        ]
        collections += [each.source for each in reads if _places([each.source])]
        if is_value and repetition.declaration is head.declaration:
            reads += each_value_reads(repetition)
        uses.append(_uses(usage, repetition, reads, as_written=False))
    # A block that may be off while the rest are on does not say what identifies an element.
    gates = [len(loop.gates) for loop in loops if loop.declaration in traced]
    if always := [each for each, n in zip(uses, gates, strict=True) if each and n < gates[0]]:
        uses = [always[0], *(each for each in uses if each is not always[0])]
    elif repetitions and repetitions[0].declaration.kind == "data":
        # A data source has no identity to keep, where a resource after it has.
        managed = (
            u for u, r in zip(uses, repetitions, strict=True) if r.declaration.kind != "data"
        )
        if named := next((each for each in managed if any(u.in_identity for u in each)), None):
            uses = [named, *(each for each in uses if each is not named)]
    own, *others = uses or [[]]
    others.append(usage.once(_secret_uses, None).of(collections))
    return KeyRanking(own, list(set(collections)), [use for each in others for use in each])


def _is_each_value(loop: Loop) -> bool:
    """Return whether the block's `each.value` is the loop's element, unchanged."""
    match loop.builder.expr if loop.builder else None:
        case For(value=Name(name), value_name=element):
            return name == element
    return False


def list_ranking(usage: ModuleUsage, holders: Iterable[Declaration]) -> KeyRanking:
    """Return the ranking for the objects in these variables and local values, over all readers."""
    addresses = {holder.address for holder in holders}
    uses: list[FieldUse] = []
    collections: set[Shape] = set()
    for repetition in usage.once(_by_block, None).values():
        reads = [
            each
            for each in repetition.dependences
            if each.role == "pick"
            and any(addresses & {origin.name, *via} for origin, via in each.source.routes())
        ]
        if reads:
            collections.update(each.source for each in reads)
            uses += _uses(usage, repetition, reads, as_written=True)
    uses += usage.once(_secret_uses, None).of(collections)
    return KeyRanking([], list(collections), uses)


def _secret_uses(usage: ModuleUsage, _: None) -> SecretUses:
    return SecretUses(usage.group.repetitions)


def _by_block(usage: ModuleUsage, _: None) -> dict[Declaration, Repetition]:
    return {
        each.declaration: each for each in usage.group.repetitions if each.construct != "dynamic"
    }


def _uses(
    usage: ModuleUsage, repetition: Repetition, reads: list[Dependence], *, as_written: bool
) -> list[FieldUse]:
    declaration = repetition.declaration
    schema = usage.catalogue.resource(declaration.type) if declaration.type else None
    blocks = (use.module.block_for(declaration) for use in usage.uses(repetition.module))
    instances = [first for block in blocks for first in block.instances()[:1]]
    return field_uses(reads, schema, instances, as_written=as_written)


def _places(collections: Iterable[Shape]) -> set[tuple[str, str, int, str]]:
    """Return where the collections' elements come from, other than from a block's instances."""
    origins = (route.origin for each in collections for route in each.routes())
    return {(o.repo, o.path, o.line, o.name) for o in origins if o.kind not in ("block", "range")}


def _is_from_elsewhere(collection: Shape, places: set[tuple[str, str, int, str]]) -> bool:
    """Return whether it is a parallel list, or the instances of a block that is followed."""
    return bool(places and collection.routes()) and places.isdisjoint(_places([collection]))
