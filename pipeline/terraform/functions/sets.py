"""Functions of sets."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from itertools import product
from math import prod
from operator import and_, or_, sub

from pipeline.terraform.functions.limits import check_values
from pipeline.terraform.functions.lists import has_known_length, sequence
from pipeline.terraform.functions.registry import ANY_LIST, Pending, function
from pipeline.terraform.values.conversion import convert, make_set, unify_values
from pipeline.terraform.values.model import ANY, Seq, Type, Unknown, Value
from pipeline.terraform.values.types import kind_of, type_of
from pipeline.terraform.values.unknowns import is_known, symbol_of

ANY_SET = Type("set", ANY)


def _combine(
    operation: Callable[[set[Hashable], set[Hashable]], set[Hashable]], values: Sequence[Value]
) -> Value:
    unified, common = unify_values(values)
    if any(isinstance(value, Unknown) for value in unified):
        raise Pending(common)
    sets = [sequence(value, sets=True) for value in unified]
    if operation is or_:
        return make_set((item for part in sets for item in part.items), common.element or ANY)
    if not all(map(is_known, sets)):
        raise Pending(common)
    kept = reduce(operation, (set(map(symbol_of, part.items)) for part in sets))
    items = tuple(item for item in sets[0].items if symbol_of(item) in kept)
    return Seq(items, "set", common.element or ANY)


@function("setunion", ANY_SET, rest=ANY_SET, needs="nothing")
def _setunion(*sets: Value) -> Value:
    return _combine(or_, sets)


@function("setintersection", ANY_SET, rest=ANY_SET, needs="nothing")
def _setintersection(*sets: Value) -> Value:
    return _combine(and_, sets)


@function("setsubtract", ANY_SET, ANY_SET, needs="nothing")
def _setsubtract(*sets: Value) -> Value:
    return _combine(sub, sets)


@function("setproduct", ANY, ANY, rest=ANY, needs="nothing", marks="top")
def _setproduct(*values: Value) -> Value:
    factors = [value if kind_of(value) == "set" else convert(value, ANY_LIST) for value in values]
    row = Type("tuple", items=tuple(type_of(factor).element or ANY for factor in factors))
    is_set = any(kind_of(value) == "set" for value in values)
    known = [factor for factor in factors if isinstance(factor, Seq) and has_known_length(factor)]
    if len(known) < len(factors):
        typed = all(kind_of(value) != "any" for value in values)
        raise Pending(Type("set" if is_set else "list", row) if typed else None)
    check_values(prod(len(factor.items) for factor in known) * (len(known) + 1))
    rows = tuple(map(Seq, product(*(factor.items for factor in known))))
    return make_set(rows, row) if is_set else Seq(rows, "list", row)
