"""Whether a `for_each` spells its keys out, so that only the choice among them can be unknown."""

from __future__ import annotations

from pipeline.hcl.syntax import Call, Conditional, Expr, Literal, ObjectOf, TupleOf, ungroup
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
                root, _, name = (address_of(node) or "").partition(".")
                if root != "local" or name not in module.locals:
                    return False
                if name not in seen:
                    seen.add(name)
                    pending.append(module.locals[name].body.arguments["value"].expr)
    return True
