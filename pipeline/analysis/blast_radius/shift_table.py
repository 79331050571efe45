"""Which element each address stands for, before and after a removal."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.editable_collections import EditableCollection
from pipeline.analysis.blast_radius.element_names import by_position, element_names
from pipeline.analysis.blast_radius.removals import Removal
from pipeline.analysis.blast_radius.what_if import BY_DAMAGE
from pipeline.terraform.configs.addresses import InstanceKey, Step, spell
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.plan.changes import Action

MAX_SHIFTS = 12


class ShiftedInstance(NamedTuple):
    """An address, and its element `before` and `after`: None where the address is new or goes."""

    address: str
    before: str | None
    after: str | None
    action: str


def shift_table(
    baseline: Baseline,
    collection: EditableCollection,
    others: Sequence[EditableCollection],
    removal: Removal,
) -> list[ShiftedInstance]:
    """Return the first addresses that the removal changes, each with its elements.

    `others` are all the block's editable collections, which may be parts of the same source.
    """
    reader, plan = collection.reader, removal.plan
    block = next((each for each in removal.blocks if each.parent is reader.parent), None)
    block = block or removal.blocks[0]
    after, reader_after = plan.after(block), plan.after(reader)
    if not (after and reader_after) or _keys(block, after) != _keys(reader, reader_after):
        return []
    parts = [
        each
        for each in others
        if each.source is collection.source and each.written is not collection.written
    ]
    labels = _Labels(
        baseline, reader, sorted([collection, *parts], key=lambda each: each.written.order)
    )
    return [
        ShiftedInstance(
            spell((*block.parent.address, Step(block.declaration.address, key))),
            labels.of(reader, key),
            labels.of(reader_after, key),
            action.value,
        )
        for key, action in islice(_actions(removal, block, after).items(), MAX_SHIFTS)
    ]


def _keys(*blocks: ExpandedBlock) -> list[list[InstanceKey] | None]:
    return [block.expansion.keys for block in blocks]


def _actions(
    removal: Removal, block: ExpandedBlock, after: ExpandedBlock
) -> dict[InstanceKey, Action]:
    """Return the action for each key: for a module's instance, the most damaging within it."""
    old, new = block.expansion.elements, after.expansion.elements
    found: dict[InstanceKey, Action] = {}
    for effect in removal.plan.effects(block).found:
        key = effect.instance.address[len(block.address) - 1].key
        is_inner = effect.action in (Action.CREATE, Action.DELETE) and key in old and key in new
        action = Action.UPDATE if is_inner else effect.action
        found[key] = max(action, found.get(key, action), key=BY_DAMAGE.index)
    return {key: found[key] for key in {**old, **new} if key in found}


class _Labels:
    def __init__(
        self, baseline: Baseline, reader: ExpandedBlock, parts: list[EditableCollection]
    ) -> None:
        self._baseline, self._reader = baseline, reader
        self._parts = [(baseline.matcher(each.contents), element_names(each)) for each in parts]

    def of(self, block: ExpandedBlock, key: InstanceKey) -> str | None:
        if key not in block.expansion.elements:
            return None
        words = self._baseline.words(block.instance(key))
        found = [(matcher.find(words), names) for matcher, names in self._parts]
        if all(at is None for at, _ in found):
            found = [(matcher.search(words), names) for matcher, names in self._parts]
        shown = dict.fromkeys(names[at] for at, names in found if at is not None)
        if shown:
            return ", ".join(shown)
        return by_position(self._places[words]) if words in self._places else "another element"

    @cached_property
    def _places(self) -> dict[tuple[str, ...], int]:
        """The position of each element before the edit, for those that are not written out."""
        places = enumerate(map(self._baseline.words, self._reader.instances()))
        return {words: at for at, words in reversed(list(places)) if words}
