"""Follows a part of an expression's value back to where it comes from, on one side of an edit."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias, TypeVar

from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Name,
    ObjectOf,
    Splat,
    TupleOf,
    children,
    ungroup,
)
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.expressions import Scope
from pipeline.terraform.evaluation.loops import open_collection
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.plan.comparison import loosened
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import is_sensitive, mark, peel, symbol_of

T = TypeVar("T")
Path: TypeAlias = tuple[Value, ...]

_MAX_INDEX_PARTS = 50


class ExpressionPart(NamedTuple):
    """What lies at `path` within an expression's value, on one side of the edit.

    `bound` has the element that `each.value` and each loop's variable stand for. `indexes`
    are the loops' names for that element's position.
    """

    expr: Expr
    scope: Scope
    module: ModuleInstance
    path: Path = ()
    bound: Mapping[str, ExpressionPart] = {}
    indexes: frozenset[str] = frozenset()

    def at(self, expr: Expr, *path: Value) -> ExpressionPart:
        return self._replace(expr=expr, path=path)


class ExpressionParts:
    """The values and sources of the parts of some instances' arguments.

    `known` has what is evaluated already, and may be shared with other instances.
    """

    def __init__(self, instances: Sequence[Instance], known: dict[Hashable, object]) -> None:
        self._owners = {each.evaluation: each.declaration for each in instances}
        self._known = known

    def is_call_index(self, key: ExpressionPart) -> bool:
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

    def sources(self, part: ExpressionPart) -> list[ExpressionPart]:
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
                chosen = peel(self.value(part.at(condition)))
                return [part.at(then if chosen else otherwise, *path)] * isinstance(chosen, bool)
            case Splat(source, _):
                return [part.at(source, *path[:1])]
            case TupleOf(items) if path:
                return [part.at(item, *path[1:]) for at, item in enumerate(items) if at == path[0]]
            case ObjectOf(pairs) if path:
                chosen_pairs = (p for p in pairs if self.value(part.at(p[0])) == path[0])
                return [part.at(item, *path[1:]) for _, item in chosen_pairs]
            case For() as loop:
                return self._in_loop(part, loop)
        return [] if path else [part.at(child) for child in children(part.expr)]

    def _definition(
        self, part: ExpressionPart, target: Expr, name: str
    ) -> list[ExpressionPart] | None:
        """Return where a named value is defined; None if the attribute is no named value."""
        module = part.module
        match target:
            case Name("local"):
                return _defined(module.module.locals.get(name), module, part.path)
            case Name("var") if module.call and name in module.call.declaration.body.arguments:
                given = module.call.declaration.body.arguments[name].expr
                return [within(module.call, given)._replace(path=part.path)]
            case Name("each"):
                return _element(part, f"each.{name}")
            case Name(other):
                return None if other in part.bound else []
        found = self._attempt(part, lambda: part.scope.reach(target))
        if not isinstance(found, Instance) or (child := found.child) is None:
            return None
        output = _defined(child.module.outputs.get(name), child, part.path)
        return [part.at(target, name, *part.path), *output]

    def _in_loop(self, part: ExpressionPart, loop: For) -> list[ExpressionPart]:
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
        return [ExpressionPart(loop.value, scope, part.module, part.path[1:], bound, indexes)]

    def _rounds(self, part: ExpressionPart, loop: For) -> dict[int | str, tuple[Value, Scope]]:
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

        return self.once(part, "rounds", run) or {}

    def keys_in_order(self, part: ExpressionPart) -> Sequence[Value]:
        """Return the key behind each element, if the part lists a map or a set in their order."""
        match part.expr:
            case Call("keys" | "values" | "tolist" as name, (collection,), False):
                whole = self.value(part.at(collection))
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
                    return [mark(k) for k in keys] if is_sensitive(self.value(part)) else keys
        return ()

    def holders(self, part: ExpressionPart) -> list[ExpressionPart]:
        """Return the argument of a call that the chosen element comes from, and where it is."""
        element = _item(self.value(part.at(part.expr)), part.path[0])
        for argument in children(part.expr) if element is not None else ():
            held = self.value(part.at(argument))
            if (path := _path_to(element, held, part.path[0])) is not None:
                if isinstance(bare := peel(held), Seq) and bare.kind == "set":
                    break
                return [part.at(argument, *path, *part.path[1:])]
        return []

    def value(self, part: ExpressionPart) -> Value:
        """Return the whole value of the part's expression, or null if it fails."""
        return self.once(part, "value", lambda: part.scope.evaluate(part.expr))

    def once(self, part: ExpressionPart, what: str, compute: Callable[[], T]) -> T | None:
        free = part.module.evaluation.free_names.of(part.expr)
        scope = part.module.scope if free.isdisjoint(part.scope.names) else part.scope
        if (key := (what, id(part.expr), scope)) not in self._known:
            self._known[key] = self._attempt(part, compute)
        return self._known[key]  # type: ignore[return-value]

    def _attempt(self, part: ExpressionPart, compute: Callable[[], T]) -> T | None:
        evaluation = part.module.evaluation
        cell: Cell[T | None] = Cell(self._owners[evaluation], compute, lambda _: None)
        return evaluation.cells.peek(cell)


def within(instance: Instance, expr: Expr) -> ExpressionPart:
    """Return an expression of an instance's block as a part."""
    module, for_each = instance.block.parent, instance.declaration.for_each
    bound = {}
    if for_each and isinstance(instance.key, str):
        bound["each.value"] = ExpressionPart(for_each.expr, module.scope, module, (instance.key,))
    return ExpressionPart(expr, instance.scope, module, (), bound)


def _element(part: ExpressionPart, name: str) -> list[ExpressionPart]:
    """Return the element of a collection that a name stands for, if it is one."""
    found = part.bound.get(name)
    return [found._replace(path=found.path + part.path)] if found else []


def _defined(
    declaration: Declaration | None, module: ModuleInstance, path: Path
) -> list[ExpressionPart]:
    value = declaration.body.arguments.get("value") if declaration else None
    return [ExpressionPart(value.expr, module.scope, module, path)] if value else []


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
