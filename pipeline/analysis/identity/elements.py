"""Which element each instance of a block stands for, and how to recognise it after an edit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.addresses import InstanceKey
from pipeline.terraform.configs.meta_arguments import repetition_of
from pipeline.terraform.configs.references import collections_in, referenced_names
from pipeline.terraform.configs.selections import ElementSelection, selections_in
from pipeline.terraform.evaluation.access import Operand, force
from pipeline.terraform.evaluation.blocks import AttributeRead, ExpandedBlock, Instance
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.meter import POSITION
from pipeline.terraform.plan.comparison import loosened
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.name_fields import own_name_fields
from pipeline.terraform.values.unknowns import symbol_of, unmark

_MAX_CHAIN = 8

Elements = Mapping[InstanceKey, Value]


class CollectionElements(NamedTuple):
    """One collection's elements by position.

    It `drives` if it decides how many instances there are. Its positions are instance keys unless
    it only `numbers` keyed instances. `name` is its reference, if it is a plain one.
    """

    name: str | None
    elements: Elements
    drives: bool = True
    numbers: bool = False


def identity(value: Value) -> Hashable:
    return symbol_of(loosened(value))


def collections_of(block: ExpandedBlock, depth: int = 0) -> list[CollectionElements]:
    """Return the collections that the block's instances read by position, drivers first."""
    declaration = block.declaration
    repetition = repetition_of(declaration)
    if repetition is None or depth > _MAX_CHAIN:
        return []
    selections = {
        declaration.file.text(selection.collection): selection
        for selection in selections_in(declaration)
    }
    if declaration.for_each:
        return list(_keyed_collections(block, list(selections.values()), depth))
    counted = collections_in(repetition.expr)
    found = [
        _selected_elements(
            block, selection, bool(counted & collections_in(selection.collection)), depth
        )
        for selection in selections.values()
    ]
    return sorted(found, key=lambda collection: not collection.drives)


def _keyed_collections(
    block: ExpandedBlock, selections: Sequence[ElementSelection], depth: int
) -> Iterator[CollectionElements]:
    if block.expansion.unknown:
        return
    if POSITION in block.expansion_cell.trace:
        assert block.declaration.for_each
        name = min(collections_in(block.declaration.for_each.expr), default=None)
        values = {key: _element(v, depth) for key, v in block.expansion.elements.items()}
        if any(identity(value) != identity(str(key)) for key, value in values.items()):
            yield CollectionElements(name, values)
        else:
            yield from (
                _selected_elements(block, selection, True, depth)
                for selection in selections
                if not selection.locates
            )
    for selection in selections:
        if selection.locates:
            places = [
                (_evaluate(each, selection.expr)[0], str(each.key)) for each in block.instances()
            ]
            known: Elements = {place: key for place, key in places if isinstance(place, int)}
            yield CollectionElements(_name(selection.collection), known, numbers=True)


def _selected_elements(
    block: ExpandedBlock, selection: ElementSelection, drives: bool, depth: int
) -> CollectionElements:
    found: dict[InstanceKey, Operand] = {}
    trace: set[Hashable] = set()
    if not block.expansion.unknown:
        for instance in block.instances():
            found[instance.key], more = _evaluate(instance, selection.expr)
            trace |= more
    elif drives:
        whole = _evaluate(block.instances()[0], selection.collection)[0]
        if isinstance(whole, Seq):
            found.update(enumerate(whole.items))
    owners = _owners(trace) if any(isinstance(each, Unknown) for each in found.values()) else {}
    for key, each in found.items():
        if isinstance(each, Unknown):
            found[key] = owners.get(each.symbol, each)
    elements = {key: _element(each, depth) for key, each in found.items() if each is not None}
    return CollectionElements(_name(selection.collection), elements, drives)


def _evaluate(instance: Instance, expr: Expr) -> tuple[Operand, Set[Hashable]]:
    def compute() -> Operand:
        subject = instance.scope.reach(expr)
        return subject if isinstance(subject, Instance) else unmark(force(subject))

    cell: Cell[Operand] = Cell(instance.declaration, compute, lambda _: None)
    return instance.evaluation.cells.peek(cell), cell.trace


def _owners(trace: Set[Hashable]) -> dict[Hashable, Instance]:
    """Return the instance behind each attribute that was read from a block with `count`."""
    reads = [
        read for read in trace if isinstance(read, AttributeRead) and read.block.declaration.count
    ]
    return {
        symbol_of(instance.attribute(read.name)): instance
        for read in sorted(reads, key=lambda read: (str(read.block.address), read.name or ""))
        if read.name
        for instance in read.block.instances()
    }


def _element(subject: Operand, depth: int) -> Value:
    """Return the element. For an instance of another block, that is what it stands for."""
    if not isinstance(subject, Instance):
        return unmark(force(subject))
    if subject.declaration.count:
        leading = _driving_elements(subject.block, depth + 1)
        if subject.key in leading:
            return leading[subject.key]
    return subject.spelling


@lru_cache(maxsize=2 * _MAX_CHAIN)
def _driving_elements(block: ExpandedBlock, depth: int) -> Elements:
    return next(
        (collection.elements for collection in collections_of(block, depth) if collection.drives),
        {},
    )


def _name(collection: Expr) -> str | None:
    return ".".join(referenced_names(collection)) or min(collections_in(collection), default=None)


def survivors(before: Elements, after: Elements) -> dict[InstanceKey, InstanceKey]:
    """Return where each element went that can be recognised on both sides.

    An object may be edited while it moves, so the field that recognises the most is used.
    """
    whole = _matched(before, after)
    if len(whole) == min(len(before), len(after)):
        return whole
    objects = [value for value in (*before.values(), *after.values()) if isinstance(value, Map)]
    if len(objects) < len(before) + len(after):
        return whole
    shared = set.intersection(*(set(each.items) for each in objects))
    naming = [name for name in sorted(shared) if not _is_number(objects[0].items[name])]
    by_field = {name: _matched(_field(before, name), _field(after, name)) for name in naming}
    named = [by_field[name] for name in own_name_fields(by_field)]
    return max(
        [whole, *(named if any(named) else by_field.values())],
        key=lambda found: (len(found), sum(old == new for old, new in found.items())),
    )


def _is_number(value: Value) -> bool:
    """Return whether it is a number, which may be a priority renumbered to fit the positions."""
    return isinstance(value, int | Decimal) or (isinstance(value, str) and value.isdecimal())


def _field(elements: Elements, name: str) -> Elements:
    return {key: value.items[name] for key, value in elements.items() if isinstance(value, Map)}


def _matched(before: Elements, after: Elements) -> dict[InstanceKey, InstanceKey]:
    old, new = unique_keys(before), unique_keys(after)
    return {key: new[symbol] for symbol, key in old.items() if symbol in new}


def unique_keys(elements: Elements) -> dict[Hashable, InstanceKey]:
    """Return the key of each element that occurs once."""
    symbols = {key: identity(value) for key, value in elements.items() if value is not None}
    occurrences = Counter(symbols.values())
    return {symbol: key for key, symbol in symbols.items() if occurrences[symbol] == 1}
