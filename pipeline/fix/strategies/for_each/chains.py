"""Gathers blocks that follow each other into chains, and gives each chain its key and its moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from pipeline.fix.moves import Move
from pipeline.fix.placement import Placement, Rekeying, no_instances, place, unseen_callers
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import check_readable
from pipeline.fix.source.expressions import Code, addresses_in, arguments_of, block_at, defined
from pipeline.fix.strategies.for_each.collection_types import CollectionType, collection_type_of
from pipeline.fix.strategies.for_each.elements import InstanceElements, evaluate, listings
from pipeline.fix.strategies.for_each.instance_moves import moves_of
from pipeline.fix.strategies.for_each.keys import NaturalKey, natural_key
from pipeline.fix.strategies.for_each.loops import Loop
from pipeline.fix.strategies.for_each.ranking import chain_ranking
from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.hcl.syntax import Call, Index, ungroup, walk
from pipeline.terraform.configs.model import Module
from pipeline.terraform.values.model import Cause, Seq, Unknown, Value

_SORTING = frozenset({"sort", "toset", "keys", "values", "reverse", "distinct"})


@dataclass(eq=False)
class Chain:
    """Blocks of one module that take the same keys together."""

    module: Module
    loops: list[Loop]
    key: NaturalKey
    collection_type: CollectionType
    placement: Placement = field(default_factory=Placement)


def linked(loops: Sequence[Loop]) -> list[list[Loop]]:
    """Return groups of the loops that follow each other or share a `for`, leaders first."""
    group_of: dict[Loop, list[Loop]] = {}
    first_user: dict[int, Loop] = {}

    def add(loop: Loop) -> None:
        if loop in group_of:
            return
        for other in loop.followed:
            add(other)
        sharing = [first_user.setdefault(id(loop.builder.expr), loop)] if loop.builder else []
        related = (group_of[other] for other in (*loop.followed, *sharing) if other is not loop)
        group, *others = list({id(each): each for each in related}.values()) or [[]]
        for member in (*(member for other in others for member in other), loop):
            group.append(member)
            group_of[member] = group

    for loop in loops:
        add(loop)
    return list({id(group): group for group in group_of.values()}.values())


def check_loop(usage: ModuleUsage, module: Module, loop: Loop) -> None:
    """Raise Declined for what rules out one block and leaves the rest of its chain."""
    usage.once(check_readable, module)
    for use in usage.uses(module):
        if usage.is_library(use.environment) and _is_lacking(evaluate(use, loop.items)):
            raise unseen_callers()
        for listing in listings(loop, [use]):
            _check_parallels(module, loop, listing)


def _is_lacking(items: Value) -> bool:
    return isinstance(items, Unknown) and any(each.cause is Cause.INPUT for each in items.reasons)


def chain_of(usage: ModuleUsage, module: Module, loops: list[Loop]) -> Chain:
    uses = usage.uses(module)
    found = {loop: listings(loop, uses) for loop in loops}
    everywhere = [each for listed in found.values() for each in listed if each.elements]
    if not everywhere:
        raise no_instances(usage, module)
    key = natural_key(everywhere, chain_ranking(usage, module, loops))
    chain = Chain(module, loops, key, collection_type_of(module, loops, uses))

    def moves_in(use: ModuleUse, at_root: bool) -> list[Move]:
        return [m for loop in loops for m in moves_of(loop, key, listings(loop, [use]), at_root)]

    blocks, lists = [x.declaration for x in loops], [(x.builder or x.items).expr for x in loops]
    chain.placement = place(usage, Rekeying(module, blocks, lists, moves_in))
    return chain


def _check_parallels(module: Module, loop: Loop, listing: InstanceElements) -> None:
    """Raise Declined unless each second list is a plain column of the same table."""
    keyed = [
        ungroup(node.key)
        for _, argument in arguments_of(loop.declaration)
        for node in walk(argument.expr)
        if isinstance(node, Index) and _names_a_block(module, addresses_in(node.target))
    ]
    for pick in loop.parallels:
        value = evaluate(listing.use, pick.collection)
        is_column = isinstance(value, Seq) and len(value.items) == len(listing.elements)
        is_plain = not _names_a_block(module, addresses_in(pick.collection.expr))
        is_key = any(pick.node is node for key in keyed for node in walk(key))
        is_resorted = any(_is_resorted(listing.use, c) for c in (loop.items, pick.collection))
        # `element` wraps round, so equal lengths may be chance.
        if loop.builder or pick.wraps or not (is_column and is_plain) or is_key or is_resorted:
            raise Declined(
                FixReason.PARALLEL_LIST,
                f"The argument {pick.argument} takes its value by position from a second list",
                "Merge the lists into one list of objects, and run the fix again",
            )


def _is_resorted(use: ModuleUse, code: Code) -> bool:
    """Return whether the list's order is not the one written.

    Removing a row from both lists then pairs the rest anew.
    """
    value, made = evaluate(use, code), defined(use.module.module, code)
    calls = {node.name for node in walk(made.expr) if isinstance(node, Call)}
    return bool(calls & _SORTING) or (isinstance(value, Seq) and value.kind == "set")


def _names_a_block(module: Module, addresses: list[str]) -> bool:
    blocks = filter(None, (block_at(module, address) for address in addresses))
    return any(block.count or block.for_each for block in blocks)
