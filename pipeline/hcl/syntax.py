"""The syntax tree.

`start` and `end` are character offsets into the decoded text, end exclusive, and cover the node
exactly. Nodes are named tuples because they are built by the million; tell them apart by class,
and compare them by identity.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias


class HclError(Exception):
    """Input that cannot be parsed. The only exception the parser raises."""

    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


class Literal(NamedTuple):
    """A number, bool, null, a string without interpolation, or a run of text in a template."""

    value: str | int | Decimal | bool | None
    start: int
    end: int


class Template(NamedTuple):
    """A string or heredoc with interpolations. Escapes, `~` and indentation are already applied."""

    parts: tuple[Expr, ...]
    start: int
    end: int


class TemplateIf(NamedTuple):
    condition: Expr
    then: Template
    otherwise: Template
    start: int
    end: int


class TemplateFor(NamedTuple):
    key_name: str | None
    value_name: str
    collection: Expr
    body: Template
    start: int
    end: int


class Group(NamedTuple):
    """`(x)`, or `"${x}"`, which also yields its operand unconverted."""

    inner: Expr
    start: int
    end: int


class Name(NamedTuple):
    name: str
    start: int
    end: int


class GetAttr(NamedTuple):
    target: Expr
    name: str
    start: int
    end: int


class Index(NamedTuple):
    """`x[key]`, or the legacy `x.0`."""

    target: Expr
    key: Expr
    start: int
    end: int


class SplatItem(NamedTuple):
    """The current element, at the root of `Splat.each`. Its range is the `[*]` or `.*`."""

    start: int
    end: int


class Splat(NamedTuple):
    source: Expr
    each: Expr
    start: int
    end: int


class Call(NamedTuple):
    """A function call.

    `name` keeps its namespace, as in `provider::aws::arn_parse`. `expand` is a final `...`.
    """

    name: str
    args: tuple[Expr, ...]
    expand: bool
    start: int
    end: int


class Unary(NamedTuple):
    operator: str
    operand: Expr
    start: int
    end: int


class Binary(NamedTuple):
    operator: str
    left: Expr
    right: Expr
    start: int
    end: int


class Conditional(NamedTuple):
    condition: Expr
    then: Expr
    otherwise: Expr
    start: int
    end: int


class TupleOf(NamedTuple):
    items: tuple[Expr, ...]
    start: int
    end: int


class ObjectOf(NamedTuple):
    """An object as written: pairs of key and value. A bare key is a string `Literal`."""

    items: tuple[tuple[Expr, Expr], ...]
    start: int
    end: int


class For(NamedTuple):
    """A `for` expression.

    It builds an object if it has a `key`, else a tuple. `grouped` is the `...` after the value.
    """

    key_name: str | None
    value_name: str
    collection: Expr
    key: Expr | None
    value: Expr
    condition: Expr | None
    grouped: bool
    start: int
    end: int


Expr: TypeAlias = (
    Literal
    | Template
    | TemplateIf
    | TemplateFor
    | Group
    | Name
    | GetAttr
    | Index
    | SplatItem
    | Splat
    | Call
    | Unary
    | Binary
    | Conditional
    | TupleOf
    | ObjectOf
    | For
)


class Attribute(NamedTuple):
    name: str
    expr: Expr
    start: int
    end: int


class Block(NamedTuple):
    type: str
    labels: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    blocks: tuple[Block, ...]
    start: int
    end: int


class Document(NamedTuple):
    """A file. `text` encodes back to its bytes as UTF-8 with `surrogateescape`, BOM included.

    It `is_legacy` if only Terraform 0.11 accepts it.
    """

    text: str
    attributes: tuple[Attribute, ...]
    blocks: tuple[Block, ...]
    comments: tuple[tuple[int, int], ...]
    is_legacy: bool = False


_OPERANDS: dict[type, Callable[[Any], tuple[Expr, ...]]] = {
    **dict.fromkeys([Literal, Name, SplatItem], lambda _: ()),
    **dict.fromkeys([Conditional, TemplateIf], attrgetter("condition", "then", "otherwise")),
    GetAttr: lambda expr: (expr.target,),
    Call: attrgetter("args"),
    Template: attrgetter("parts"),
    TupleOf: attrgetter("items"),
    ObjectOf: lambda expr: tuple(chain.from_iterable(expr.items)),
    Index: attrgetter("target", "key"),
    Binary: attrgetter("left", "right"),
    Group: lambda expr: (expr.inner,),
    Unary: lambda expr: (expr.operand,),
    Splat: attrgetter("source", "each"),
    TemplateFor: attrgetter("collection", "body"),
    For: lambda expr: tuple(filter(None, (expr.collection, expr.key, expr.value, expr.condition))),
}


def children(expr: Expr) -> tuple[Expr, ...]:
    """Return the direct operands, in source order."""
    return _OPERANDS[type(expr)](expr)


def walk(expr: Expr) -> Iterator[Expr]:
    """Yield the expression and everything inside it, parents first."""
    pending = [expr]
    while pending:
        node = pending.pop()
        yield node
        pending += _OPERANDS[type(node)](node)[::-1]


def ungroup(expr: Expr) -> Expr:
    while type(expr) is Group:
        expr = expr.inner
    return expr
