"""Finds each list with the map of numbers that a fix has added, and every place that sets them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from pipeline.fix.callers.wider_usage import outside_callers
from pipeline.fix.reasons import Declined
from pipeline.fix.safety import is_overridden, is_set_only_in
from pipeline.fix.source.expressions import code_of
from pipeline.fix.strategies.frozen.origins import assignment_of
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.written_lists import where_written
from pipeline.hcl.syntax import Literal, ObjectOf, TupleOf
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import address_of


class ListIsNeeded(Exception):
    """An error for a list that must stay as it is, with its numbers apart."""


class Pair(NamedTuple):
    """Two local values or two variables: a list, and the numbers of its elements."""

    module: Module
    items: Declaration
    numbers: Declaration


class Setting(NamedTuple):
    """What one place gives the list of a pair, and its numbers."""

    module: Module
    items: Argument
    numbers: Argument | None


class NumberedList(NamedTuple):
    """Pairs that hand one list on to each other, and so change together."""

    pairs: list[Pair]
    written: list[Setting]
    handed_on: list[Setting]

    @property
    def settings(self) -> list[Setting]:
        return [*self.written, *self.handed_on]


def numbered_lists(original: ModuleUsage, usage: ModuleUsage) -> Iterator[NumberedList]:
    """Yield those that are written out wherever they are set. `usage` has the fixed source."""
    pairs = {
        (module, pair.items.address): pair
        for module in usage.group.modules
        for pair in _pairs_in(original.loader.module(module.folder), module)
    }
    settings = {pair: _settings(usage, pair) for pair in pairs.values()}

    def source_of(setting: Setting) -> Pair | None:
        found = pairs.get((setting.module, address_of(code_of(setting.items).expr) or ""))
        given = address_of(setting.numbers.expr) if setting.numbers else None
        return found if found and given == found.numbers.address else None

    groups = {pair: [pair] for pair in settings}
    for pair, own in settings.items():
        for source in filter(None, map(source_of, own or ())):
            joined = list(dict.fromkeys([*groups[pair], *groups[source]]))
            groups |= dict.fromkeys(joined, joined)
    for group in (each for pair, each in groups.items() if each[0] is pair):
        found = list(dict.fromkeys(s for pair in group for s in settings[pair] or ()))
        written = [each for each in found if not source_of(each)]
        is_in_sight = all(settings[pair] is not None for pair in group)
        is_filled = any(each.numbers and _count(each.numbers) for each in written)
        if is_in_sight and is_filled and all(map(_is_numbered_in_order, written)):
            yield NumberedList(group, written, [each for each in found if source_of(each)])


def _pairs_in(old: Module, module: Module) -> Iterator[Pair]:
    """Yield each variable or local value of the author's with a new one right after it."""
    had = {each.address for each in old.declarations}
    for items, after in pairwise(module.declarations):
        is_alike = items.kind == after.kind and items.kind in ("variable", "local")
        is_next = items.file is after.file and not items.file.code[items.end : after.start].strip()
        if is_alike and is_next and items.address in had and after.address not in had:
            yield Pair(module, items, after)


def _settings(usage: ModuleUsage, pair: Pair) -> list[Setting] | None:
    """Return None if something that no fix rewrites may set or read the list."""
    module, items, numbers = pair
    if items.kind == "local":
        values = items.body.arguments["value"], numbers.body.arguments["value"]
        return [Setting(module, *values)] if where_written(usage, module, items) else None
    if outside_callers(usage, module):
        return None
    if where_written(usage, module, items):
        calls = [(caller, call.body.arguments) for caller, call in usage.lineage.callers[module]]
        found = [
            Setting(caller, passed[items.name], passed.get(numbers.name))
            for caller, passed in calls
            if items.name in passed
        ]
    elif (inputs := _inputs(usage, pair)) is not None:
        found = inputs
    else:
        return None
    default, beside = (each.body.arguments.get("default") for each in (items, numbers))
    return [*found, Setting(module, default, beside)] if default else found


def _inputs(usage: ModuleUsage, pair: Pair) -> list[Setting] | None:
    """Return what the environments of a root module set, if nothing else sets the list."""
    module, items, numbers = pair
    found = []
    with suppress(Declined):
        for environment in usage.environments(module):
            own, beside = (
                assignment_of(usage.loader, environment, each.name)
                if each.name in environment.variables
                else None
                for each in (items, numbers)
            )
            found += [Setting(module, own, beside)] if own else []
        paths = {each.items.file.path for each in found}
        if is_set_only_in(usage, module, items.name, paths) and not is_overridden(module):
            return list({(each.items.file.path, each.items.start): each for each in found}.values())
    return None


def _count(numbers: Argument) -> int:
    made = code_of(numbers).expr
    return len(made.items) if isinstance(made, ObjectOf) else 0


def _is_numbered_in_order(setting: Setting) -> bool:
    """Return whether the list is written out, and the map holds just its positions, or nothing."""
    match code_of(setting.items).expr, setting.numbers and code_of(setting.numbers).expr:
        case TupleOf(), None | ObjectOf(()):
            return True
        case TupleOf(items), ObjectOf(entries):
            found = [each.value if isinstance(each, Literal) else None for _, each in entries]
            return found == list(range(len(items)))
    return False
