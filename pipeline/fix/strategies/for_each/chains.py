"""Gathers blocks that follow each other into chains, and gives each chain its key and its moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from pipeline.fix.moves import Move, MovedBlocks, check_chains, disputed_hosts, suppliers
from pipeline.fix.outcomes import Flag
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import check_callers, check_readable, check_versions
from pipeline.fix.source.expressions import Code, addresses_in, arguments_of, block_at, defined
from pipeline.fix.strategies.for_each.collection_types import CollectionType, collection_type_of
from pipeline.fix.strategies.for_each.elements import InstanceElements, evaluate, listings
from pipeline.fix.strategies.for_each.instance_moves import moves_of
from pipeline.fix.strategies.for_each.keys import NaturalKey, natural_key
from pipeline.fix.strategies.for_each.loops import Loop
from pipeline.fix.strategies.for_each.ranking import chain_ranking
from pipeline.fix.unseen_inputs import check_variables_files
from pipeline.fix.usage import ModuleUsage, ModuleUse, Scenario
from pipeline.hcl.syntax import Call, Index, ungroup, walk
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.configs.model import Module
from pipeline.terraform.values.model import Cause, Seq, Unknown, Value

_SORTING = frozenset({"sort", "toset", "keys", "values", "reverse", "distinct"})


@dataclass(eq=False)
class Chain:
    """Blocks of one module that take the same keys together.

    `moves` become `moved` blocks, unless they are of a data source. `scripted` ones need
    `terraform state mv`. A caller that we cannot see would lack its moves if it calls a folder in
    `exposed`.
    """

    module: Module
    loops: list[Loop]
    key: NaturalKey
    collection_type: CollectionType
    moves: list[Move] = field(default_factory=list)
    scripted: list[Move] = field(default_factory=list)
    flags: set[Flag] = field(default_factory=set)
    exposed: set[str] = field(default_factory=set)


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
            raise _unseen_callers()
        for listing in listings(loop, [use]):
            _check_parallels(module, loop, listing)


def _is_lacking(items: Value) -> bool:
    return isinstance(items, Unknown) and any(each.cause is Cause.INPUT for each in items.reasons)


def chain_of(usage: ModuleUsage, module: Module, loops: list[Loop]) -> Chain:
    uses = usage.uses(module)
    found = {loop: listings(loop, uses) for loop in loops}
    everywhere = [each for listed in found.values() for each in listed if each.elements]
    if not everywhere:
        raise _no_instances(usage, module)
    key = natural_key(everywhere, chain_ranking(usage, module, loops))
    chain = Chain(module, loops, key, collection_type_of(module, loops, uses))
    _place(usage, chain, found)
    check_chains(usage, module, [*chain.moves, *chain.scripted])
    _check_hosts(chain, uses)
    usage.once(check_versions, module)
    supplied = suppliers(usage, module, [(x.builder or x.items).expr for x in loops])
    check_variables_files(usage, supplied)
    chain.exposed.update(supplied)
    # Moves that are not the module's own reach only the callers that we see.
    if (chain.exposed or chain.scripted) and usage.once(check_callers, module):
        chain.flags.add(Flag.ASSUME_DEFAULTS)
    return chain


def _place(usage: ModuleUsage, chain: Chain, found: dict[Loop, list[InstanceElements]]) -> None:
    def moves(at_root: bool) -> list[Move]:
        return [m for loop in found for m in moves_of(loop, chain.key, found[loop], at_root)]

    at_root = bool(disputed_hosts(known := moves(False), {}))
    known = moves(True) if at_root else known
    disputed = disputed_hosts(known, {})
    if any(usage.is_library(move.environment) for move in known if move.host in disputed):
        raise _unseen_callers()
    chain.moves = [move for move in known if move.host not in disputed]
    chain.scripted = [move for move in known if move.host in disputed]
    if chain.scripted:
        chain.flags.add(Flag.STATE_MV)
    if at_root:
        chain.exposed |= {each.folder for each in usage.with_callers(chain.module)}
    _try_scenarios(usage, chain, at_root)


def _try_scenarios(usage: ModuleUsage, chain: Chain, at_root: bool) -> None:
    """Add the moves or flags that overridden defaults and another workspace call for."""
    known, stated = {*chain.moves, *chain.scripted}, MovedBlocks(chain.moves, {})
    for use in usage.uses(chain.module, Scenario.NO_DEFAULTS):
        more = _further_moves(chain, use, at_root, known)
        if more is None or (more and chain.scripted) or any(map(stated.contradicts, more)):
            if usage.is_library(use.environment):
                raise _unseen_callers()
            chain.flags.add(Flag.ASSUME_DEFAULTS)
        else:
            # A block that only a default switches off gets its moves too: they do no harm.
            chain.moves += more
            known.update(more)
            stated.add(more)
    for use in usage.uses(chain.module, Scenario.OTHER_WORKSPACE):
        # Source that looks its workspace up fails in any other, and so needs no moves there.
        if not all(map(stated.states, _further_moves(chain, use, at_root, known) or ())):
            chain.flags.add(Flag.ASSUME_DEFAULTS)


def _check_hosts(chain: Chain, uses: Sequence[ModuleUse]) -> None:
    moves = (*chain.moves, *chain.scripted)
    stated = {(move.host, names_of(move.source[move.depth : -1])) for move in moves}
    for use in uses:
        calls = names_of(use.module.address)
        above = [m for m in use.module.ancestry() if (m.module, calls[len(m.address) :]) in stated]
        if len(above) > 1:
            raise Declined(
                FixReason.ROOT_IS_CALLED,
                f"{above[0].module.folder} is both applied and called, so its own moved blocks"
                " would also act on its callers' instances",
                "Split it into a root module and a module that the root calls",
            )


def _further_moves(
    chain: Chain, use: ModuleUse, at_root: bool, known: set[Move]
) -> list[Move] | None:
    """Return the use's moves that are not yet known, or None if they cannot be worked out."""
    try:
        return [
            move
            for loop in chain.loops
            for move in moves_of(loop, chain.key, listings(loop, [use]), at_root)
            if move not in known
        ]
    except Declined:
        return None


def _unseen_callers() -> Declined:
    return Declined(
        FixReason.UNKNOWN_CALLERS,
        "The list comes from callers that are not in this repository",
        "Release it as a breaking change, and have each caller add its own moved blocks",
    )


def _no_instances(usage: ModuleUsage, module: Module) -> Declined:
    if all(map(usage.is_library, usage.environments(module))):
        return _unseen_callers()
    return Declined(
        FixReason.NO_INSTANCES,
        "It has no instances in any known environment, so there is no list to check keys against",
        "State the environment that uses it in tfaudit.toml, or change it by hand if none does",
    )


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
