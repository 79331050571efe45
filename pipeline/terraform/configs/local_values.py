"""Follows an expression into the local values that it reads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import attributes_read


def local_at(module: Module, address: str | None) -> Declaration | None:
    root, _, name = (address or "").partition(".")
    return module.locals.get(name) if root == "local" else None


def local_value(module: Module, address: str | None) -> Argument | None:
    """Return the definition, if the address is that of one of the module's local values."""
    local = local_at(module, address)
    return local.body.arguments["value"] if local else None


def addresses_read(expr: Expr) -> Iterator[str]:
    return (address for address, _ in attributes_read(expr))


def through_locals(
    module: Module,
    exprs: Iterable[Expr],
    addresses_in: Callable[[Expr], Iterable[str]] = addresses_read,
) -> dict[str, Argument | None]:
    """Return the addresses in the expressions and in the local values among those, nearest first.

    Each local value has its definition.
    """
    found: dict[str, Argument | None] = {}
    for expr in (pending := list(exprs)):
        for address in addresses_in(expr):
            if address not in found:
                found[address] = value = local_value(module, address)
                pending += [value.expr] if value else []
    return found
