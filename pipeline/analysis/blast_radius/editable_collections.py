"""The collections in force behind a block, and the few elements whose removal may be the worst."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.matching import words_of
from pipeline.analysis.blast_radius.positional_blocks import (
    PositionalBlock,
    SourceCollection,
    preference,
)
from pipeline.analysis.blast_radius.what_if import trace_of
from pipeline.analysis.blast_radius.written_collections import (
    CollectionValue,
    ElementEdit,
    WrittenCollection,
)
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.evaluation.blocks import AttributeRead, ExpandedBlock
from pipeline.terraform.evaluation.lookup import managed_in
from pipeline.terraform.evaluation.modules import Passed
from pipeline.terraform.values.unknowns import symbol_of

MAX_TRIED = 12
MAX_KEPT = 4
MAX_EXHAUSTIVE = 5
MAX_SEARCHED = 3
MAX_CHAIN = 30
MAX_REMOVALS = 40

_WORD = re.compile("[A-Za-z0-9]+")


@dataclass(frozen=True, eq=False)
class EditableCollection:
    """A collection, and the `parallel` ones that would be edited with it.

    `reader` is the block that picks from it, as `source`, and `assigned` has the position of the
    element behind each of its instances. `candidates` are positions, the likeliest worst first.
    """

    contents: CollectionValue
    source: SourceCollection
    reader: ExpandedBlock
    assigned: list[int | None]
    candidates: list[int]
    shifts: bool
    drives: bool
    parallel: tuple[WrittenCollection, ...] = ()

    @property
    def written(self) -> WrittenCollection:
        return self.contents.written

    def without(self, position: int, *, to_end: bool = False) -> list[ElementEdit]:
        """Return the edits that remove an element, or with `to_end` move it to the end."""
        return [ElementEdit(each, position, to_end) for each in (self.written, *self.parallel)]


class EditableCollections:
    """The collections whose edits shift each block, in one baseline.

    With `is_exhaustive` every element is a candidate, up to `MAX_REMOVALS` in all. `is_complete`
    is false once any collection or element has been left untried.
    """

    def __init__(self, baseline: Baseline, *, is_exhaustive: bool = False) -> None:
        self._baseline, self._is_exhaustive = baseline, is_exhaustive
        self.is_complete = is_exhaustive
        self._removals: set[tuple[WrittenCollection, int]] = set()
        self._found: dict[tuple[ExpandedBlock, ...], list[EditableCollection]] = {}
        self._depth = 0

    def of(self, blocks: Sequence[ExpandedBlock]) -> list[EditableCollection]:
        """Return the collections that shift one block, given in each instance of a module call.

        All of `blocks` must have known instances.
        """
        key = tuple(blocks)
        positional = self._baseline.positional_blocks.of(blocks[0].declaration)
        if key not in self._found and positional and self._depth < MAX_CHAIN:
            self._found[key] = []
            self._depth += 1
            self._found[key] = self._collections(blocks, positional)
            self._depth -= 1
        self.is_complete &= key in self._found or positional is None
        return self._found.get(key, [])

    def _collections(
        self, blocks: Sequence[ExpandedBlock], positional: PositionalBlock
    ) -> list[EditableCollection]:
        trace = {item for block in blocks for item in _trace(block, positional)}
        found: dict[WrittenCollection, EditableCollection] = {}
        for source in sorted(positional.sources, key=preference):
            for collection in self._direct(blocks, positional, source, trace):
                known = found.setdefault(collection.written, collection)
                found[collection.written] = replace(known, drives=known.drives or collection.drives)
        for source in sorted(positional.sources, key=preference):
            for collection in self._inherited(blocks, source, trace) if source.shifts else ():
                known = found.setdefault(collection.written, collection)
                found[collection.written] = known if known.shifts else collection
        listed = [each for each in found.values() if not each.written.wraps_one_value]
        edited = listed if any(each.shifts for each in listed) else list(found.values())
        return self._joined(edited, max(map(_size, blocks)))

    def _direct(
        self,
        blocks: Sequence[ExpandedBlock],
        positional: PositionalBlock,
        source: SourceCollection,
        trace: set[Hashable],
    ) -> Iterator[EditableCollection]:
        """Yield the source's written collections from which a removal reaches the blocks."""
        baseline, kept = self._baseline, 0
        values = [
            baseline.contents[written] for written in source.written_collections if written in trace
        ]
        for contents in self._likeliest([each for each in values if each.entries], blocks):
            collection = self._editable(contents, source, blocks)
            plans = (baseline.plan_with(collection.without(at)) for at in collection.candidates)
            if any(plan.disturbs(block, positional) for plan in plans for block in blocks):
                yield collection
                if (kept := kept + 1) == MAX_KEPT and not self._is_exhaustive:
                    return

    def _likeliest(
        self, values: list[CollectionValue], blocks: Sequence[ExpandedBlock]
    ) -> list[CollectionValue]:
        """Return the few to try: first those that feed the largest block, then the longest."""
        if len(values) < 2:
            return values
        words = self._baseline.words(max(blocks, key=_size).instances()[0])
        environment = set(_WORD.findall(self._baseline.before.environment.name))

        def rank(contents: CollectionValue) -> tuple[bool, int, int]:
            origin = contents.written.origin
            is_matched = self._baseline.matcher(contents).find(words) is not None
            named = environment.intersection(_WORD.findall(f"{origin.path} {origin.name}"))
            return not is_matched, -len(named), -len(contents.entries)

        # One expression may read any of several files. If they are equal, a name has to decide.
        distinct: dict[Hashable, CollectionValue] = {}
        for contents in sorted(values, key=rank):
            written = contents.written
            key = (id(written.nodes[0]), written.origin.steps, symbol_of(contents.value))
            distinct.setdefault(key, contents)
        return list(distinct.values())[: None if self._is_exhaustive else MAX_TRIED]

    def _editable(
        self, contents: CollectionValue, source: SourceCollection, blocks: Sequence[ExpandedBlock]
    ) -> EditableCollection:
        assignments = {block: self._assigned(contents, block) for block in blocks}
        reader = max(blocks, key=lambda block: len(set(assignments[block]) - {None}))
        candidates = _candidates(
            contents, assignments[reader], reader.declaration.count is not None
        )
        if self._is_exhaustive:
            candidates = self._within_allowance(contents)
        return EditableCollection(
            contents, source, reader, assignments[reader], candidates, source.shifts, source.drives
        )

    def _within_allowance(self, contents: CollectionValue) -> list[int]:
        """Return the collection's positions, as far as `MAX_REMOVALS` goes."""
        removals = [(contents.written, at) for at in range(len(contents.entries))]
        for removal in removals:
            if len(self._removals) < MAX_REMOVALS:
                self._removals.add(removal)
        self.is_complete &= self._removals.issuperset(removals)
        return [at for written, at in removals if (written, at) in self._removals]

    def _assigned(self, contents: CollectionValue, block: ExpandedBlock) -> list[int | None]:
        """Return the position of the element behind each instance, where that can be told."""
        matcher = self._baseline.matcher(contents)
        words = [self._baseline.words(instance) for instance in block.instances()]
        found = [matcher.find(each) for each in words]
        if all(position is None for position in found):
            few = len(words) if len(contents.entries) <= MAX_EXHAUSTIVE else MAX_SEARCHED
            found[:few] = map(matcher.search, words[:few])
        return found

    def _inherited(
        self, blocks: Sequence[ExpandedBlock], source: SourceCollection, trace: set[Hashable]
    ) -> Iterator[EditableCollection]:
        """Yield the collections that shift the blocks whose instances the source lists."""
        wanted = {declaration for _, declaration in source.blocks}
        followed = {
            block.parent.block_for(declaration)
            for module, declaration in source.blocks
            for block in blocks
            if module is block.parent.module
        }
        followed |= {block for block in _blocks_in(trace) if block.declaration in wanted}
        for group in grouped(sorted(filter(_size, followed), key=lambda b: str(b.address))):
            yield from self.of(group)

    def _joined(self, collections: list[EditableCollection], size: int) -> list[EditableCollection]:
        """Return those that shift the block, with parallel lists joined into one.

        Lists are parallel if each has one element for each of the `size` instances.
        """
        full = [each for each in collections if len(each.contents.entries) == size]
        lead = min((each for each in full if each.shifts), key=lambda e: not e.drives, default=None)
        if lead is None:
            return [collection for collection in collections if collection.shifts]
        others = [each for each in full if each is not lead and self._is_parallel(each, lead)]
        edited = [written for each in (lead, *others) for written in (each.written, *each.parallel)]
        joined = replace(lead, parallel=tuple(dict.fromkeys(edited))[1:])
        return [joined, *(c for c in collections if c.shifts and c.written not in edited)]

    def _is_parallel(self, collection: EditableCollection, lead: EditableCollection) -> bool:
        """Return whether the two would be edited together.

        Two parts of one collection are only where it needs them equally long, as `zipmap` does.
        """
        if collection.source is not lead.source:
            return True
        return self._baseline.plan_with(lead.without(0)).effects(lead.reader).fails


def grouped(blocks: Sequence[ExpandedBlock]) -> list[list[ExpandedBlock]]:
    """Return the blocks grouped by the module calls that lead to them, whatever the keys."""
    groups: dict[tuple[str, ...], list[ExpandedBlock]] = defaultdict(list)
    for block in blocks:
        groups[names_of(block.address)].append(block)
    return list(groups.values())


def _size(block: ExpandedBlock) -> int:
    return len(block.expansion.keys or ())


def _trace(block: ExpandedBlock, positional: PositionalBlock) -> set[Hashable]:
    """Return what the block's keys and positions were computed from, judging by its two ends."""
    instances = block.instances()
    trace: set[Hashable] = set()
    for instance in instances[0].ancestry():
        trace |= instance.block.expansion_cell.trace
    reads = [(end, name) for end in (instances[0], instances[-1]) for name in positional.arguments]
    if positional.picks_inside:
        reads += [(each, name) for each in managed_in(block) for name in each.block.argument_names]
    return trace.union(*[trace_of(instance, name) for instance, name in reads])


def _blocks_in(trace: set[Hashable]) -> Iterator[ExpandedBlock]:
    for item in trace:
        if type(item) is Passed:
            yield item.call
        elif type(item) is AttributeRead:
            yield item.block
            yield from (m.call.block for m in item.block.parent.ancestry() if m.call)


def _candidates(
    contents: CollectionValue, assigned: list[int | None], is_counted: bool
) -> list[int]:
    """Return the positions whose removal may be the worst, the likeliest first.

    Where each element has one index to itself, removing the lowest shifts all that any would. Under
    `for_each` the position may be that in the written or in the sorted collection. Where elements
    share instances, or cannot be told by their values, a short list is tried in full.
    """
    everything = range(len(contents.entries))
    used = [position for position in assigned if position is not None]
    is_one_to_one = len(set(used)) == len(used) == min(len(assigned), len(everything))
    if is_one_to_one and is_counted:
        return used[:1]
    by_value = min(used or everything, key=lambda at: words_of(contents.entries[at]))
    found = [*used[:1], min(used, default=0), by_value]
    if not is_one_to_one:
        found += everything if len(everything) <= MAX_EXHAUSTIVE else [0, everything[-1]]
    return list(dict.fromkeys(found))
