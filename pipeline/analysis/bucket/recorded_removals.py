"""The blast radius of a list that only a state shows, worked out from the instances themselves.

Without the first element, each instance takes what the next one has by position.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pipeline.analysis.blast_radius.positional_blocks import PositionalBlock, PositionalBlocks
from pipeline.analysis.blast_radius.what_if import BY_DAMAGE
from pipeline.analysis.identity.keys import is_label
from pipeline.terraform.configs.addresses import Step
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.stored import StateFile, StoredObject
from pipeline.terraform.plan.changes import Action
from pipeline.terraform.plan.differences import differences
from pipeline.terraform.plan.lifecycle import EVERYTHING, ignored_paths
from pipeline.terraform.values.model import Value
from pipeline.terraform.values.name_fields import name_rank
from pipeline.terraform.values.secrets import is_secret_name


class RecordedShift(NamedTuple):
    """An instance, and what happens to it. `element` is its argument that best names it."""

    stored: StoredObject
    action: Action | None
    element: Value


class RecordedRemoval(NamedTuple):
    """The instances of a block in one module instance, and the cost with all its followers'."""

    shifts: Sequence[RecordedShift]
    actions: Counter[Action | None]
    replaced_types: set[str]
    updated_types: set[str]


class RecordedRemovals:
    def __init__(self, file: StateFile, positional_blocks: PositionalBlocks) -> None:
        self._file, self._positional_blocks = file, positional_blocks

    def of(self, blocks: Sequence[ExpandedBlock]) -> RecordedRemoval | None:
        """Return the worst removal for one block, given in each module instance that has it."""
        removals = filter(None, map(self._removal, blocks))
        return max(
            removals,
            key=lambda each: (each.actions[Action.REPLACE], each.actions.total()),
            default=None,
        )

    def _removal(self, block: ExpandedBlock) -> RecordedRemoval | None:
        shifts = self._shifts(block, ())
        if not shifts:
            return None
        removal = RecordedRemoval(shifts, Counter(), set(), set())
        chain = [block]
        for each in chain:
            for shift in self._shifts(each, ()):
                removal.actions[shift.action] += 1
                if shift.action is Action.REPLACE:
                    removal.replaced_types.add(shift.stored.type)
                elif shift.action is Action.UPDATE:
                    removal.updated_types.add(shift.stored.type)
            chain += [other for other in self._followers(each) if other not in chain]
        return removal

    def _followers(self, leader: ExpandedBlock) -> Iterator[ExpandedBlock]:
        for declaration in leader.parent.module.resources.values():
            positional = self._positional_blocks.measured.get(declaration)
            sources = positional.sources if positional else ()
            if any(leader.declaration is block for each in sources for _, block in each.blocks):
                yield leader.parent.block_for(declaration)

    def _shifts(
        self, block: ExpandedBlock, within: tuple[ExpandedBlock, ...]
    ) -> list[RecordedShift]:
        """Return what happens to each instance, or nothing if the state cannot tell."""
        positional = self._positional_blocks.measured.get(block.declaration)
        objects = self._objects(block)
        if not positional or not objects or block in within or not _shrinks(positional):
            return []
        own, followed = set[str](), list[tuple[set[str], list[RecordedShift]]]()
        for source in (each for each in positional.sources if each.shifts):
            leaders = [block.parent.block(each.address) for _, each in source.blocks]
            if not leaders:
                own |= source.arguments
            for leader in leaders:
                theirs = self._shifts(leader, (*within, block)) if leader else []
                if len(theirs) != len(objects):
                    return []
                followed.append((source.arguments, theirs))
        actions: list[Action | None] = []
        for at, (this, following) in enumerate(pairwise(objects)):
            # An instance that is only updated keeps the ID by which its follower knows it.
            lost = [names for names, theirs in followed if theirs[at].action is Action.REPLACE]
            actions.append(_action(block, this, following, own.union(*lost)))
        elements = _elements(block, objects, own)
        return list(map(RecordedShift, objects, [*actions, Action.DELETE], elements))

    def _objects(self, block: ExpandedBlock) -> list[StoredObject]:
        """Return the block's instances in order, if their keys are 0, 1, 2 and so on."""
        keys = {str(key): key for key in self._file.keys_of(block.address)}
        if block.declaration.kind != "resource" or keys.keys() != set(map(str, range(len(keys)))):
            return []
        steps = (Step(block.declaration.address, keys[str(at)]) for at in range(len(keys)))
        objects = [self._file.objects[(*block.parent.address, step)] for step in steps]
        return objects if all(each.attributes for each in objects) else []


def _shrinks(positional: PositionalBlock) -> bool:
    """Return whether the block has an instance for each element of what it picks from."""
    shifting = [each for each in positional.sources if each.shifts]
    is_driven = any(each.drives for each in positional.sources)
    return (
        bool(positional.arguments)
        and is_driven
        and any(each.drives or not each.wraps for each in shifting)
    )


def _action(
    block: ExpandedBlock, this: StoredObject, following: StoredObject, names: set[str]
) -> Action | None:
    ignored = ignored_paths(block.declaration)
    effects: list[Action | None] = []
    for name in names:
        if [] in ignored.get(name, ()) or EVERYTHING in ignored:
            continue
        member = block.schema.members.get(name) if block.schema else None
        found = differences(name, this.value(name, member), following.value(name, member), member)
        # A nested block also has what the provider filled in, and a state may lack an argument.
        is_sure = this.has(name) and name not in ignored and not (member and member.members)
        is_sure = is_sure or (all(each.effect is Action.UPDATE for each in found) and bool(found))
        effects += [each.effect if is_sure else Action.UNKNOWN for each in found]
        effects += [] if this.has(name) else [Action.UNKNOWN]
    return max(effects, key=BY_DAMAGE.index, default=None)


def _elements(
    block: ExpandedBlock, objects: Sequence[StoredObject], names: set[str]
) -> list[Value]:
    """Return the values of an argument that is a name, and tells the instances apart."""
    for name in sorted(names, key=lambda name: (name_rank(name), name)):
        member = block.schema.members.get(name) if block.schema else None
        if is_label((name,)) and not is_secret_name(name) and not (member and member.sensitive):
            values = [each.value(name, member) for each in objects]
            if len({each for each in values if isinstance(each, str)}) == len(values):
                return values
    return [None] * len(objects)
