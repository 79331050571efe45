"""Lists and objects that are written out in full, built once for every environment."""

from __future__ import annotations

from pipeline.hcl.syntax import Expr, Literal, ObjectOf, TupleOf
from pipeline.terraform.values.model import Map, Seq, Value


class Literals:
    """The values of lists and objects that are written out in full.

    Sharing a value also shares what is remembered on it: its size, symbol and conversion.
    """

    def __init__(self) -> None:
        self._known: dict[int, tuple[Expr, Seq | Map | None]] = {}

    def of(self, expr: Expr) -> Seq | Map | None:
        """Return the value, or None if any part of it has to be computed."""
        known = self._known.get(id(expr))
        if known is None:
            known = self._known[id(expr)] = (expr, self._build(expr))
        return known[1]

    def _build(self, expr: Expr) -> Seq | Map | None:
        if type(expr) is TupleOf:
            values = self._values(expr.items)
            return None if values is None else Seq(tuple(values))
        assert type(expr) is ObjectOf
        keys = [k.value for k, _ in expr.items if type(k) is Literal and type(k.value) is str]
        values = self._values(tuple([value for _, value in expr.items]))
        if values is None or len(keys) < len(values):
            return None
        return Map(dict(zip(keys, values, strict=True)))

    def _values(self, parts: tuple[Expr, ...]) -> list[Value] | None:
        values: list[Value] = []
        for part in parts:
            if type(part) is Literal:
                values.append(part.value)
            elif type(part) in (TupleOf, ObjectOf) and (value := self.of(part)) is not None:
                values.append(value)
            else:
                return None
        return values
