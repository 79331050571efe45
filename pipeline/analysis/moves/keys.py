"""Which instance of an edited block stands for the element that an old instance stood for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from pipeline.analysis.identity.elements import (
    Elements,
    collections_of,
    survivors,
    unique_keys,
)
from pipeline.hcl.syntax import Call, Expr, walk
from pipeline.terraform.configs.addresses import InstanceKey
from pipeline.terraform.configs.references import attributes_read
from pipeline.terraform.evaluation.access import Lazy, Operand, force
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.meter import POSITION
from pipeline.terraform.plan.shifts import element_of
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.name_fields import by_name
from pipeline.terraform.values.unknowns import members, unmark

KeyPairs: TypeAlias = dict[InstanceKey, InstanceKey]
"""The new key for each old key."""

_MAX_CHAIN = 8
_DIGITS = re.compile(r"\d+")


def is_rekeyed(old: ExpandedBlock, new: ExpandedBlock) -> bool:
    """Return whether the block went between `count`, `for_each` and neither."""
    was, now = old.declaration, new.declaration
    return (bool(was.count), bool(was.for_each)) != (bool(now.count), bool(now.for_each))


def has_positional_keys(block: ExpandedBlock) -> bool:
    if block.declaration.count or not block.declaration.for_each:
        return bool(block.declaration.count)
    is_numbered = all(_DIGITS.search(str(key)) for key in block.expansion.elements)
    return is_numbered and POSITION in block.expansion_cell.trace


def surviving_keys(old: ExpandedBlock, new: ExpandedBlock) -> KeyPairs | None:
    """Return where each element went that is still there, or None if nothing tells them apart."""
    was, now = list(old.expansion.elements), list(new.expansion.elements)
    if not was or not now or not (old.repeats or new.repeats):
        return {key: key for key in was if key in now}
    if old.expansion.unknown or new.expansion.unknown:
        return None
    if is_rekeyed(old, new):
        if len(was) == len(now) == 1:
            return {was[0]: now[0]}
        return recognised_keys(old, new, was, now) or None
    if has_positional_keys(old) and has_positional_keys(new):
        return _shifted_keys(old, new)
    if set(was).isdisjoint(now) and (has_positional_keys(old) or has_positional_keys(new)):
        return recognised_keys(old, new, was, now) or None
    kept = {key: key for key in was if key in new.expansion.elements}
    gone, added = ([key for key in side if key not in kept] for side in (was, now))
    return kept | _renamed_keys(old, new, gone, added)


def recognised_keys(
    old: ExpandedBlock,
    new: ExpandedBlock,
    lost: Sequence[InstanceKey],
    vacant: Sequence[InstanceKey],
) -> KeyPairs:
    """Return the vacant key that each lost key of a rekeyed block belongs at.

    Instances are paired only on evidence: a wrong move does more harm than none.
    """
    pairs: KeyPairs = {}
    waiting, free = set(lost), set(vacant)
    for one, other in _descriptions(old, new):
        keys = unique_keys(other)
        for symbol, key in unique_keys(one).items():
            if key in waiting and symbol in keys and keys[symbol] in free:
                pairs[key] = keys[symbol]
                waiting.remove(key)
                free.remove(keys[symbol])
        if not waiting or not free:
            break
    return {key: pairs[key] for key in lost if key in pairs}


def _shifted_keys(old: ExpandedBlock, new: ExpandedBlock) -> KeyPairs | None:
    before, after = _unnumbered_keys(old), _unnumbered_keys(new)
    if not (_are_distinct(before) and _are_distinct(after)):
        before, after = position_elements(old), position_elements(new)
    if not (_are_distinct(before) and _are_distinct(after)):
        return None
    # A map from names to positions: the numbers are what moves, and the keys say what stays.
    if old.declaration.for_each and all(type(value) is int for value in before.values()):
        return None
    found = survivors(before, after)
    return found | _edited_between(found, list(before), list(after))


def _unnumbered_keys(block: ExpandedBlock) -> Elements:
    """Return what each key says besides its number, if all say something."""
    found = {key: _DIGITS.sub("", str(key), count=1) for key in block.expansion.elements}
    return found if all(text.strip("-_./: ") for text in found.values()) else {}


def _are_distinct(elements: Elements) -> bool:
    return bool(elements) and len(unique_keys(elements)) == len(elements)


def _edited_between(found: KeyPairs, was: list[InstanceKey], now: list[InstanceKey]) -> KeyPairs:
    """Return each lone element that gives way to a lone new one after the same neighbour."""

    def gaps(keys: list[InstanceKey], names: KeyPairs) -> dict[InstanceKey, list[InstanceKey]]:
        runs: dict[InstanceKey, list[InstanceKey]] = {}
        last: InstanceKey = None
        for key in keys:
            if key in names:
                last = names[key]
            else:
                runs.setdefault(last, []).append(key)
        return runs

    # Keys such as "1-b" name their element, so another name is another object.
    if not all(str(key).isdecimal() for key in (*was, *now)):
        return {}
    gone = gaps(sorted(was, key=lambda key: int(str(key))), found)
    added = gaps(sorted(now, key=lambda key: int(str(key))), {key: key for key in found.values()})
    return {
        run[0]: added[after][0]
        for after, run in gone.items()
        if len(run) == len(added.get(after, ())) == 1
    }


def _renamed_keys(
    old: ExpandedBlock, new: ExpandedBlock, gone: list[InstanceKey], added: list[InstanceKey]
) -> KeyPairs:
    """Return the keys of a map that were renamed while their values and arguments stayed."""

    def described(block: ExpandedBlock, keys: list[InstanceKey]) -> Elements:
        values = {key: block.expansion.elements[key] for key in keys}
        return {
            key: Seq((value, block.instance(key).arguments()))
            for key, value in values.items()
            if isinstance(value, Map | str) and names_something(block.instance(key))
        }

    if not gone or not added:
        return {}
    one, other = unique_keys(described(old, gone)), unique_keys(described(new, added))
    return {key: other[symbol] for symbol, key in one.items() if symbol in other}


def names_something(instance: Instance) -> bool:
    """Return whether an argument that is no constant holds a text or an ID.

    Sizes and switches alone, such as a password's length, do not show whose object it is.
    """
    body, free = instance.declaration.body, instance.evaluation.free_names
    return any(
        any(map(free.of, expressions_of(body, name))) and _has_text(unmark(instance.argument(name)))
        for name in instance.block.argument_names
    )


def _has_text(value: Value) -> bool:
    if isinstance(value, Seq | Map):
        return any(map(_has_text, members(value)))
    return isinstance(value, Unknown) or (isinstance(value, str) and not value.isdecimal())


def position_elements(block: ExpandedBlock, depth: int = 0) -> Elements:
    """Return the element at each key of a positional block, even if no argument reads it."""
    if any(isinstance(each, Instance) for each in block.expansion.elements.values()):
        return {each.key: element_of(each) for each in block.instances()}
    counted = _counted(block)
    leaders = [each for each in counted if isinstance(each, ExpandedBlock)]
    size = len(block.expansion.elements)
    for leader in leaders if depth < _MAX_CHAIN else ():
        if leader.declaration.count and len(leader.expansion.elements) == size:
            return position_elements(leader, depth + 1)
    for column in collections_of(block):
        if column.drives and not column.numbers and len(column.elements) == size:
            return column.elements
    for whole in (unmark(force(each)) for each in counted if not isinstance(each, Lazy)):
        items = sorted(whole.items) if isinstance(whole, Map) else None
        if len(listed := whole.items if isinstance(whole, Seq) else items or ()) == size:
            return dict(enumerate(listed))
    return {}


def _counted(block: ExpandedBlock) -> list[Operand]:
    """Return what `count` takes the `length()` of, in itself or through local values."""
    count, module = block.declaration.count, block.parent
    exprs = [count.expr] if count else []
    seen = set()
    for expr in exprs:
        if not any(map(_is_length, walk(expr))):
            for address, _ in attributes_read(expr):
                local = module.module.locals.get(address.removeprefix("local."))
                if local and address not in seen:
                    seen.add(address)
                    exprs.append(local.body.arguments["value"].expr)

    def reach(expr: Expr) -> Operand:
        cell: Cell[Operand] = Cell(
            block.declaration, lambda: module.scope.reach(expr), lambda _: None
        )
        return block.evaluation.cells.peek(cell)

    calls = (node for expr in exprs for node in walk(expr) if isinstance(node, Call))
    return [reach(call.args[0]) for call in calls if _is_length(call)]


def _is_length(node: Expr) -> bool:
    return isinstance(node, Call) and node.name == "length" and len(node.args) == 1


def _descriptions(old: ExpandedBlock, new: ExpandedBlock) -> Iterator[tuple[Elements, Elements]]:
    """Yield values by which to match old instances to new ones, the most reliable first."""
    for one in _elements(old):
        for other in _elements(new):
            yield one, other
    shared = [name for name in old.argument_names if name in new.argument_names]
    naming = [[name] for name in shared if name == "name" or name.endswith("_name")]
    for names in (shared, *naming):
        yield _arguments(old, names), _arguments(new, names)


def _elements(block: ExpandedBlock) -> Iterator[Elements]:
    if block.declaration.for_each:
        values = block.expansion.elements.items()
        yield {key: value for key, value in values if not isinstance(value, Lazy)}
        yield {key: str(key) for key in block.expansion.elements}
        yield {key: by_name(element_of(block.instance(key))) for key in block.expansion.elements}
    elif block.declaration.count:
        columns = [column.elements for column in collections_of(block) if column.drives]
        for elements in (*columns, position_elements(block)):
            yield elements
            yield {key: by_name(value) for key, value in elements.items()}


def _arguments(block: ExpandedBlock, names: Sequence[str]) -> Elements:
    return {i.key: Map({name: i.argument(name) for name in names}) for i in block.instances()}
