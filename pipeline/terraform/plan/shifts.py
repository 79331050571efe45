"""Finds instances that keep their address but now stand for a neighbour's element."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Set
from typing import NamedTuple

from pipeline.hcl.syntax import Expr, children
from pipeline.terraform.configs.addresses import EVERY, InstanceKey
from pipeline.terraform.configs.references import SPLAT_ITEM, FreeNames
from pipeline.terraform.configs.selections import as_selection, iterator_of
from pipeline.terraform.evaluation.access import Operand, force, split_mark
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.meter import POSITION
from pipeline.terraform.plan.changes import Shift
from pipeline.terraform.plan.comparison import loosened
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.name_fields import (
    NameRank,
    by_name,
    field_of,
    name_rank,
    own_name_fields,
)
from pipeline.terraform.values.unknowns import mark, peel, symbol_of, unmark

ValuesByKey = Mapping[InstanceKey, Value]


class _Reassignment(NamedTuple):
    """What each instance of a block stood for, and which of that went from one to another."""

    before: ValuesByKey
    after: ValuesByKey
    moved: Set[Hashable]

    def shift_at(self, key: InstanceKey) -> Shift | None:
        if key not in self.before or key not in self.after:
            return None
        old, new = _identity(self.before[key]), _identity(self.after[key])
        is_shifted = old != new and (old in self.moved or new in self.moved)
        return Shift(self.before[key], self.after[key]) if is_shifted else None


class _Part(NamedTuple):
    """One field or position of each element. The lower its `rank`, the more it is like a name."""

    rank: tuple[NameRank, bool]
    before: ValuesByKey
    after: ValuesByKey


def _identity(value: Value) -> Hashable:
    return symbol_of(loosened(value))


def _reassignment(before: ValuesByKey, after: ValuesByKey) -> _Reassignment:
    old = {key: _identity(value) for key, value in before.items()}
    new = {key: _identity(value) for key, value in after.items()}
    left = {identity for key, identity in old.items() if new.get(key) != identity}
    arrived = {identity for key, identity in new.items() if old.get(key) != identity}
    return _Reassignment(before, after, left & arrived)


def selections(instance: Instance, name: str) -> list[Expr]:
    """Return the innermost selections in an argument that go by the instance's position."""
    by = iterator_of(instance.declaration)
    free = instance.evaluation.free_names
    exprs = expressions_of(instance.declaration.body, name)
    return [found for expr in exprs for found in _selections(expr, by, free)]


def _selections(expr: Expr, by: str, free: FreeNames) -> list[Expr]:
    if by not in free.of(expr):
        return []
    inner = [found for child in children(expr) for found in _selections(child, by, free)]
    selection = as_selection(expr)
    # A look-up by `each.key` goes by name. Only `index()` turns that into a position.
    selects = selection is not None and (by == "count" or selection.locates)
    return inner or ([expr] if selects and SPLAT_ITEM not in free.of(expr) else [])


def selected(instance: Instance, expr: Expr) -> Value | Instance:
    """Return what a selection yields, or null if it fails, as one inside a `for` does alone."""

    def look_up() -> Value | Instance:
        found = instance.scope.reach(expr)
        return found if isinstance(found, Instance) else force(found)

    return instance.evaluation.cells.peek(Cell(instance.declaration, look_up, lambda _: None))


def element_of(instance: Instance) -> Value:
    """Return what an instance stands for: `each.value`, or what `count` selects."""
    found: Operand = None
    if instance.declaration.for_each:
        found = instance.block.expansion.elements[instance.key]
    elif instance.declaration.count:
        names = instance.block.argument_names
        elements = (
            selected(instance, expr) for name in names for expr in selections(instance, name)
        )
        found = next((element for element in elements if element is not None), None)
    return element_of(found) if isinstance(found, Instance) else force(found)


class Shifts:
    """The shifts between two versions of each block, worked out once for all its instances."""

    def __init__(self) -> None:
        self._tables: dict[tuple[ExpandedBlock, ExpandedBlock, str], list[_Reassignment]] = {}
        self._holders: dict[ExpandedBlock, dict[Hashable, Instance]] = {}

    def of(self, prior: Instance, instance: Instance, name: str) -> Shift | None:
        """Return how the element behind an argument shifted, if it did."""
        if instance.key in (None, EVERY) or prior.key != instance.key:
            return None
        which = (prior.block, instance.block, name)
        if which not in self._tables:
            self._tables[which] = [
                _reassignment(*pair) for pair in _comparable_elements(prior, instance, name)
            ]
        shifts = (table.shift_at(instance.key) for table in self._tables[which])
        return next(filter(None, shifts), None)

    def heir(self, prior: Instance, block: ExpandedBlock) -> Instance | None:
        """Return the instance of the new block that has the element of one that is destroyed."""
        if block not in self._holders:
            elements = ((by_name(element_of(each)), each) for each in block.instances())
            self._holders[block] = {_identity(e): each for e, each in elements if e is not None}
        return self._holders[block].get(_identity(by_name(element_of(prior))))

    def misplaced(self, prior: Instance, instance: Instance, name: str) -> bool:
        """Return whether a moved instance gets the argument that one of its old siblings had."""
        which = (prior.block, instance.block, f"moved {name}")
        if which not in self._tables:
            had = _by_key(prior.block, lambda each: each.argument(name))
            self._tables[which] = [_Reassignment(had, {}, set(map(_identity, had.values())))]
        (table,) = self._tables[which]
        is_distinct = len(table.moved) == len(table.before)
        return is_distinct and _identity(instance.argument(name)) in table.moved


def _by_key(block: ExpandedBlock, read: Callable[[Instance], Value]) -> ValuesByKey:
    values = {instance.key: read(instance) for instance in block.instances()}
    return {key: value for key, value in values.items() if value is not None}


def _selected_by_key(block: ExpandedBlock, expr: Expr) -> ValuesByKey:
    def read(instance: Instance) -> Value:
        found = selected(instance, expr)
        return None if isinstance(found, Instance) else found

    return _by_key(block, read)


def _comparable_elements(
    prior: Instance, instance: Instance, name: str
) -> Iterator[tuple[ValuesByKey, ValuesByKey]]:
    """Yield the elements behind the argument, before and after, in each way of telling them."""
    old, new = prior.block, instance.block
    for one, other in zip(selections(prior, name), selections(instance, name), strict=False):
        before, after = _selected_by_key(old, one), _selected_by_key(new, other)
        yield from _by_each_field(before, after, every_field=False)
        if parts := _telling_parts(before, after):
            yield from _by_likeliest_part(parts, is_resized=len(before) != len(after))
        elif len(before) != len(after):
            yield from _whole_arguments(old, new, name)
    if name not in new.argument_names:
        return
    exprs, by = expressions_of(instance.declaration.body, name), iterator_of(instance.declaration)
    if not any(by in instance.evaluation.free_names.of(expr) for expr in exprs):
        return
    if instance.declaration.count:
        yield from () if selections(instance, name) else _whole_arguments(old, new, name)
    elif POSITION in new.expansion_cell.trace or POSITION in old.expansion_cell.trace:
        yield from _by_each_field(
            _by_key(old, element_of), _by_key(new, element_of), every_field=True
        )
        yield from _whole_arguments(old, new, name)
    elif POSITION in instance.argument_cell(name).trace:
        yield _by_key(old, lambda i: i.argument(name)), _by_key(new, lambda i: i.argument(name))


def _whole_arguments(
    old: ExpandedBlock, new: ExpandedBlock, name: str
) -> Iterator[tuple[ValuesByKey, ValuesByKey]]:
    """Yield the argument's values, which stand for elements that are selected out of sight.

    They must tell the instances apart. Values also pass between instances when an offset is raised
    or two trade roles, so the block must be resized, or three or more only reordered.
    """
    before, after = (_by_key(block, lambda each: each.argument(name)) for block in (old, new))
    was, now = (set(map(_identity, side.values())) for side in (before, after))
    is_distinct = len(was) == len(before) and len(now) == len(after)
    is_resized = len(old.expansion.elements) != len(new.expansion.elements)
    if is_distinct and (is_resized or (was == now and len(now) > 2)):
        yield before, after


def _by_each_field(
    before: ValuesByKey, after: ValuesByKey, every_field: bool
) -> Iterator[tuple[ValuesByKey, ValuesByKey]]:
    """Yield each field that tells the elements apart, as one may be edited while it shifts."""
    first = split_mark(next(iter(after.values()), None))[0]
    fields = first.items if isinstance(first, Map) else {}
    for field in fields if every_field else own_name_fields(fields):
        old, new = _field(before, field), _field(after, field)
        if all(len(set(map(_identity, side.values()))) == len(side) for side in (old, new)):
            yield old, new
    yield before, after


def _telling_parts(before: ValuesByKey, after: ValuesByKey) -> list[_Part]:
    """Return the fields or positions that tell the elements apart on both sides."""
    old, new = ({key: _parts_of(e) for key, e in side.items()} for side in (before, after))
    found = []
    for name, sample in next(iter(new.values()), {}).items():
        was, now = ({key: parts.get(name) for key, parts in side.items()} for side in (old, new))
        is_everywhere = all(value is not None for value in (*was.values(), *now.values()))
        if is_everywhere and all(len({*map(_identity, s.values())}) == len(s) for s in (was, now)):
            found.append(_Part((name_rank(name), not isinstance(unmark(sample), str)), was, now))
    return found


def _parts_of(element: Value) -> dict[str, Value]:
    bare = peel(element)
    if isinstance(bare, Seq):
        return {
            str(at): item if bare is element else mark(item) for at, item in enumerate(bare.items)
        }
    return {name: field_of(element, name) for name in bare.items} if isinstance(bare, Map) else {}


def _by_likeliest_part(
    parts: list[_Part], *, is_resized: bool
) -> Iterator[tuple[ValuesByKey, ValuesByKey]]:
    """Yield the parts that are likeliest to name elements, which may be edited as they shift.

    Where none comes or goes, two may only trade a setting, so all of those parts must move.
    """
    best = min(part.rank for part in parts)
    pairs = [(part.before, part.after) for part in parts if part.rank == best]
    if is_resized or all(_reassignment(*pair).moved for pair in pairs):
        yield from pairs


def _field(elements: ValuesByKey, field: str) -> ValuesByKey:
    return {key: field_of(element, field) for key, element in elements.items()}
