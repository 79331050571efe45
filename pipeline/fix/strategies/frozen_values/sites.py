"""The places where a block with stable keys works out a position: `index()`, or `for i, x`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.fix.source.expressions import (
    Code,
    addresses_in,
    arguments_of,
    code_of,
    dynamics_in,
    names_in,
)
from pipeline.hcl.syntax import Call, Expr, For, TemplateFor, children
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Declaration, Module


class PositionSite(NamedTuple):
    """Within `region` of an argument, the text `position` is that of `element` in `items`.

    `binder` is the `for` whose index it is, or None for a call of `index`. A site `is_own` if it
    can be evaluated wherever the block's `each` can. With `outer`, each element of that `for` has
    its own list.
    """

    argument: Argument
    region: Code
    position: str
    items: Code
    element: str
    binder: For | None
    is_own: bool
    outer: For | None = None


def position_sites(module: Module, block: Declaration) -> list[PositionSite]:
    """Return the sites in the block, and in the local values that it reads."""
    arguments = [each for name, each in arguments_of(block) if not name.startswith("lifecycle")]
    own, seen = len(arguments), set()
    for argument in arguments:
        for local in filter(None, (local_at(module, a) for a in addresses_in(argument.expr))):
            if local not in seen:
                seen.add(local)
                arguments.append(local.body.arguments["value"])
    iterators = frozenset(each.iterator or "" for each in dynamics_in(block))
    found = {
        (id(site.region.expr), site.position): site
        for at, argument in enumerate(arguments)
        if not argument.file.is_json
        for site in _sites(argument, code_of(argument), iterators if at < own else frozenset())
        # Elsewhere in the block, a `for` numbers the parts of one instance.
        if site.binder is None or at >= own or argument is block.for_each
    }
    return list(found.values())


def _sites(
    argument: Argument, code: Code, bound: frozenset[str], outer: For | None = None
) -> Iterator[PositionSite]:
    def is_free(items: Expr) -> bool:
        return names_in([items]).isdisjoint({*bound, "each"})

    match expr := code.expr:
        case Call("index", (items, element), False) if is_free(items) and not is_free(element):
            is_own = names_in([element]).isdisjoint(bound)
            parts = code.text, code.part(items), code.part(element).text
            yield PositionSite(argument, code_of(argument), *parts, None, is_own)
        case For(str(index), name, items, key, value, test) if is_free(items) or outer:
            if index in names_in([value]) and index not in names_in(filter(None, [key, test])):
                parts = index, code.part(items), name
                around = None if is_free(items) else outer
                yield PositionSite(argument, Code(value, code.source), *parts, expr, False, around)
    for at, child in enumerate(children(expr)):
        inner, around = bound, outer
        if isinstance(expr, For | TemplateFor) and at > 0:
            inner |= {expr.key_name or "", expr.value_name}
            is_outermost = isinstance(expr, For) and not bound and is_free(expr.collection)
            around = expr if is_outermost and isinstance(expr, For) else None
        yield from _sites(argument, Code(child, code.source), inner, around)
