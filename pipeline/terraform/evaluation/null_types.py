"""The types of nulls, which an argument of no fixed type keeps in the state.

Our values have one null, so its type is read from the source, as far as that is plain to see.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pipeline.hcl.syntax import (
    Call,
    Conditional,
    Expr,
    GetAttr,
    Index,
    Literal,
    Name,
    ObjectOf,
    TupleOf,
    ungroup,
)
from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.expressions import Scope
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.values.model import ANY, EvalError, Map, Seq, Type, Value
from pipeline.terraform.values.types import has_any, parse_type, type_of, unify, without_defaults
from pipeline.terraform.values.unknowns import peel

ValueSteps = tuple[Value, ...]

_MAX_PARTS = 200
_MAX_HOPS = 30


def nulls_in(value: Value) -> list[ValueSteps]:
    """Return the paths to the nulls among the first parts of a value."""
    return [path for path, part in islice(_parts(value, ()), _MAX_PARTS) if part is None]


def _parts(value: Value, path: ValueSteps) -> Iterator[tuple[ValueSteps, Value]]:
    value = peel(value)
    yield path, value
    if isinstance(value, Seq | Map):
        items = value.items.items() if isinstance(value, Map) else enumerate(value.items)
        for key, item in items:
            yield from _parts(item, (*path, key))


def null_type(instance: Instance, name: str, path: ValueSteps) -> Type | None:
    """Return the type of the null at a path within an argument, if the source shows it."""
    argument = instance.declaration.body.arguments.get(name)
    try:
        return (
            _ExpressionContext.of(instance, _MAX_HOPS).argument(argument, path) if argument else ANY
        )
    except EvalError:
        return None


class _ExpressionContext(NamedTuple):
    """The scope of an expression. Each method returns the type of the null at a path, or None."""

    module: ModuleInstance
    scope: Scope
    for_each: Argument | None
    hops: int

    @staticmethod
    def of(instance: Instance, hops: int) -> _ExpressionContext:
        return _ExpressionContext(
            instance.block.parent, instance.scope, instance.declaration.for_each, hops
        )

    def argument(self, argument: Argument | None, path: ValueSteps) -> Type | None:
        if argument is None or not self.hops:
            return None
        return self._replace(hops=self.hops - 1).at(argument.expr, path)

    def at(self, expr: Expr, path: ValueSteps) -> Type | None:
        match ungroup(expr):
            case Literal(None):
                return ANY
            case Call("tostring" | "tonumber" | "tobool" as name):
                return Type(name.removeprefix("to"))
            case Call("sensitive" | "nonsensitive", (inner,)):
                return self.at(inner, path)
            case Call("convert", (_, constraint)):
                return _within(parse_type(constraint, evaluate_constant), path)
            case Conditional() as conditional if not path:
                return self._either(conditional)
            case TupleOf(items) if path and isinstance(path[0], int) and path[0] < len(items):
                return self.at(items[path[0]], path[1:])
            case ObjectOf(pairs) if path:
                found = [item for key, item in pairs if self._value(key) == path[0]]
                return self.at(found[-1], path[1:]) if found else None
            case GetAttr(Name("var"), name) if name in self.module.module.variables:
                return self._variable(self.module.module.variables[name], path)
            case GetAttr(Name("local"), name) if name in self.module.module.locals:
                return self.argument(self.module.module.locals[name].body.arguments["value"], path)
            case GetAttr(Name("each") as each, "value"):
                key = self._value(GetAttr(each, "key", each.start, each.end))
                return self.argument(self.for_each, (key, *path))
            case GetAttr(target, name):
                return self.at(target, (name, *path))
            case Index(target, index):
                return self.at(target, (self._value(index), *path))
        return None

    def _value(self, expr: Expr) -> Value:
        return peel(self.scope.evaluate(expr))

    def _either(self, expr: Conditional) -> Type | None:
        types = []
        for branch in (expr.then, expr.otherwise):
            value = self._value(branch)
            found = self.at(branch, ()) if value is None else type_of(value)
            if found is None or (value is not None and has_any(found)):
                return None
            types.append(found)
        return unify(types)

    def _variable(self, variable: Declaration, path: ValueSteps) -> Type | None:
        arguments, call = variable.body.arguments, self.module.call
        declared = arguments.get("type")
        if declared and (type_ := parse_type(declared.expr, evaluate_constant)) != ANY:
            return _within(type_, path)
        if call and variable.name in call.block.argument_names:
            passed = call.declaration.body.arguments.get(variable.name)
            return _ExpressionContext.of(call, self.hops).argument(passed, path)
        given = None if call else self.module.evaluation.environment.variables.get(variable.name)
        return self.argument(given.argument if given else arguments.get("default"), path)


def _within(type_: Type, path: ValueSteps) -> Type | None:
    for step in path:
        parts: dict[Value, Type] = {field.name: field.type for field in type_.fields}
        parts.update(enumerate(type_.items))
        type_ = type_.element or parts.get(step, ANY)
    return None if has_any(type_) else without_defaults(type_)
