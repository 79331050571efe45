"""Fields that an element may leave out, because its block reads them with a default."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from pipeline.fix.source.expressions import arguments_of
from pipeline.fix.strategies.for_each.elements import InstanceElements
from pipeline.fix.strategies.for_each.keys import NaturalKey
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.hcl.syntax import Call, Expr, GetAttr, Literal, ungroup, walk
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.values.model import Map, Value

Defaults = Mapping[str, str | int]


def field_defaults(loops: Sequence[Loop]) -> Defaults:
    """Return the `"tcp"` of `lookup(rule, "protocol", "tcp")`, by field."""
    return dict(pair for loop in reversed(loops) for pair in _defaults(loop))


def _defaults(loop: Loop) -> Iterator[tuple[str, str | int]]:
    def is_element(expr: Expr) -> bool:
        is_value = bool(loop.builder) and address_of(expr) == "each.value"
        return is_value or any(r.node is ungroup(expr) and not r.steps for r in loop.reads)

    for _, argument in arguments_of(loop.declaration):
        for node in walk(argument.expr):
            match node:
                case Call(
                    "lookup", (target, Literal(str(name)), Literal(str() | int() as default))
                ) | Call("try", (GetAttr(target, name), Literal(str() | int() as default))):
                    if is_element(target):
                        yield name, default


def filled_in(listings: Sequence[InstanceElements], defaults: Defaults) -> list[InstanceElements]:
    """Return the listings with each field that only some objects have given to the rest."""
    objects = [e for each in listings for e in each.elements.values() if isinstance(e, Map)]
    given = {
        name: value for name, value in defaults.items() if any(name in e.items for e in objects)
    }

    def filled(element: Value) -> Value:
        if not isinstance(element, Map):
            return element
        return Map({**element.items, **{n: v for n, v in given.items() if n not in element.items}})

    return [
        each._replace(elements={key: filled(value) for key, value in each.elements.items()})
        for each in listings
    ]


def with_defaults(key: NaturalKey, defaults: Defaults) -> NaturalKey:
    """Return the key, which reads each field as the block does."""
    parts = (
        part._replace(default=defaults.get(str(part.path[0])))
        if len(part.path) == 1 and not part.is_list
        else part
        for part in key.parts
    )
    return key._replace(parts=tuple(parts))
