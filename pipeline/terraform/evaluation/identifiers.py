"""Functions of IDs in the state. We lack the IDs, but they are not empty and not alike."""

from __future__ import annotations

from dataclasses import replace

from pipeline.terraform.evaluation.symbols import (
    ENCODING,
    IDENTIFIER,
    operands_of,
    operation_symbol,
)
from pipeline.terraform.providers import quirks
from pipeline.terraform.values.model import STRING, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import symbol_of

_DISTINCTIVE_LENGTH = 6


def of_identifiers(name: str, arguments: list[Value], result: Unknown) -> Value:
    """Return a better result than `result` for a call on IDs, or None."""
    match name, arguments:
        case "compact", [Seq(items, "tuple" | "list")] if _are_of_one_kind(items):
            return Seq(items, "list", STRING)
        case "distinct", [Seq(items, "tuple" | "list")] if _are_of_one_kind(items):
            return Seq(tuple({symbol_of(item): item for item in items}.values()), "list", STRING)
        case "upper", [id_] if is_random_id(id_):
            return replace(result, symbol=operation_symbol(ENCODING, (name, id_)))
        case "substr", [id_, 0, int(size)] if is_random_id(id_) and size >= _DISTINCTIVE_LENGTH:
            return replace(result, symbol=operation_symbol(ENCODING, (f"substr {size}", id_)))
    return None


def _are_of_one_kind(items: tuple[Value, ...]) -> bool:
    kinds = {(operands_of(item, IDENTIFIER) or ())[:2] for item in items}
    return len(kinds) == 1 and () not in kinds


def is_random_id(value: Value) -> bool:
    """Return whether the value is an ID that no other value contains by chance."""
    operands = operands_of(value, IDENTIFIER)
    return operands is not None and operands[0] in quirks.RANDOM_IDS
