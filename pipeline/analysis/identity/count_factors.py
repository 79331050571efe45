"""A `count` as a product, and whether two blocks are sure to have as many instances."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pipeline.analysis.identity.counts import WrittenExpression, conditions, count_parts
from pipeline.hcl import syntax
from pipeline.hcl.syntax import Binary, Call, Conditional, Expr, For, Splat
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of, outline

_MAX_DEPTH = 8
_FIXED = ("0", "1")
_KEEPS_LENGTH = ("keys", "values", "tolist", "sort", "reverse")
_SWITCH_NAME = re.compile(r"[._](enabled?|create|deploy|use)(_|$)")


class CountFactors(NamedTuple):
    """What a count multiplies once its gate is open.

    `lists` are the collections whose lengths it takes, `switches` are 0 or 1, and `numbers` are
    all other factors.
    """

    lists: list[WrittenExpression]
    switches: list[WrittenExpression]
    numbers: list[WrittenExpression]


class Tally(NamedTuple):
    """How many instances a block has, in a form that can be compared.

    It has `size` of them, or none unless all `conditions` hold. `open_size` differs from `size`
    where a condition chooses between that and another number.
    """

    size: tuple[str, ...]
    open_size: tuple[str, ...]
    conditions: frozenset[object]

    def matches(self, other: Tally) -> bool:
        """Return whether, with all conditions met, it has an instance for each of the other's."""
        return other.size in (self.size, self.open_size)

    def within(self, other: Tally) -> Literal["all", "some"] | None:
        """Return whether the block is sure to have an instance for all or some of the other's."""
        if (self.size, self.conditions) == (other.size, other.conditions):
            return "all"
        return "some" if self.matches(other) and other.conditions <= self.conditions else None


def count_factors(module: Module, declaration: Declaration) -> CountFactors:
    """Return the factors of the block's count, which are none if it has no count."""
    found = CountFactors([], [], [])
    parts = count_parts(module, declaration)
    for factor in _factors(module, _opened(module, parts.size)[0], 0) if parts else ():
        match factor.part(module, factor.expr).expr:
            case Call("length", (collection,), False):
                found.lists.append(factor.part(module, factor.expr).inner(collection))
            case _ if _is_switch(module, factor):
                found.switches.append(factor)
            case number if str(_constant(number)) != "1":
                found.numbers.append(factor)
    return found


def _opened(module: Module, size: WrittenExpression) -> tuple[WrittenExpression, set[str]]:
    """Return the size within all further conditions, and the 0 or 1 of their other branches."""
    others = set()
    for _ in range(_MAX_DEPTH):
        size = size.part(module, size.expr)
        if not isinstance(choice := size.expr, Conditional):
            break
        then, otherwise = str(_constant(choice.then)), str(_constant(choice.otherwise))
        if (then in _FIXED) == (otherwise in _FIXED):
            break
        others.add(then if then in _FIXED else otherwise)
        size = size.inner(choice.otherwise if then in _FIXED else choice.then)
    return size, others


def _factors(module: Module, written: WrittenExpression, depth: int) -> Iterator[WrittenExpression]:
    whole = written.part(module, written.expr)
    match whole.expr:
        case Binary("*", left, right) if depth < _MAX_DEPTH:
            yield from _factors(module, whole.inner(left), depth + 1)
            yield from _factors(module, whole.inner(right), depth + 1)
        case _:
            yield written


def _is_switch(module: Module, factor: WrittenExpression) -> bool:
    expr = factor.part(module, factor.expr).expr
    match expr:
        case Call("signum", _, _):
            return True
        case Conditional(_, then, otherwise):
            return {str(_constant(then)), str(_constant(otherwise))} == set(_FIXED)
    root, _, name = (address := address_of(expr) or "").partition(".")
    if root != "var" or name not in module.variables:
        return False
    default = module.variables[name].body.arguments.get("default")
    value = str(_constant(default.expr)).lower() if default else None
    # A default of 0 or 1 shows nothing: a caller may pass 2.
    return value in ("true", "false") or _SWITCH_NAME.search(address) is not None


def _constant(expr: Expr) -> object:
    return expr.value if isinstance(expr, syntax.Literal) else None


def tally(module: Module, declaration: Declaration, depth: int = 0) -> Tally | None:
    """Return the block's tally, or None if it has no count."""
    parts = count_parts(module, declaration)
    if parts is None or declaration.count is None:
        return None
    factors = count_factors(module, declaration)
    needed: set[object] = {outline(each.expr) for each in factors.switches}
    size = [outline(each.part(module, each.expr).expr) for each in factors.numbers]
    for each in factors.lists:
        listed = _of_same_length(module, each)
        block = _block(module, listed)
        if block and depth < _MAX_DEPTH and (theirs := tally(module, block, depth + 1)):
            size += theirs.size
            needed |= theirs.conditions
        else:
            size.append(f"length {outline(listed)}")
    open_size = tuple(sorted(size))
    count = WrittenExpression(declaration.count.expr, declaration.count.file)
    whole = outline(count.part(module, count.expr).expr)
    if parts.gate and parts.gate.kind != "on_off":
        opened, others = _opened(module, count)
        is_choice = others != {"0"} or isinstance(opened.expr, Conditional)
        return Tally((whole,) if is_choice else open_size, open_size, frozenset({*needed, whole}))
    if not parts.is_gate_redundant:
        needed |= conditions(module, declaration)
    return Tally(open_size, open_size, frozenset(needed))


def _of_same_length(module: Module, written: WrittenExpression) -> Expr:
    """Return the collection from which this one is made, element for element."""
    for _ in range(_MAX_DEPTH):
        written = written.part(module, written.expr)
        match written.expr:
            case Call(name, (inner,), False) if name in _KEEPS_LENGTH:
                written = written.inner(inner)
            case Splat(source=inner) | For(collection=inner, condition=None, grouped=False):
                written = written.inner(inner)
            case _:
                break
    return written.expr


def _block(module: Module, expr: Expr) -> Declaration | None:
    address = address_of(expr) or ""
    root, _, name = address.partition(".")
    return module.calls.get(name) if root == "module" else module.resources.get(address)


def multiplied_lists(module: Module, declaration: Declaration) -> list[WrittenExpression]:
    """Return the lists of which the count takes every combination, if there are several."""
    lists = count_factors(module, declaration).lists
    if len(lists) == 1:
        product = lists[0].part(module, lists[0].expr)
        match product.expr:
            case Call("setproduct", operands, False):
                return [product.inner(each) for each in operands]
    return lists if len(lists) > 1 else []
