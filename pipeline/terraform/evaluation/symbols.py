"""Unknown values that remember how they were built, so that two can be told apart."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pipeline.terraform.evaluation.meter import LimitReached
from pipeline.terraform.functions.limits import MAX_CHARACTERS
from pipeline.terraform.functions.registry import normal
from pipeline.terraform.values.model import (
    ANY,
    STRING,
    Cause,
    Map,
    Reason,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.unknowns import is_known, members, peel, symbol_of

CONCATENATION = "concatenation"
ENCODING = "encoding"
"""The operands determine the result, and different operands give a different result."""
IDENTIFIER = "identifier"
"""An ID or the like, in the state. The operands are the type, the attribute and the address."""

_UNKNOWN_TO_TERRAFORM = (Cause.AFTER_APPLY, Cause.IMPURE)
_MAX_PARTS = 256


class OperationSymbol(str):
    """A symbol that keeps its operands. It compares as its text, like any other."""

    operation: str
    operands: tuple[Value, ...]


def operation_symbol(operation: str, operands: Sequence[Value]) -> OperationSymbol:
    """Return the symbol of an operation's result, from which `operands_of` reads the operands."""
    symbol = OperationSymbol(repr(symbol_of(Seq((operation, *operands)))))
    symbol.operation, symbol.operands = operation, tuple(operands)
    return symbol


def operands_of(value: Value, operation: str) -> tuple[Value, ...] | None:
    """Return the operands, if the value is an unknown result of that operation."""
    symbol = value.symbol if isinstance(value, Unknown) else None
    is_match = isinstance(symbol, OperationSymbol) and symbol.operation == operation
    return symbol.operands if isinstance(symbol, OperationSymbol) and is_match else None


def unknown_result(
    operation: str, operands: Iterable[Value], reasons: Iterable[Reason], type: Type = ANY
) -> Unknown:
    """Return a result determined by all of `operands` but unknown only for `reasons`."""
    return Unknown(symbol_of(Seq((operation, *operands))), frozenset(reasons), type)


def is_pending(value: Value) -> bool:
    """Return whether the value is certainly unknown to Terraform too, and not merely to us."""
    return isinstance(value, Unknown) and all(
        reason.cause in _UNKNOWN_TO_TERRAFORM for reason in value.reasons
    )


def awaits_apply(reason: Reason) -> bool:
    """Return whether Terraform lacks the value throughout a plan, as it does not a plan's time."""
    return reason.cause in _UNKNOWN_TO_TERRAFORM and reason.subject != "plantimestamp"


def unknowns_in(value: Value) -> list[Unknown]:
    """Return the unknown parts of the value, at any depth."""
    found, waiting = [], [value]
    while waiting:
        part = peel(waiting.pop())
        if isinstance(part, Unknown):
            found.append(part)
        elif isinstance(part, Seq | Map) and not is_known(part):
            waiting += members(part)
    return found


def strict_reasons(unknowns: Sequence[Unknown]) -> frozenset[Reason]:
    """Return why an operation that needs every operand has no result.

    An operand that is known only after apply is reason enough.
    """
    deciding = [unknown for unknown in unknowns if is_pending(unknown)] or unknowns
    return frozenset().union(*[unknown.reasons for unknown in deciding])


def concatenate(pieces: Iterable[str | Unknown]) -> str | Unknown:
    """Return the pieces as one string, or as an unknown that keeps them."""
    parts: list[str | Unknown] = []
    text: list[str] = []
    size = 0
    for piece in pieces:
        for part in (piece,) if type(piece) is str else parts_of(piece):
            if isinstance(part, Unknown):
                parts += ("".join(text), part)
                text.clear()
            else:
                text.append(part)
                if (size := size + len(part)) > MAX_CHARACTERS:
                    raise LimitReached(f"a string is longer than {MAX_CHARACTERS:,} characters")
    if not parts:
        return normal("".join(text))
    return _joined([part for part in (*parts, "".join(text)) if part != ""])


def parts_of(string: str | Unknown) -> list[str | Unknown]:
    """Return the pieces that a string was concatenated from."""
    operands = operands_of(string, CONCATENATION) or (string,)
    return [part for part in operands if isinstance(part, str | Unknown)]


def is_never_empty(value: Value) -> bool:
    """Return whether a string that Terraform has, and we lack, is certainly not empty."""
    if not isinstance(value, Unknown) or is_pending(value):
        return False
    return any(isinstance(p, str) or operands_of(p, IDENTIFIER) for p in parts_of(value))


def _joined(parts: list[str | Unknown]) -> Unknown:
    first = parts[0]
    if len(parts) == 1 and isinstance(first, Unknown) and first.type == STRING:
        return replace(first, not_null=True)
    symbol = operation_symbol(CONCATENATION, parts)
    return Unknown(
        symbol if len(parts) <= _MAX_PARTS else str(symbol),
        strict_reasons([part for part in parts if isinstance(part, Unknown)]),
        STRING,
        not_null=True,
        prefix=first if isinstance(first, str) else first.prefix,
    )
