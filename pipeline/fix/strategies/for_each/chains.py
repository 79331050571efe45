"""Gathers blocks that follow each other into chains, and gives each chain its key and its moves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pipeline.analysis.identity.keys import KeyRanking
from pipeline.analysis.identity.unfit_keys import is_chunked
from pipeline.fix.moves import Move, variables_behind
from pipeline.fix.outcomes import Flag
from pipeline.fix.placement import Placement, Rekeying, no_instances, place, unseen_callers
from pipeline.fix.reasons import Declined, FixReason, needs_upgrade
from pipeline.fix.safety import check_readable
from pipeline.fix.source.expressions import code_of, defined
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.for_each.collection_types import CollectionType, collection_type_of
from pipeline.fix.strategies.for_each.elements import InstanceElements, listings
from pipeline.fix.strategies.for_each.freezing import Freezing, freezing_of, pairings_of
from pipeline.fix.strategies.for_each.instance_moves import moves_of
from pipeline.fix.strategies.for_each.keys import DOCUMENT, NaturalKey, UnseenLists, natural_key
from pipeline.fix.strategies.for_each.loop import Loop, deciding
from pipeline.fix.strategies.for_each.nesting import nested_key, nesting_of
from pipeline.fix.strategies.for_each.optional_fields import (
    field_defaults,
    filled_in,
    with_defaults,
    with_nulls_skipped,
)
from pipeline.fix.strategies.for_each.ranking import chain_ranking
from pipeline.fix.strategies.for_each.still_shifting import (
    check_list_is_not_held,
    check_no_shifting_output,
)
from pipeline.fix.strategies.for_each.tables import table_of
from pipeline.fix.strategies.for_each.unseen_lists import check_no_decoded_sample, unseen_lists
from pipeline.fix.strategies.frozen.maps import FrozenMap
from pipeline.fix.strategies.frozen.offering import trial_inputs, vouch_for
from pipeline.fix.usage import ModuleUsage, ModuleUse, describe
from pipeline.hcl.syntax import For, ObjectOf, TupleOf, children
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.values.model import Cause, Unknown, Value


@dataclass(eq=False)
class Chain:
    """Blocks of one module that take the same keys together."""

    usage: ModuleUsage
    module: Module
    loops: list[Loop]
    key: NaturalKey
    collection_type: CollectionType
    freezings: dict[Loop, Freezing]
    placement: Placement = field(default_factory=Placement)
    trial_inputs: dict[Environment, dict[str, Value]] = field(default_factory=dict)

    @property
    def maps(self) -> list[FrozenMap]:
        return [frozen for freezing in self.freezings.values() for frozen in freezing.maps]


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
    for file in (each for each in module.files if each.document.is_legacy):
        reason = f"{file.path} is written for Terraform 0.11, which has no for_each"
        raise needs_upgrade(file.path, reason)
    for use in usage.uses(module):
        if usage.is_library(use.environment) and _is_lacking(use, loop):
            raise unseen_callers()
    traced = (each for each in usage.positions.positional if each.declaration is loop.declaration)
    if any(is_chunked(read.source) for each in traced for read in usage.positions.identity(each)):
        raise Declined(
            FixReason.NO_KEY,
            "The elements are chunks of a list, and positions decide what each one holds",
            "Write the groups out in a map from a name to its elements",
        )
    _check_nothing_is_newly_lost(usage, module, loop)
    check_list_is_not_held(usage, loop)
    pairings_of(usage, module, loop, listings(loop, usage.uses(module)))
    check_no_shifting_output(usage, module, loop)


def _check_nothing_is_newly_lost(usage: ModuleUsage, module: Module, loop: Loop) -> None:
    """Raise Declined if a shared address or store would come to depend on the first element."""
    block = loop.declaration
    schema = usage.catalogue.resource(block.type) if block.type else None
    is_read = loop.reads_element or loop.links or loop.parallels
    if not (loop.single and schema and schema.holds) or is_read:
        return
    for use in usage.uses(module):
        has_instances = use.module.block_for(block).expansion.keys != []
        if has_instances and evaluate(use, loop.single) is True:
            raise Declined(
                FixReason.COUNT_NOT_LENGTH,
                f"In {describe(use.environment)} its one instance serves all elements. With the"
                " first one's key, it would be replaced when that is removed",
                "Keep the count, or give the shared instance a block of its own",
            )


def _check_no_document(loops: Sequence[Loop]) -> None:
    """Raise Declined if the elements are texts such as policies, whose edit would change a key."""
    for loop in (each for each in loops if each.declaration.type):
        own = {id(read.node) for read in loop.reads}
        for name, argument in loop.declaration.body.arguments.items():
            decoded = code_of(argument).operand_of("yamldecode", "jsondecode")
            text = (decoded or code_of(argument)).expr
            is_element = id(text) in own or (loop.builder and address_of(text) == "each.value")
            if is_element and (decoded or DOCUMENT.fullmatch(name)):
                raise Declined(
                    FixReason.NO_KEY,
                    f"The elements are the text of {name}, which is not fit to be a key",
                    "Turn the list into a map from a name to the text",
                )


def _check_no_source_of_a_document(ranking: KeyRanking) -> None:
    """Raise Declined if the elements, such as paths, only say where to find a text that updates."""
    uses = ranking.uses
    if uses and all(use.updates and DOCUMENT.fullmatch(use.argument) for use in uses):
        raise Declined(
            FixReason.NO_KEY,
            f"The elements only supply {uses[0].argument}, which an update can change today, and"
            " as keys they would replace instances",
            "Turn the list into a map with fixed keys",
        )


def _check_no_setting(ranking: KeyRanking) -> None:
    """Raise Declined if instances that are named by number take the element only as a setting."""
    if ranking.uses and all(use.updates for use in ranking.uses) and not ranking.identifies(()):
        raise Declined(
            FixReason.NO_KEY,
            "Instances are named by number, and the elements are settings that an update can"
            " change today. As keys they would replace instances",
            "Turn the list into a map from each number to its element",
        )


def _check_callers_choose_the_elements(module: Module, loop: Loop) -> None:
    """Raise Declined if the module fixes the elements, so that their names would suit all."""
    made = defined(module, loop.items)
    if isinstance(made.expr, For) and not made.expr.condition:
        made = defined(module, made.part(made.expr.collection))
        made = made.operand_of("toset") or made
    is_fixed = isinstance(made.expr, TupleOf | ObjectOf) and len(children(made.expr)) > 1
    if is_fixed and variables_behind(module, [loop.items.expr]):
        raise Declined(
            FixReason.NO_KEY,
            "The module fixes the elements but callers decide their values, so keys made of those"
            " would need moves from every caller",
            "Turn the list into a map with fixed keys",
        )


def _is_lacking(use: ModuleUse, loop: Loop) -> bool:
    """Return whether callers must pass the list or its switch: there is no default that works."""
    items, expansion = evaluate(use, loop.items), use.module.block_for(loop.declaration).expansion
    is_unset = isinstance(items, Unknown) and any(r.cause is Cause.INPUT for r in items.reasons)
    return is_unset or any(each.cause in (Cause.ERROR, Cause.INPUT) for each in expansion.reasons)


def chain_of(usage: ModuleUsage, module: Module, loops: list[Loop]) -> Chain:
    uses = usage.uses(module)
    found = {loop: listings(loop, uses) for loop in loops}
    everywhere = [each for listed in found.values() for each in listed if each.elements]
    if not everywhere:
        raise no_instances(usage, module)
    defaults = field_defaults(loops)
    filled, ranking = filled_in(everywhere, defaults), chain_ranking(usage, module, loops)
    nesting = nesting_of(module, loops[0].whole, filled)

    def best_key(unseen: UnseenLists | None = None) -> NaturalKey:
        key = natural_key(filled, ranking, unseen, loops[0].key_fields)
        return nested_key(key, nesting, filled, ranking, has_unseen_lists=unseen is not None)

    key = best_key()
    if key.is_element and ranking.is_only_pointed_at:
        raise Declined(
            FixReason.NO_KEY,
            "The elements are IDs that an update can change today, and as keys they would replace"
            " instances that do not read them",
            "Turn the list into a map with fixed keys",
        )
    if key.is_element and any(each.argument == "name" for each in loops[0].numbers):
        _check_no_setting(ranking)
    if key.is_element and not any(x.numbers or x.parallels for x in loops):
        _check_no_source_of_a_document(ranking)
    chain = _keyed(usage, module, found, with_defaults(key, defaults))
    # Only the placement shows whether callers out of sight have a say.
    if Flag.BREAKING in chain.placement.flags:
        _check_callers_choose_the_elements(module, loops[0])
        unseen = unseen_lists(usage, module, loops)
        if unseen and (surer := with_nulls_skipped(best_key(unseen), module, loops)) != key:
            return _keyed(usage, module, found, with_defaults(surer, defaults))
    return chain


def _keyed(
    usage: ModuleUsage,
    module: Module,
    found: Mapping[Loop, list[InstanceElements]],
    key: NaturalKey,
) -> Chain:
    loops, uses = list(found), usage.uses(module)
    if key.is_element:
        _check_no_document(loops)
        check_no_decoded_sample(module, loops[0], found[loops[0]])
    freezings = {
        loop: freezing_of(usage, module, loop, key, pairings_of(usage, module, loop, found[loop]))
        for loop in loops
    }
    # Any other block of the chain would have to repeat the list.
    is_alone = all(x.leader and not freezings[x].maps for x in loops[1:])
    if is_alone and (table := table_of(module, loops[0])):
        freezings[loops[0]] = Freezing(table=table)
    chain = Chain(usage, module, loops, key, collection_type_of(module, loops, uses), freezings)

    def moves_in(use: ModuleUse, at_root: bool) -> list[Move]:
        return [m for loop in loops for m in moves_of(loop, key, listings(loop, [use]), at_root)]

    premises = {loop: [*loop.premises, *freezings[loop].premises] for loop in loops}

    def holds_in(use: ModuleUse) -> bool | None:
        in_use = (x for x in loops if use.module.block_for(x.declaration).expansion.keys != [])
        results = [evaluate(use, test) for loop in in_use for test in premises[loop]]
        if any(each is not True for each in results):
            return False if any(each is False for each in results) else None
        return not any(use in frozen.left_to_callers for frozen in chain.maps)

    blocks = [x.declaration for x in loops]
    lists = [each for x in loops for each in deciding(module, x, key.paths)]
    lists += [code.expr for frozen in chain.maps for code in (*frozen.lists, *frozen.inputs)]
    lists += [test.expr for tests in premises.values() for test in tests]
    chain.placement = place(usage, Rekeying(module, blocks, lists, moves_in, holds_in))
    vouch_for(chain.placement, usage, chain.maps)
    chain.trial_inputs = trial_inputs(chain.maps, loops[0].declaration)
    return chain
