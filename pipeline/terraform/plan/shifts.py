"""Finds instances that keep their address but now stand for a neighbour's element."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Set
from typing import NamedTuple

from pipeline.hcl.syntax import Call, Expr, Index, children
from pipeline.terraform.configs.addresses import EVERY, InstanceKey
from pipeline.terraform.configs.references import SPLAT_ITEM, FreeNames
from pipeline.terraform.evaluation.access import Operand, force, split_mark
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.meter import POSITION
from pipeline.terraform.plan.changes import Shift
from pipeline.terraform.plan.comparison import loosened
from pipeline.terraform.values.model import Map, Value
from pipeline.terraform.values.unknowns import mark, symbol_of

_SELECTORS = ("element", "lookup", "slice", "index")
_NAME_FIELDS = ("name", "key", "id")

ValuesByKey = Mapping[InstanceKey, Value]


class _Handovers(NamedTuple):
    """What each instance of a block stood for, and which of that went from one to another."""

    before: ValuesByKey
    after: ValuesByKey
    passed_on: Set[Hashable]

    def shift_at(self, key: InstanceKey) -> Shift | None:
        if key not in self.before or key not in self.after:
            return None
        old, new = _identity(self.before[key]), _identity(self.after[key])
        is_shifted = old != new and (old in self.passed_on or new in self.passed_on)
        return Shift(self.before[key], self.after[key]) if is_shifted else None


def _identity(value: Value) -> Hashable:
    return symbol_of(loosened(value))


def _handovers(before: ValuesByKey, after: ValuesByKey) -> _Handovers:
    old = {key: _identity(value) for key, value in before.items()}
    new = {key: _identity(value) for key, value in after.items()}
    left = {identity for key, identity in old.items() if new.get(key) != identity}
    arrived = {identity for key, identity in new.items() if old.get(key) != identity}
    return _Handovers(before, after, left & arrived)


def selections(instance: Instance, name: str) -> list[Expr]:
    """The innermost look-ups in an argument that go by the instance's position."""
    by = "count" if instance.declaration.count else "each"
    free = instance.evaluation.free_names
    exprs = expressions_of(instance.declaration.body, name)
    return [found for expr in exprs for found in _selections(expr, by, free)]


def _selections(expr: Expr, by: str, free: FreeNames) -> list[Expr]:
    if by not in free.of(expr):
        return []
    inner = [found for child in children(expr) for found in _selections(child, by, free)]
    if isinstance(expr, Call):
        selects = expr.name in _SELECTORS if by == "count" else expr.name == "index"
    else:
        selects = isinstance(expr, Index) and by == "count"
    return inner or ([expr] if selects and SPLAT_ITEM not in free.of(expr) else [])


def selected(instance: Instance, expr: Expr) -> Value | Instance:
    """Null where the look-up fails, as one inside a `for` does on its own."""

    def look_up() -> Value | Instance:
        found = instance.scope.reach(expr)
        return found if isinstance(found, Instance) else force(found)

    return instance.evaluation.cells.peek(Cell(instance.declaration, look_up, lambda _: None))


def element_of(instance: Instance) -> Value:
    """What an instance of a repeated block stands for: `each.value`, or what `count` picks."""
    found: Operand = None
    if instance.declaration.for_each:
        found = instance.block.expansion.elements[instance.key]
    elif instance.declaration.count:
        names = instance.block.argument_names
        picks = (selected(instance, expr) for name in names for expr in selections(instance, name))
        found = next((pick for pick in picks if pick is not None), None)
    return element_of(found) if isinstance(found, Instance) else force(found)


def by_name(element: Value) -> Value:
    """The field that names an element, if it has one, or else all of it."""
    bare, is_marked = split_mark(element)
    if isinstance(bare, Map):
        for field in _NAME_FIELDS:
            if field in bare.items:
                return mark(bare.items[field]) if is_marked else bare.items[field]
    return element


class Shifts:
    def __init__(self) -> None:
        self._tables: dict[tuple[ExpandedBlock, ExpandedBlock, str], list[_Handovers]] = {}

    def of(self, prior: Instance, instance: Instance, name: str) -> Shift | None:
        """How the element behind an argument of a resource or module call shifted, if it did."""
        if instance.key in (None, EVERY) or prior.key != instance.key:
            return None
        which = (prior.block, instance.block, name)
        if which not in self._tables:
            self._tables[which] = [_handovers(*pair) for pair in _columns(prior, instance, name)]
        shifts = (table.shift_at(instance.key) for table in self._tables[which])
        return next(filter(None, shifts), None)

    def misplaced(self, prior: Instance, instance: Instance, name: str) -> bool:
        """Whether a moved instance gets the argument that one of its old siblings had."""
        which = (prior.block, instance.block, f"moved {name}")
        if which not in self._tables:
            had = _column(prior.block, lambda each: each.argument(name))
            self._tables[which] = [_Handovers(had, {}, set(map(_identity, had.values())))]
        (table,) = self._tables[which]
        is_distinct = len(table.passed_on) == len(table.before)
        return is_distinct and _identity(instance.argument(name)) in table.passed_on


def _column(block: ExpandedBlock, read: Callable[[Instance], Value]) -> ValuesByKey:
    values = {instance.key: read(instance) for instance in block.instances()}
    return {key: value for key, value in values.items() if value is not None}


def _picks(block: ExpandedBlock, expr: Expr) -> ValuesByKey:
    def read(instance: Instance) -> Value:
        found = selected(instance, expr)
        return None if isinstance(found, Instance) else found

    return _column(block, read)


def _columns(
    prior: Instance, instance: Instance, name: str
) -> Iterator[tuple[ValuesByKey, ValuesByKey]]:
    """Ways to read, for every instance of the block, which element the argument comes from."""
    old, new = prior.block, instance.block
    for one, other in zip(selections(prior, name), selections(instance, name), strict=False):
        yield from _facets(_picks(old, one), _picks(new, other), every_field=False)
    if instance.declaration.count or name not in new.argument_names:
        return
    exprs = expressions_of(instance.declaration.body, name)
    if not any("each" in instance.evaluation.free_names.of(expr) for expr in exprs):
        return
    if POSITION in new.expansion_cell.trace:
        yield from _facets(_column(old, element_of), _column(new, element_of), every_field=True)
    elif POSITION in instance.argument_cell(name).trace:
        yield _column(old, lambda i: i.argument(name)), _column(new, lambda i: i.argument(name))


def _facets(
    before: ValuesByKey, after: ValuesByKey, every_field: bool
) -> Iterator[tuple[ValuesByKey, ValuesByKey]]:
    """Elements by each field that tells them apart, as one may be edited while it shifts."""
    first = split_mark(next(iter(after.values()), None))[0]
    fields = first.items if isinstance(first, Map) else {}
    for field in [name for name in fields if every_field or name in _NAME_FIELDS]:
        old, new = _field(before, field), _field(after, field)
        if all(len(set(map(_identity, side.values()))) == len(side) for side in (old, new)):
            yield old, new
    yield before, after


def _field(column: ValuesByKey, field: str) -> ValuesByKey:
    def read(element: Value) -> Value:
        bare, is_marked = split_mark(element)
        value = bare.items.get(field) if isinstance(bare, Map) else None
        return mark(value) if is_marked else value

    return {key: read(element) for key, element in column.items()}
