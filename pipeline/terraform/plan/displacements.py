"""Finds arguments that change only because something else in a collection came or went.

An argument's expression is followed on both sides of the edit at once, through locals, variables
and outputs, into the parts whose values differ. These ends are evidence:

- a position that now falls on another key of a map or set;
- a call's index that now falls on another element of a list;
- an element's own position that has changed;
- an offset or address range that comes from a `length()`, or from the ranges before it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias, TypeVar

from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Name,
    ObjectOf,
    Splat,
    TupleOf,
    children,
    ungroup,
)
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.expressions import Scope
from pipeline.terraform.evaluation.loops import open_collection
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.plan.changes import Shift
from pipeline.terraform.plan.comparison import loosened, same
from pipeline.terraform.plan.list_positions import (
    elements,
    has_stayed,
    item_at,
    moved_names,
    position_of,
    pushed_range,
    reassigned,
)
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import is_sensitive, mark, peel, symbol_of

T = TypeVar("T")
Path: TypeAlias = tuple[Value, ...]

_MAX_PARTS = 2000
_MAX_INDEX_PARTS = 50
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


class _Part(NamedTuple):
    """What lies at `path` within an expression's value, on one side of the edit.

    `bound` has the element that `each.value` and each loop's variable stand for. `indexes`
    are the loops' names for that element's position.
    """

    expr: Expr
    scope: Scope
    module: ModuleInstance
    path: Path = ()
    bound: Mapping[str, _Part] = {}
    indexes: frozenset[str] = frozenset()

    def at(self, expr: Expr, *path: Value) -> _Part:
        return self._replace(expr=expr, path=path)


class _Step(NamedTuple):
    """A part on both sides. With `is_offset`, it goes into the start or the width of a range.

    With `is_paired`, it is a position in a list that has moved along with it.
    """

    old: _Part
    new: _Part
    is_offset: bool = False
    is_paired: bool = False


class Displacements:
    """The displaced arguments in one plan. What instances share is evaluated once."""

    def __init__(self) -> None:
        self._known: dict[Hashable, object] = {}

    def of(self, prior: Instance, instance: Instance, name: str) -> Displacement | None:
        """Return the evidence that an argument is displaced, if there is any."""
        sides = (
            [_within(each, expr) for expr in expressions_of(each.declaration.body, name)]
            for each in (prior, instance)
        )
        search = _Search(prior, instance, self._known)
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

    def __init__(self, prior: Instance, instance: Instance, known: dict[Hashable, object]) -> None:
        self._owners = {each.evaluation: each.declaration for each in (prior, instance)}
        self._known = known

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
            was, now = self._keys_in_order(old), self._keys_in_order(new)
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
            for one, other in _paired(self._sources(old), self._sources(new)):
                yield _Step(one, other, is_offset)

    def _in_call(self, step: _Step, was: Call, now: Call) -> Iterator[_Step | Displacement]:
        old, new, is_offset, _ = step
        pairs = [(old.at(one), new.at(other)) for one, other in _paired(was.args, now.args)]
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
            for one, other in _paired(self._holders(old), self._holders(new)):
                yield _Step(one, other, is_offset)
        elif not new.path:
            yield from (_Step(one, other, is_offset) for one, other in pairs)
        if now.name in _ADDRESS_FUNCTIONS:
            yield from (_Step(one, other, True) for one, other in pairs[1:])
        elif new.path and (start := _START_ARGUMENTS.get(now.name)):
            yield from (_Step(one, other, True) for one, other in pairs[start])

    def _in_zip(
        self, step: _Step, keys: tuple[_Part, _Part], values: tuple[_Part, _Part]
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

        def selected(part: _Part, collection: Expr, by: _Part) -> _Part:
            key = peel(self._value(by))
            size = len(elements(self._value(part.at(collection)))) if wraps else 0
            return part.at(collection, key % size if size and type(key) is int else key, *part.path)

        old, new = selected(step.old, was[0], old_key), selected(step.new, now[0], new_key)
        old_at, at = old.path[0], new.path[0]
        is_position = type(old_at) is int and type(at) is int
        if is_position and self._is_call_index(new_key):
            lists = self._value(old), self._value(new)
            moved = self._once(new, "moved", lambda: moved_names(*lists)) if old_at == at else None
            yield from _evidence(
                reassigned(item_at(lists[0], old_at), item_at(lists[1], at), moved)
            )
        if same(self._value(old_key), self._value(new_key)):
            yield _Step(old, new, step.is_offset)
            return
        is_paired = is_position and not has_stayed(self._value(old), self._value(new), old_at, at)
        yield _Step(old_key, new_key, is_paired=is_paired)
        if is_paired:
            yield _Step(old, new, step.is_offset, is_paired)

    def _is_call_index(self, key: _Part) -> bool:
        """Return whether the key is worked out from the `count.index` of a call around it."""
        parts = [key]
        for part in islice(parts, _MAX_INDEX_PARTS):
            match ungroup(part.expr):
                case GetAttr(Name("count"), "index") if part.module is not key.module:
                    return True
                case GetAttr(Name("var" | "local") as kind, name):
                    parts += self._definition(part, kind, name) or ()
                case Binary("+" | "-" | "*" | "%", left, right):
                    parts += [part.at(left), part.at(right)]
        return False

    def _sources(self, part: _Part) -> list[_Part]:
        """Return the parts that a part is computed from, on its own side."""
        path = part.path
        match part.expr:
            case GetAttr(target, name):
                if (named := self._definition(part, target, name)) is not None:
                    return named
                return [part.at(target, name, *path)]
            case Name(name):
                return _element(part, name)
            case Conditional(condition, then, otherwise):
                chosen = peel(self._value(part.at(condition)))
                return [part.at(then if chosen else otherwise, *path)] * isinstance(chosen, bool)
            case Splat(source, _):
                return [part.at(source, *path[:1])]
            case TupleOf(items) if path:
                return [part.at(item, *path[1:]) for at, item in enumerate(items) if at == path[0]]
            case ObjectOf(pairs) if path:
                chosen_pairs = (p for p in pairs if self._value(part.at(p[0])) == path[0])
                return [part.at(item, *path[1:]) for _, item in chosen_pairs]
            case For() as loop:
                return self._in_loop(part, loop)
        return [] if path else [part.at(child) for child in children(part.expr)]

    def _definition(self, part: _Part, target: Expr, name: str) -> list[_Part] | None:
        """Return where a named value is defined; None if the attribute is no named value."""
        module = part.module
        match target:
            case Name("local"):
                return _defined(module.module.locals.get(name), module, part.path)
            case Name("var") if module.call and name in module.call.declaration.body.arguments:
                given = module.call.declaration.body.arguments[name].expr
                return [_within(module.call, given)._replace(path=part.path)]
            case Name("each"):
                return _element(part, f"each.{name}")
            case Name(other):
                return None if other in part.bound else []
        found = self._attempt(part, lambda: part.scope.reach(target))
        if not isinstance(found, Instance) or (child := found.child) is None:
            return None
        output = _defined(child.module.outputs.get(name), child, part.path)
        return [part.at(target, name, *part.path), *output]

    def _in_loop(self, part: _Part, loop: For) -> list[_Part]:
        """Return the loop's body for the chosen element, or else for the first as a sample."""
        rounds = self._rounds(part, loop)
        wanted = part.path[0] if part.path else next(iter(rounds), None)
        if loop.grouped or not isinstance(wanted, int | str) or wanted not in rounds:
            return []
        key, scope = rounds[wanted]
        bound = {name: each for name, each in part.bound.items() if name != loop.value_name}
        indexes = part.indexes - {loop.key_name, loop.value_name}
        if part.path:
            bound[loop.value_name] = part.at(loop.collection, key)
            indexes |= {loop.key_name} if loop.key_name and type(key) is int else set()
        return [_Part(loop.value, scope, part.module, part.path[1:], bound, indexes)]

    def _rounds(self, part: _Part, loop: For) -> dict[int | str, tuple[Value, Scope]]:
        """Return the key and the scope of each round of a loop, by where its result goes."""

        def run() -> dict[int | str, tuple[Value, Scope]]:
            found, _ = open_collection(loop.collection, part.scope)
            rounds: dict[int | str, tuple[Value, Scope]] = {}
            for key, element in () if isinstance(found, Unknown) else found:
                names = {loop.key_name: key} if loop.key_name else {}
                scope = part.scope.child({**names, loop.value_name: element})
                keeps = peel(scope.evaluate(loop.condition)) if loop.condition else True
                where = loosened(scope.evaluate(loop.key)) if loop.key else len(rounds)
                if isinstance(keeps, Unknown) or not isinstance(where, int | str):
                    return {}
                if keeps in (True, "true"):
                    rounds[where] = key, scope
            return rounds

        return self._once(part, "rounds", run) or {}

    def _keys_in_order(self, part: _Part) -> Sequence[Value]:
        """Return the key behind each element, if the part lists a map or a set in their order."""
        match part.expr:
            case Call("keys" | "values" | "tolist" as name, (collection,), False):
                whole = self._value(part.at(collection))
                items = peel(whole)
                keys: Sequence[Value] = ()
                if isinstance(items, Map) and name != "tolist":
                    keys = sorted(items.items)
                elif isinstance(items, Seq) and items.kind == "set":
                    keys = items.items
                return [mark(key) for key in keys] if is_sensitive(whole) else keys
            case For(key=None) as loop:
                keys = [key for key, _ in self._rounds(part, loop).values()]
                if all(isinstance(key, str) for key in keys):
                    return [mark(k) for k in keys] if is_sensitive(self._value(part)) else keys
        return ()

    def _holders(self, part: _Part) -> list[_Part]:
        """Return the argument of a call that the chosen element comes from, and where it is."""
        element = _item(self._value(part.at(part.expr)), part.path[0])
        for argument in children(part.expr) if element is not None else ():
            held = self._value(part.at(argument))
            if (path := _path_to(element, held, part.path[0])) is not None:
                if isinstance(bare := peel(held), Seq) and bare.kind == "set":
                    break
                return [part.at(argument, *path, *part.path[1:])]
        return []

    def _value(self, part: _Part) -> Value:
        """Return the whole value of the part's expression, or null if it fails."""
        return self._once(part, "value", lambda: part.scope.evaluate(part.expr))

    def _once(self, part: _Part, what: str, compute: Callable[[], T]) -> T | None:
        free = part.module.evaluation.free_names.of(part.expr)
        scope = part.module.scope if free.isdisjoint(part.scope.names) else part.scope
        if (key := (what, id(part.expr), scope)) not in self._known:
            self._known[key] = self._attempt(part, compute)
        return self._known[key]  # type: ignore[return-value]

    def _attempt(self, part: _Part, compute: Callable[[], T]) -> T | None:
        evaluation = part.module.evaluation
        cell: Cell[T | None] = Cell(self._owners[evaluation], compute, lambda _: None)
        return evaluation.cells.peek(cell)


def _within(instance: Instance, expr: Expr) -> _Part:
    """Return an expression of an instance's block as a part."""
    module, for_each = instance.block.parent, instance.declaration.for_each
    bound = {}
    if for_each and isinstance(instance.key, str):
        bound["each.value"] = _Part(for_each.expr, module.scope, module, (instance.key,))
    return _Part(expr, instance.scope, module, (), bound)


def _element(part: _Part, name: str) -> list[_Part]:
    """Return the element of a collection that a name stands for, if it is one."""
    found = part.bound.get(name)
    return [found._replace(path=found.path + part.path)] if found else []


def _defined(declaration: Declaration | None, module: ModuleInstance, path: Path) -> list[_Part]:
    value = declaration.body.arguments.get("value") if declaration else None
    return [_Part(value.expr, module.scope, module, path)] if value else []


def _shift(was: Sequence[Value], old_at: Value, now: Sequence[Value], at: Value) -> Shift | None:
    """Return the keys at a position, if they differ and one of them has come from another."""
    if not (type(old_at) is int and type(at) is int and old_at < len(was) and at < len(now)):
        return None
    old, new = [symbol_of(key) for key in was], [symbol_of(key) for key in now]
    has_moved = old[old_at] != new[at] and (old[old_at] in new or new[at] in old)
    return Shift(was[old_at], now[at]) if has_moved else None


def _item(collection: Value, key: Value) -> Value:
    bare = peel(collection)
    if isinstance(bare, Seq) and type(key) is int and 0 <= key < len(bare.items):
        return bare.items[key]
    return bare.items.get(key) if isinstance(bare, Map) and isinstance(key, str) else None


def _path_to(element: Value, collection: Value, key: Value) -> Path | None:
    """Return where an element is: under the same key of a map, or anywhere in nested lists."""
    bare, wanted = peel(collection), symbol_of(loosened(element))
    if isinstance(bare, Map):
        return (key,) if symbol_of(loosened(_item(bare, key))) == wanted else None
    for at, item in enumerate(bare.items if isinstance(bare, Seq) else ()):
        if symbol_of(loosened(item)) == wanted:
            return (at,)
        if isinstance(peel(item), Seq) and (inner := _path_to(element, item, key)):
            return (at, *inner)
    return None


def _adds_to_a_position(part: _Part) -> bool:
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
