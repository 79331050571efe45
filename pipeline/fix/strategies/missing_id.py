"""Reads a resource's identifying attribute in place of an `id` that its type does not have.

Today's plan fails, so there are no values to compare with.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pipeline.fix.outcomes import (
    MISSING_ID,
    Target,
    target_of,
)
from pipeline.fix.proposals import Offer, Refusal, Rewrite
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import check_provider_version
from pipeline.fix.source.expressions import arguments_of
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import (
    Call,
    GetAttr,
    Index,
    Literal,
    walk,
)
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.lineage.reads import BlockRead
from pipeline.terraform.providers.schema import ResourceType


def find(usage: ModuleUsage) -> list[Target]:
    return list(_faulty_reads(usage))


def propose(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite | Refusal]:
    for target, places in _faulty_reads(usage).items():
        if target in offer.targets and offer.is_wanted(target):
            try:
                splices, note = _identifiers(usage, places)
            except Declined as why:
                yield Refusal([target], why)
            else:
                yield Rewrite([target], splices, modules=(), note=note)


def _faulty_reads(usage: ModuleUsage) -> dict[Target, list[list[BlockRead]]]:
    """Return each finding's reads of `id`, grouped by their place in the source."""
    readers: dict[tuple[Module, Declaration], list[BlockRead]] = defaultdict(list)
    for read in usage.lineage.reads.found:
        if read.index is None and read.module in usage.group.modules:
            readers[read.module, read.reader].append(read)
    found: dict[Target, list[list[BlockRead]]] = defaultdict(list)
    for (module, reader), reads in readers.items():
        faulty = {r.offset for r in reads if (type_ := _type_of(usage, r)) and not type_.has_id}
        for offset in sorted(faulty):
            place = [read for read in reads if read.offset == offset]
            found[target_of(MISSING_ID, module, reader)].append(place)
    return found


def _type_of(usage: ModuleUsage, read: BlockRead) -> ResourceType | None:
    is_managed = read.target.kind == "resource"
    return usage.catalogue.resource(read.target.type) if is_managed else None


def _identifiers(
    usage: ModuleUsage, places: Sequence[Sequence[BlockRead]]
) -> tuple[list[FileSplice], str]:
    edits, names = [], set()
    for reads in places:
        types = [_type_of(usage, read) for read in reads]
        identities = {() if each is None or each.has_id else each.identity for each in types}
        if len(identities) > 1 or len(identity := identities.pop()) != 1:
            raise Declined(
                FixReason.NO_IDENTIFIER,
                f"No single attribute identifies {reads[0].target.address}",
                "Read the attributes that this use needs",
            )
        for read, type_ in zip(reads, types, strict=True):
            check_provider_version(usage, read.target_module, type_)
        edits.append(_id_splice(reads[0], identity[0]))
        names.add(identity[0])
    return edits, f"Reads {' and '.join(sorted(names))} instead of id."


def _id_splice(read: BlockRead, name: str) -> FileSplice:
    for _, argument in arguments_of(read.reader):
        nodes = list(walk(argument.expr)) if argument.start < read.offset <= argument.end else []
        around = [node for node in nodes if node.start < read.offset <= node.end]
        if any(isinstance(node, Call) and node.name in ("try", "can") for node in around):
            break
        for node in (node for node in around if node.end == read.offset):
            match node:
                case GetAttr(_, "id"):
                    return argument.file, Splice(node.end - len("id"), node.end, name)
                case Index(_, Literal("id") as key) | Call("lookup", (_, Literal("id") as key)):
                    return argument.file, Splice(key.start, key.end, f'"{name}"')
    raise Declined(
        FixReason.FALLBACK_IN_USE,
        "The read has a fallback that is in use today, so correcting it would change the plan",
        f"Read {name} instead, and review the plan",
    )
