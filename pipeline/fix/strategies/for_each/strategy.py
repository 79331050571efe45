"""Proposes one rewrite to `for_each` for each chain of positional blocks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from pipeline.fix.outcomes import ChosenKey, Flag, Target
from pipeline.fix.placement import has_instances_by_default
from pipeline.fix.proposals import JointSplices, Offer, Refusal, Rewrite
from pipeline.fix.reasons import Declined, FixReason, declining_the_intricate
from pipeline.fix.source.expressions import Reshaped, addresses_in
from pipeline.fix.strategies.for_each.chains import Chain, chain_of, check_loop, linked
from pipeline.fix.strategies.for_each.fixed_indexes import about_fixed_indexes
from pipeline.fix.strategies.for_each.left_behind import (
    about_followers_left,
    check_no_twin_left,
    check_none_left_with_a_fixed_count,
    check_nothing_of_worth_left,
    check_worth_a_map,
    check_worth_a_release,
)
from pipeline.fix.strategies.for_each.loop import Loop, follows, holder_of
from pipeline.fix.strategies.for_each.loops import Loops
from pipeline.fix.strategies.for_each.outputs import rekeyed_outputs
from pipeline.fix.strategies.for_each.quoting import quoted_for_each
from pipeline.fix.strategies.for_each.rewriting import chain_splices
from pipeline.fix.strategies.for_each.second_lists import Pairing, is_of_fixed_size
from pipeline.fix.strategies.frozen.offering import frozen_note
from pipeline.fix.targets import has_state, positional_blocks, positional_targets, targets_by_block
from pipeline.fix.tested import assertions
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.legacy import is_written_for_0_11
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.selections import selections_in

_OLD = "The file is in the style of Terraform 0.11, and the fix needs 1.1 or later."
_TESTED = "The assertions that name it are rewritten too, but not checked: run the tests."
_DEFAULTS = "Callers that keep the default list have instances, and need their moves too."
_KNOWN = "What callers pass for the keys must now be known at plan time."
_MAY_BE_A_FOLLOWERS = frozenset(
    {FixReason.PLAN_NOT_EMPTY, FixReason.PLAN_FAILS, FixReason.VALUE_MAY_CHANGE}
    | {FixReason.INDEX_AS_VALUE, FixReason.ONE_LINE_BLOCK, FixReason.MULTILINE_COLLECTION}
)


def propose(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite | Refusal]:
    targets = targets_by_block(usage, offer.targets)
    finder = _ChainFinder(usage, {b for b, target in targets.items() if offer.is_wanted(target)})
    yield from _rewrites(finder, targets)
    for block, why in finder.declined.items():
        if block in targets:
            yield Refusal([targets[block]], why)


def find_leaders(usage: ModuleUsage) -> list[Target]:
    """Return the findings in chains that have a follower which needs more than its element."""
    targets = targets_by_block(usage, positional_targets(usage))
    groups = (group for _, group in _ChainFinder(usage, set(targets)).groups() if _intricate(group))
    blocks = (loop.declaration for group in groups for loop in group)
    return [targets[block] for block in blocks if block in targets]


def _intricate(loops: Iterable[Loop]) -> list[Loop]:
    def has_own_gate(loop: Loop) -> bool:
        shared = {gate.text for other in loop.followed for gate in other.gates}
        return any(gate.text not in shared for gate in loop.gates)

    followers = (loop for loop in loops if loop.followed)
    return [x for x in followers if x.numbers or x.parallels or x.single or has_own_gate(x)]


def propose_leaders(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite]:
    """Yield rewrites for failed chains without the followers that need more than their element.

    Those keep their `count`, and read the same instances as before.
    """
    failed = (target for target, reason in offer.targets.items() if reason in _MAY_BE_A_FOLLOWERS)
    targets = targets_by_block(usage, failed)
    wanted = {block for block, target in targets.items() if offer.is_wanted(target)}
    yield from _rewrites(_ChainFinder(usage, wanted, is_plain=True), targets) if wanted else ()


class _ChainFinder:
    """Finds the chains that hold a wanted block. `declined` says why a block is in none."""

    def __init__(
        self, usage: ModuleUsage, wanted: set[Declaration], is_plain: bool = False
    ) -> None:
        self._usage, self._wanted, self._is_plain = usage, wanted, is_plain
        self.declined: dict[Declaration, Declined] = {}

    def chains(self) -> Iterator[Chain]:
        for module, group in self.groups():
            yield from self._chains_of(module, group)

    def groups(self) -> Iterator[tuple[Module, list[Loop]]]:
        for module, blocks in positional_blocks(self._usage).items():
            reader = self._usage.once(Loops, module)
            loops = self._loops(reader, [*blocks, *_paired_with(module, blocks)])
            # A pool that is converted along with its reader has readers of its own.
            joined = [loop.declaration for group in linked(loops) for loop in group]
            more = (each for each in _paired_with(module, joined) if each not in self.declined)
            loops += self._loops(reader, more)
            yield from ((module, group) for group in filter(self._is_wanted, linked(loops)))

    def _is_wanted(self, loops: Iterable[Loop]) -> bool:
        return any(loop.declaration in self._wanted for loop in loops)

    def _loops(self, reader: Loops, blocks: Iterable[Declaration]) -> list[Loop]:
        loops = []
        for block in blocks:
            with self._declining([block]):
                loops.append(reader.of(block))
        return loops

    def _chains_of(self, module: Module, group: list[Loop]) -> list[Chain]:
        if self._is_plain:
            self.declined |= {x.declaration: follows(x.declaration) for x in _intricate(group)}
        for loop in group:
            with self._declining([loop.declaration]):
                for other in loop.followed:
                    if why := self.declined.get(other.declaration):
                        is_finding = self._is_finding(module, other.declaration)
                        raise follows(other.declaration, None if is_finding else why)
                check_loop(self._usage, module, loop)
        chains, left = [], [loop for loop in group if loop.declaration not in self.declined]
        for loops in filter(self._is_wanted, linked(left)):
            with self._declining([loop.declaration for loop in loops]):
                chain = chain_of(self._usage, module, loops)
                check_none_left_with_a_fixed_count(chain, self.declined)
                check_worth_a_release(chain)
                check_worth_a_map(chain, self.declined)
                check_nothing_of_worth_left(chain, self.declined)
                check_no_twin_left(chain, self._candidates(module, loops))
                chains.append(chain)
        return chains

    def _is_finding(self, module: Module, block: Declaration) -> bool:
        is_positional = block in positional_blocks(self._usage)[module]
        return is_positional and has_state(self._usage, module, block)

    def _candidates(self, module: Module, loops: Iterable[Loop]) -> set[Declaration]:
        """Return the blocks that may yet be converted together with the loops."""
        found = {*positional_blocks(self._usage)[module], *(loop.declaration for loop in loops)}
        return found.difference(self.declined)

    @contextmanager
    def _declining(self, blocks: Sequence[Declaration]) -> Iterator[None]:
        try:
            with declining_the_intricate():
                yield
        except Declined as why:
            self.declined |= dict.fromkeys(blocks, why)


def _paired_with(module: Module, blocks: Sequence[Declaration]) -> list[Declaration]:
    """Return the other blocks that name an instance of these by their own index or key.

    They are no findings, but a `replace_triggered_by` takes no key other than the block's own, and
    a person would not leave a `count` behind.
    """
    addresses = {block.address for block in blocks}

    def is_paired(block: Declaration) -> bool:
        trigger = block.lifecycle("replace_triggered_by")
        named = set(addresses_in(trigger.expr)) if trigger else set()
        if named & addresses and named & {"count.index", "each.key"}:
            return True
        selected = (addresses_in(each.collection) for each in selections_in(block) if block.count)
        return any(addresses.intersection(each[:1]) for each in selected)

    return [
        block
        for block in module.resources.values()
        if block.address not in addresses and (block.count or block.for_each) and is_paired(block)
    ]


def _rewrites(finder: _ChainFinder, targets: Mapping[Declaration, Target]) -> Iterator[Rewrite]:
    for chain in list(finder.chains()):
        own = {targets[x.declaration]: x for x in chain.loops if x.declaration in targets}
        left = [*about_followers_left(chain, finder.declined), *about_fixed_indexes(chain)]
        yield _rewrite(chain, own, left)


def _rewrite(chain: Chain, targets: Mapping[Target, Loop], warnings: Sequence[str]) -> Rewrite:
    module, blocks = chain.module, [loop.declaration for loop in chain.loops]
    holders = filter(None, (holder_of(module, loop) for loop in chain.loops))
    is_in_test = any(True for each in blocks for _ in assertions(chain.usage, module, each.address))
    is_old = any(is_written_for_0_11(block.file.document) for block in blocks)
    warnings = [*dict.fromkeys(_about_second_lists(chain)), *warnings]
    if Flag.BREAKING in chain.placement.flags and has_instances_by_default(
        chain.usage, module, blocks
    ):
        warnings.append(_DEFAULTS)
    if Flag.BREAKING in chain.placement.flags and not chain.loops[0].has_map_keys:
        warnings.append(_KNOWN)
    if outputs := rekeyed_outputs(chain):
        warnings.append(f"The keys of {' and '.join(each.address for each in outputs)} change too.")
    key = ChosenKey(chain.key.fields, is_map_key=chain.loops[0].has_map_keys)
    return Rewrite(
        list(targets),
        JointSplices(chain_splices, chain),
        [module],
        note=_note(chain),
        warning=" ".join([*warnings, *[_TESTED] * is_in_test, *[_OLD] * is_old]),
        reshaped=Reshaped.of(holder.body.arguments["value"] for holder in (*holders, *outputs)),
        rekeyed=[(module, block) for block in blocks],
        keys={t: key._replace(for_each=quoted_for_each(chain, x)) for t, x in targets.items()},
        placement=chain.placement,
        trial_inputs=chain.trial_inputs,
        brings_siblings=bool(chain.maps) or any(loop.parallels for loop in chain.loops),
    )


def _about_second_lists(chain: Chain) -> Iterator[str]:
    """Yield what whoever edits or passes a second list must know."""
    for loop, freezing in chain.freezings.items():
        for read in () if freezing.table else loop.parallels:
            name = next(iter(addresses_in(read.collection.expr)), "the second list")
            pairing = freezing.pairings[id(read.node)]
            if is_of_fixed_size(chain.module, read.collection):
                continue
            if pairing is Pairing.BY_NUMBER:
                yield f"Editing {name} still reassigns instances."
            elif pairing is not Pairing.FROZEN and name.startswith("var."):
                yield f"The plan fails unless {name} has one entry for each element."


def _note(chain: Chain) -> str:
    key, where = chain.key.spell("element"), chain.placement.describe()
    itself = "the map's keys" if chain.loops[0].has_map_keys else "the element"
    # The name may be one that the fix adds, and that ends up as the key of a map.
    said = {"element": itself, "element.name": "each element's name"}.get(key, key)
    return f"Keyed by {said}{where}.{frozen_note(chain.maps)}"
