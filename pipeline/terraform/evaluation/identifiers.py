"""Functions of IDs in the state. We lack the IDs, but they are not empty and not alike."""

from __future__ import annotations

from dataclasses import replace

from pipeline.terraform.evaluation.symbols import ENCODING, IDENTIFIER, operands_of, recipe
from pipeline.terraform.values.model import STRING, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import symbol_of

_DISTINCTIVE_LENGTH = 6


def of_identifiers(name: str, arguments: list[Value], result: Unknown) -> Value:
    """More than `result` says of the call, or None."""
    match name, arguments:
        case "compact", [Seq(items, "tuple" | "list")] if _are_of_one_kind(items):
            return Seq(items, "list", STRING)
        case "distinct", [Seq(items, "tuple" | "list")] if _are_of_one_kind(items):
            return Seq(tuple({symbol_of(item): item for item in items}.values()), "list", STRING)
        case "upper", [id_] if _is_random(id_):
            return replace(result, symbol=recipe(ENCODING, (name, id_)))
        case "substr", [id_, 0, int(size)] if _is_random(id_) and size >= _DISTINCTIVE_LENGTH:
            return replace(result, symbol=recipe(ENCODING, (f"substr {size}", id_)))
    return None


def _are_of_one_kind(items: tuple[Value, ...]) -> bool:
    kinds = {(operands_of(item, IDENTIFIER) or ())[:2] for item in items}
    return len(kinds) == 1 and () not in kinds


def _is_random(value: Value) -> bool:
    return (operands_of(value, IDENTIFIER) or ())[:1] == ("terraform_data",)
