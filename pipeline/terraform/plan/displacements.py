"""Finds arguments that change only because something else in a collection came or went.

An argument's expression is followed on both sides of the edit at once, through locals, variables
and outputs, into the parts whose values differ. These ends are evidence:

- a position that now falls on another key of a map or set;
- a call's index that now falls on another element of a list;
- a fixed position, chunk or slice that an addition or a removal pushes other elements into;
- an element's own position that has changed;
- an offset or address range that comes from a `length()`, or from the ranges before it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from pipeline.hcl.syntax import (
    Binary,
    Call,
    Expr,
    For,
    GetAttr,
    Index,
    Name,
    children,
    ungroup,
)
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.plan.changes import Shift
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.plan.expression_parts import ExpressionPart, ExpressionParts, within
from pipeline.terraform.plan.list_positions import (
    elements,
    has_stayed,
    item_at,
    moved_names,
    position_of,
    pushed_names,
    pushed_past,
    pushed_range,
    reassigned,
    regrouped,
)
from pipeline.terraform.values.model import Value
from pipeline.terraform.values.unknowns import peel, symbol_of

T = TypeVar("T")

_MAX_PARTS = 2000
_ADDRESS_FUNCTIONS = frozenset({"cidrsubnet", "cidrsubnets", "cidrhost"})
# The argument that says where the function's list starts.
_START_ARGUMENTS = {"slice": slice(1, 2), "range": slice(0, -1)}
# Functions whose result holds elements of their arguments, in the order that they had.
_KEEP_ORDER = frozenset(
    {"concat", "flatten", "slice", "compact", "distinct", "tolist", "tomap", "merge", "try"}
    | {"coalesce", "coalescelist", "sensitive", "nonsensitive"}
)


class Displacement(NamedTuple):
    """The evidence: the `shift` of a position from key to key, or else a changed length."""

    shift: Shift | None = None


class _Step(NamedTuple):
    """A part on both sides. With `is_offset`, it goes into the start or the width of a range.

    With `is_paired`, it is a position in a list that has moved along with it.
    """

    old: ExpressionPart
    new: ExpressionPart
    is_offset: bool = False
    is_paired: bool = False


class Displacements:
    """The displaced arguments in one plan. What instances share is evaluated once."""

    def __init__(self) -> None:
        self._known: dict[Hashable, object] = {}

    def of(self, prior: Instance, instance: Instance, name: str) -> Displacement | None:
        """Return the evidence that an argument is displaced, if there is any."""
        sides = (
            [within(each, expr) for expr in expressions_of(each.declaration.body, name)]
            for each in (prior, instance)
        )
        search = _Search(ExpressionParts((prior, instance), self._known))
        waiting = [_Step(*pair) for pair in _paired(*sides)]
        for _ in range(_MAX_PARTS):
            if not waiting:
                break
            for found in search.follow(step := waiting.pop()):
                if isinstance(found, Displacement):
                    return found
                waiting.append(found._replace(is_paired=True) if step.is_paired else found)
        return None


def _evidence(shift: Shift | None) -> list[Displacement]:
    return [Displacement(shift)] if shift else []


def _paired(one: Sequence[T], other: Sequence[T]) -> list[tuple[T, T]]:
    return list(zip(one, other, strict=True)) if len(one) == len(other) else []


class _Search:
    """The way from one instance's argument back to what its difference comes from."""

    def __init__(self, parts: ExpressionParts) -> None:
        self._parts, self._value = parts, parts.value

    def follow(self, step: _Step) -> Iterator[_Step | Displacement]:
        """Yield the evidence in a part, or the parts that it is computed from."""
        old, new = (part._replace(expr=ungroup(part.expr)) for part in step[:2])
        step = step._replace(old=old, new=new)
        if not new.path and same(self._value(old), self._value(new)):
            return
        if type(old.expr) is not type(new.expr):
            return
        is_index = isinstance(new.expr, Name) and new.expr.name in new.indexes
        if is_index and not step.is_paired:
            yield from _evidence(reassigned(self._value(old), self._value(new), None))
        if new.path and type(new.path[0]) is int:
            was, now = self._parts.keys_in_order(old), self._parts.keys_in_order(new)
            if was and now:
                if shift := _shift(was, old.path[0], now, new.path[0]):
                    yield Displacement(shift)
                elif not isinstance(new.expr, For):
                    return
        if isinstance(old.expr, Call) and isinstance(new.expr, Call):
            if old.expr.name == new.expr.name:
                yield from self._in_call(step, old.expr, new.expr)
        elif isinstance(old.expr, Index) and isinstance(new.expr, Index):
            yield from self._in_selection(step, children(old.expr), children(new.expr))
        else:
            is_offset = step.is_offset or _adds_to_a_position(new)
            for one, other in _paired(self._parts.sources(old), self._parts.sources(new)):
                yield _Step(one, other, is_offset)

    def _in_call(self, step: _Step, was: Call, now: Call) -> Iterator[_Step | Displacement]:
        old, new, is_offset, _ = step
        pairs = [(old.at(one), new.at(other)) for one, other in _paired(was.args, now.args)]
        if now.name in ("chunklist", "slice") and pairs:
            yield from _evidence(self._in_run(step, now.name, pairs))
        if now.name == "length":
            sizes = self._value(old), self._value(new)
            if is_offset and same(*sizes) is False:
                yield Displacement()
        elif now.name in ("element", "lookup"):
            yield from self._in_selection(step, was.args[:2], now.args[:2], now.name == "element")
        elif old.path and new.path and now.name == "zipmap" and len(pairs) == 2:
            yield from self._in_zip(step, *pairs)
        elif old.path and new.path and now.name == "cidrsubnets" and pairs:
            ranges = (item_at(self._value(each), each.path[0]) for each in (old, new))
            if same(*map(self._value, pairs[0])) and (shift := pushed_range(*ranges)):
                yield Displacement(shift)
        elif new.path and now.name in _KEEP_ORDER:
            for one, other in _paired(self._parts.holders(old), self._parts.holders(new)):
                yield _Step(one, other, is_offset)
        elif not new.path:
            yield from (_Step(one, other, is_offset) for one, other in pairs)
        if now.name in _ADDRESS_FUNCTIONS:
            yield from (_Step(one, other, True) for one, other in pairs[1:])
        elif new.path and (start := _START_ARGUMENTS.get(now.name)):
            yield from (_Step(one, other, True) for one, other in pairs[start])

    def _in_run(
        self, step: _Step, function: str, arguments: list[tuple[ExpressionPart, ExpressionPart]]
    ) -> Shift | None:
        """Return the shift of a whole chunk or slice that still starts at the same place."""
        old, new = step.old, step.new
        if len(arguments) < 2 or not same(*map(self._value, arguments[1])):
            return None
        runs = self._value(old), self._value(new)
        if function == "chunklist":
            if len(new.path) != 1 or old.path != new.path:
                return None
            runs = item_at(runs[0], new.path[0]), item_at(runs[1], new.path[0])
        elif new.path or not _is_by_position(arguments[1][1]):
            return None
        return regrouped(*runs, self._pushed(*arguments[0]))

    def _pushed(self, old: ExpressionPart, new: ExpressionPart) -> set[Hashable]:
        lists = self._value(old), self._value(new)
        return self._parts.once(new, "pushed", lambda: pushed_names(*lists)) or set()

    def _in_zip(
        self,
        step: _Step,
        keys: tuple[ExpressionPart, ExpressionPart],
        values: tuple[ExpressionPart, ExpressionPart],
    ) -> Iterator[_Step | Displacement]:
        sides = step.old, step.new
        old_at, at = (
            position_of(side.path[0], self._value(names))
            for side, names in zip(sides, keys, strict=True)
        )
        if old_at is None or at is None:
            return
        was, now = map(self._value, values)
        if old_at != at and has_stayed(was, now, old_at, at):
            yield from _evidence(reassigned(item_at(was, old_at), item_at(now, at), None))
        old, new = values
        yield _Step(
            old._replace(path=(old_at, *step.old.path[1:])),
            new._replace(path=(at, *step.new.path[1:])),
            step.is_offset,
        )

    def _in_selection(
        self, step: _Step, was: Sequence[Expr], now: Sequence[Expr], wraps: bool = False
    ) -> Iterator[_Step | Displacement]:
        if len(was) != 2 or len(now) != 2:
            return
        old_key, new_key = step.old.at(was[1]), step.new.at(now[1])

        def selected(part: ExpressionPart, collection: Expr, by: ExpressionPart) -> ExpressionPart:
            key = peel(self._value(by))
            size = len(elements(self._value(part.at(collection)))) if wraps else 0
            return part.at(collection, key % size if size and type(key) is int else key, *part.path)

        old, new = selected(step.old, was[0], old_key), selected(step.new, now[0], new_key)
        old_at, at = old.path[0], new.path[0]
        is_position = type(old_at) is int and type(at) is int
        if is_position and self._parts.is_call_index(new_key):
            lists = self._value(old), self._value(new)
            moved = (
                self._parts.once(new, "moved", lambda: moved_names(*lists))
                if old_at == at
                else None
            )
            yield from _evidence(
                reassigned(item_at(lists[0], old_at), item_at(lists[1], at), moved)
            )
        if is_position and old_at == at and not _is_by_position(new_key):
            items = item_at(self._value(old), at), item_at(self._value(new), at)
            yield from _evidence(pushed_past(*items, self._pushed(old, new)))
        if same(self._value(old_key), self._value(new_key)):
            yield _Step(old, new, step.is_offset)
            return
        is_paired = is_position and not has_stayed(self._value(old), self._value(new), old_at, at)
        yield _Step(old_key, new_key, is_paired=is_paired)
        if is_paired:
            yield _Step(old, new, step.is_offset, is_paired)


def _shift(was: Sequence[Value], old_at: Value, now: Sequence[Value], at: Value) -> Shift | None:
    """Return the keys at a position, if they differ and one of them has come from another."""
    if not (type(old_at) is int and type(at) is int and old_at < len(was) and at < len(now)):
        return None
    old, new = [symbol_of(key) for key in was], [symbol_of(key) for key in now]
    has_moved = old[old_at] != new[at] and (old[old_at] in new or new[at] in old)
    return Shift(was[old_at], now[at]) if has_moved else None


def _is_by_position(part: ExpressionPart) -> bool:
    """Return whether the part reads `count`, `each` or a loop's variable."""
    return not part.module.evaluation.free_names.of(part.expr).isdisjoint(part.scope.names)


def _adds_to_a_position(part: ExpressionPart) -> bool:
    """Return whether the part is a sum, one of whose terms is an element's position."""

    def is_position(expr: Expr) -> bool:
        match ungroup(expr):
            case Binary("+" | "-" | "*", left, right):
                return is_position(left) or is_position(right)
            case GetAttr(Name("count"), "index") | Call("index"):
                return True
            case Name(name):
                return type(part.scope.names.get(name)) is int
        return False

    return isinstance(part.expr, Binary) and is_position(part.expr)
