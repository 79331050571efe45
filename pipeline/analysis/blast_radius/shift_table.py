"""Which element each address stands for, before and after a removal."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import starmap
from typing import NamedTuple

from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.changed_values import ChangedValues
from pipeline.analysis.blast_radius.costs import cost_of
from pipeline.analysis.blast_radius.editable_collections import EditableCollection
from pipeline.analysis.blast_radius.element_names import by_position, element_names
from pipeline.analysis.blast_radius.removals import Removal
from pipeline.analysis.blast_radius.what_if import BY_DAMAGE, Effect
from pipeline.terraform.configs.addresses import InstanceKey, Step, spell
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.plan.changes import Action

MAX_SHIFTS = 12

_UNNAMED = "another element"


class ShiftedInstance(NamedTuple):
    """An address, and its element `before` and `after`: None where the address is new or goes.

    Where the element stays or cannot be told, the two are values of `argument` instead.
    """

    address: str
    before: str | None
    after: str | None
    action: str
    argument: str | None
    needless: bool


def shift_table(
    baseline: Baseline,
    collection: EditableCollection,
    others: Sequence[EditableCollection],
    removal: Removal,
) -> list[ShiftedInstance]:
    """Return the first addresses that the removal changes in the block that it harms most.

    `others` are all the block's editable collections, which may be parts of the same source.
    """
    reader, plan = collection.reader, removal.plan
    marked = {effect.instance: effect for effect in removal.effects}
    effects = {
        block: [marked[each.instance] for each in plan.effects(block).found]
        for block in removal.blocks
    }
    block = max(effects, key=lambda each: (cost_of(effects[each]).harm, each is reader))
    after, reader_after = plan.after(block), plan.after(reader)
    if not (after and reader_after):
        return []
    parts = [
        each
        for each in others
        if each.source is collection.source and each.written is not collection.written
    ]
    labels = _Labels(
        baseline, reader, sorted([collection, *parts], key=lambda each: each.written.order)
    )
    values = ChangedValues(baseline.reads, [collection, *others])
    is_in_step = _keys(block, after) == _keys(reader, reader_after)
    is_rekeyed = not after.expansion.elements.keys() <= block.expansion.elements.keys()
    removed = element_names(collection)[removal.position]

    def row(key: InstanceKey, effect: Effect) -> ShiftedInstance:
        address = spell((*block.parent.address, Step(block.declaration.address, key)))
        action = effect.action.value
        if is_in_step:
            old, new = labels.of(reader, key), labels.of(reader_after, key)
        else:
            old, new = labels.of(block, key), labels.of(after, key)
        if old is None or new is None:
            return ShiftedInstance(address, old, new, action, None, is_rekeyed and old != removed)
        is_told = is_in_step and old != new and _UNNAMED not in (old, new)
        if not is_told and (changed := values.of(effect)):
            old, new = changed.before, changed.after
            return ShiftedInstance(address, old, new, action, changed.argument, effect.is_needless)
        new = new if new != old else f"{old}, changed"
        return ShiftedInstance(address, old, new, action, None, effect.is_needless)

    return list(starmap(row, _first_few(_by_key(effects[block], block, after))))


def _keys(*blocks: ExpandedBlock) -> list[list[InstanceKey] | None]:
    return [block.expansion.keys for block in blocks]


def _by_key(
    effects: Sequence[Effect], block: ExpandedBlock, after: ExpandedBlock
) -> list[tuple[InstanceKey, Effect]]:
    """Return the effect on each key: for a module's instance, the most damaging within it."""
    old, new = block.expansion.elements, after.expansion.elements
    found: dict[InstanceKey, Effect] = {}
    for effect in effects:
        key = effect.instance.address[len(block.address) - 1].key
        is_inner = effect.action in (Action.CREATE, Action.DELETE) and key in old and key in new
        shown = effect._replace(action=Action.UPDATE) if is_inner else effect
        found[key] = max(found.get(key, shown), shown, key=_damage)
    return [(key, found[key]) for key in {**old, **new} if key in found]


def _damage(effect: Effect) -> tuple[int, bool]:
    return BY_DAMAGE.index(effect.action), effect.is_needless


def _first_few(effects: list[tuple[InstanceKey, Effect]]) -> list[tuple[InstanceKey, Effect]]:
    """Return `MAX_SHIFTS` of them, from far enough along to hold a needless change."""
    first = next((at for at, (_, effect) in enumerate(effects) if effect.is_needless), 0)
    return effects[first if first >= MAX_SHIFTS else 0 :][:MAX_SHIFTS]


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
        return by_position(self._places[words]) if words in self._places else _UNNAMED

    @cached_property
    def _places(self) -> dict[tuple[str, ...], int]:
        """The position of each element before the edit, for those that are not written out."""
        places = enumerate(map(self._baseline.words, self._reader.instances()))
        return {words: at for at, words in reversed(list(places)) if words}
