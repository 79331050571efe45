"""Terraform values. Strings, bools, null and numbers are Python's own; whole numbers are `int`.

No value is changed once built. The common ones are not frozen, which would triple their cost.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from math import inf
from typing import Any, Literal, NamedTuple, TypeAlias


class EvalError(Exception):
    """An expression that Terraform would refuse. `try` and `can` catch it."""


class NoAttribute(EvalError):
    """An attribute that its `holder` lacks, which may be a data file's fault."""

    def __init__(self, message: str, holder: object, name: str) -> None:
        super().__init__(message)
        self.holder, self.name = holder, name


class Undecided(Exception):
    """A result that Terraform could compute and we cannot. The caller makes it an `Unknown`.

    `evidence` is whatever the result depends on besides the operands, such as a file's digest.
    """

    def __init__(self, cause: Cause, subject: str, evidence: str = "") -> None:
        super().__init__(cause, subject)
        self.reason = Reason(cause, subject)
        self.evidence = evidence


class Type(NamedTuple):
    """A Terraform type. `kind` is any, string, number, bool, list, set, map, tuple or object."""

    kind: str
    element: Type | None = None
    items: tuple[Type, ...] = ()
    fields: tuple[Field, ...] = ()


class Field(NamedTuple):
    name: str
    type: Type
    optional: bool = False
    default: Value = None


ANY, STRING, NUMBER, BOOL = Type("any"), Type("string"), Type("number"), Type("bool")


class Cause(StrEnum):
    """Why a value is unknown. Only `AFTER_APPLY` and `IMPURE` are unknown to Terraform too."""

    INPUT = "input not given"
    OUTSIDE = "read from outside"
    AFTER_APPLY = "known after apply"
    IMPURE = "differs on every run"
    EPHEMERAL = "ephemeral"
    UNSUPPORTED = "unsupported"
    LIMIT = "limit reached"
    ERROR = "error"


class Reason(NamedTuple):
    cause: Cause
    subject: str

    def __str__(self) -> str:
        return f"{self.cause}: {self.subject}"


@dataclass(unsafe_hash=True, slots=True)
class Unknown:
    """A value we lack, with what is known of it anyway.

    Two unknowns with equal symbols are the same value, also across two configurations. Different
    symbols prove nothing. `prefix` is for strings, `length` for collections, and the inclusive
    `bounds` for numbers.
    """

    symbol: Hashable
    reasons: frozenset[Reason]
    type: Type = ANY
    not_null: bool = False
    prefix: str = ""
    length: int | None = None
    bounds: tuple[float, float] = (-inf, inf)


@dataclass(unsafe_hash=True, slots=True)
class Seq:
    """A set's items are unique and in Terraform's order. `element` types an empty list or set."""

    items: tuple[Value, ...]
    kind: Literal["tuple", "list", "set"] = "tuple"
    element: Type = ANY
    memo: Memo = field(default_factory=dict, init=False, compare=False, repr=False)


@dataclass(unsafe_hash=True, slots=True)
class Map:
    """A map or object. `items` is in no particular order: Terraform iterates by sorted key."""

    items: dict[str, Value]
    kind: Literal["object", "map"] = "object"
    element: Type = ANY
    memo: Memo = field(default_factory=dict, init=False, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Sensitive:
    """A value marked as sensitive. Never directly around another `Sensitive`."""

    value: Value


# What deep walks found in a collection. Values share parts, so walks without it can be exponential.
Memo: TypeAlias = dict[str, Any]
Number: TypeAlias = int | Decimal
Value: TypeAlias = str | bool | int | Decimal | Seq | Map | Unknown | Sensitive | None
