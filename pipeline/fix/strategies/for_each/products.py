"""Reads `count = length(a) * length(b)`, with `/` and `%` on the index, as a loop over pairs."""

from __future__ import annotations

from collections.abc import Sequence

from pipeline.fix.source.expressions import Code, defined, parsed
from pipeline.fix.strategies.for_each.counts import is_same
from pipeline.fix.strategies.for_each.selections import ElementRead, NumberUse
from pipeline.hcl.syntax import Binary, Splat
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.selections import as_selection


def as_product(
    module: Module, number: Code, uses: Sequence[ElementRead | NumberUse]
) -> tuple[Code, list[ElementRead | NumberUse]] | None:
    """Return a `setproduct`, and the uses with each read of a list as one of half a pair."""
    product = defined(module, number)
    if not (isinstance(product.expr, Binary) and product.expr.operator == "*"):
        return None
    sides = (product.expr.left, product.expr.right)
    one, other = (defined(module, product.part(side)).operand_of("length") for side in sides)
    for slow, fast in ((one, other), (other, one)) if one and other else ():
        assert slow and fast
        halves = [_half(module, use, slow, fast) for use in uses]
        if {0, 1} <= set(halves):
            pairs = parsed(f"setproduct({slow.text}, {fast.text})")
            return pairs, [_of_pair(use, at, pairs) for use, at in zip(uses, halves, strict=True)]
    return None


def _half(module: Module, use: ElementRead | NumberUse, slow: Code, fast: Code) -> int | None:
    """Return 0 for a read of the list that changes slowly, and 1 for one of the other."""
    found = as_selection(use.code.expr) if isinstance(use, ElementRead) else None
    if not (found and isinstance(use, ElementRead)):
        return None
    index = use.code.part(found.key)
    index = index.operand_of("floor") or index
    if index.text == "count.index":
        return 1 if use.wraps and is_same(module, use.collection, fast) else None
    match index.expr:
        case Binary("/" | "%" as operator, left, right) if index.part(left).text == "count.index":
            divisor = defined(module, index.part(right)).operand_of("length")
            listed = slow if operator == "/" else fast
            if (
                divisor
                and is_same(module, divisor, fast)
                and is_same(module, use.collection, listed)
            ):
                return int(operator == "%")
    return None


def _of_pair(
    use: ElementRead | NumberUse, half: int | None, pairs: Code
) -> ElementRead | NumberUse:
    if half is None or not isinstance(use, ElementRead):
        return use
    further = use.steps.text.removeprefix("[*]").removeprefix(".*") if use.steps else ""
    splat = parsed(f"pairs[*][{half}]{further}")
    assert isinstance(splat.expr, Splat)
    return use._replace(
        collection=pairs, steps=Code(splat.expr.each, splat.source), is_computed=False
    )
