"""Whether a `for_each` spells its keys out, so that only the choice among them can be unknown."""

from __future__ import annotations

from pipeline.hcl.syntax import Call, Conditional, Expr, Literal, ObjectOf, TupleOf, ungroup
from pipeline.terraform.configs.local_values import local_value
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.references import address_of


def has_written_keys(module: Module, expr: Expr) -> bool:
    """Return whether every branch is a literal with constant keys, in place or in a local value."""
    seen = set()
    for each in (pending := [expr]):
        match node := ungroup(each):
            case Conditional(then=then, otherwise=otherwise):
                pending += (then, otherwise)
            case Call(name="toset" | "tomap" | "merge", args=args):
                pending += args
            case ObjectOf(items=pairs) if all(isinstance(key, Literal) for key, _ in pairs):
                pass
            case TupleOf(items=items) if all(isinstance(item, Literal) for item in items):
                pass
            case _:
                if not (value := local_value(module, address := address_of(node))):
                    return False
                if address not in seen:
                    seen.add(address)
                    pending.append(value.expr)
    return True
