"""Conditions and names that module calls decide, by passing a constant or leaving a default."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from enum import Enum
from typing import TypeAlias

from pipeline.hcl.syntax import Binary, Expr, Literal, Unary, ungroup
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of

MAX_STEPS = 200
_TYPES: dict[str, type] = {"bool": bool, "string": str, "number": Decimal}


class Null(Enum):
    """Terraform's `null`, where None is a value that is not settled."""

    NULL = "null"


Constant: TypeAlias = str | bool | Decimal | Null
Calls: TypeAlias = Sequence[tuple[Module, Declaration]]
"""The calls around a module, innermost first, each with the module that it is written in."""


def settled(expr: Expr, module: Module, calls: Calls) -> Constant | None:
    """Return the value that an expression has in those calls, or None if they leave it open.

    The variables of the outermost caller may be anything.
    """
    return _Constants().of(expr, module, calls)


def decided(condition: Expr, module: Module, calls: Calls) -> bool | None:
    """Return the same for a condition."""
    value = settled(condition, module, calls)
    return value if isinstance(value, bool) else None


class _Constants:
    def __init__(self) -> None:
        self._steps = 0

    def of(self, expr: Expr, module: Module, calls: Calls) -> Constant | None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            return None
        match expr := ungroup(expr):
            case Literal(value=value):
                if value is None:
                    return Null.NULL
                return value if isinstance(value, str | bool) else Decimal(value)
            case Unary("!", operand):
                inner = self.of(operand, module, calls)
                return not inner if isinstance(inner, bool) else None
            case Binary("==" | "!=" | "&&" | "||" as operator, left, right):
                return _joined(operator, *(self.of(each, module, calls) for each in (left, right)))
        root, _, name = (address_of(expr) or "").partition(".")
        if root == "local" and name in module.locals:
            return self.of(module.locals[name].body.arguments["value"].expr, module, calls)
        if root == "var" and name in module.variables and calls:
            return self._given(module.variables[name], calls)
        return None

    def _given(self, variable: Declaration, calls: Calls) -> Constant | None:
        (caller, call), declared = calls[0], variable.body.arguments
        given = call.body.arguments.get(variable.name) or declared.get("default")
        value = self.of(given.expr, caller, calls[1:]) if given else None
        if value is Null.NULL:
            # A variable that is not nullable takes its default instead.
            return None if "nullable" in declared else value
        wanted = _TYPES.get(declared["type"].text.strip('"')) if "type" in declared else None
        # One of another type is converted first.
        return value if wanted in (None, type(value)) else None


def _joined(operator: str, left: Constant | None, right: Constant | None) -> bool | None:
    if operator in ("==", "!="):
        is_alike = type(left) is type(right) or Null.NULL in (left, right)
        is_comparable = is_alike and None not in (left, right)
        return (left == right) == (operator == "==") if is_comparable else None
    deciding = operator == "||"
    if left is deciding or right is deciding:
        return deciding
    return left if isinstance(left, bool) and left is right else None
