"""A block's `count` or `for_each`, read from the syntax alone."""

from __future__ import annotations

from pipeline.hcl.syntax import Conditional, Expr, Literal, ungroup
from pipeline.terraform.configs.model import Argument, Declaration


def repetition_of(declaration: Declaration) -> Argument | None:
    return declaration.count or declaration.for_each


def is_toggle(count: Expr) -> bool:
    """Return whether a `count` is written so that it can only be 0 or 1."""
    match ungroup(count):
        case Literal(value):
            return value in (0, 1, "0", "1")
        case Conditional(_, then, otherwise):
            return is_toggle(then) and is_toggle(otherwise)
    return False
