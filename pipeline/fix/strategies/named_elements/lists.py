"""Follows a list back to every place that writes it, all of which must take names together.

The list is a local value or a variable. A call may write it out, or hand on a local value, another
module's output or a variable of its own. An ID may be known only after apply, so a published
module's list becomes a map whose keys each caller chooses, which is a breaking change.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.fix.callers.samples import list_reads
from pipeline.fix.source.expressions import (
    Code,
    Reshaped,
    addresses_in,
    arguments_of,
    code_of,
    definitions,
    may_read,
    variable_at,
)
from pipeline.fix.source.insertions import has_own_lines
from pipeline.fix.strategies.for_each.counts import (
    only_numbers,
    ungated,
    unwrapped,
    without_fallback,
)
from pipeline.fix.strategies.named_elements.names import NamedLiteral, named_literal
from pipeline.fix.strategies.named_elements.outputs import PassedOutput, passed_output
from pipeline.fix.strategies.named_elements.published import published_settings
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.written_lists import holder_named, where_written
from pipeline.hcl.syntax import Call, Expr, For, Literal, Name, ungroup, walk
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import address_of

MAX_HOLDERS = 12


class NamedList(NamedTuple):
    """What changes together: the `literals`, the local values, variables and outputs that hold
    them, and the arguments that only hand them on. The first holder is the one that a block reads.

    The values of a map come in the order of its keys, so names that are in another order go into a
    list of objects instead. The keys of one that `is_labelled` stand for the index.
    `outputs` are the holders that another module reads.
    """

    literals: tuple[NamedLiteral, ...]
    holders: tuple[tuple[Module, Declaration], ...]
    is_map: bool
    handed_on: tuple[Argument, ...]
    callers: tuple[Module, ...]
    outputs: tuple[PassedOutput, ...]
    is_breaking: bool
    is_labelled: bool = False

    @property
    def modules(self) -> list[Module]:
        return [*(module for module, _ in self.holders), *self.callers]

    @property
    def types(self) -> list[Argument]:
        return self._settings("type")

    @property
    def untyped(self) -> list[Declaration]:
        """The variables that need a type, to tell callers out of sight to pass a map."""
        variables = (each for _, each in self.holders if each.kind == "variable")
        return [v for v in variables if self.is_breaking and "type" not in v.body.arguments]

    @property
    def may_be_null(self) -> bool:
        return any(map(_is_null, self._settings("default")))

    @property
    def descriptions(self) -> list[Argument]:
        """Those of the holders, if they become maps. They may speak of lists."""
        return self._settings("description") if self.is_map else []

    def _settings(self, name: str) -> list[Argument]:
        found = (holder.body.arguments.get(name) for _, holder in self.holders)
        return [each for each in found if each and not each.file.is_json]

    @property
    def reshaped(self) -> Reshaped:
        written = (each.argument for each in self.literals)
        return Reshaped.of([*written, *self.handed_on, *self.types, *self.descriptions])

    def labelled(self) -> NamedList:
        """Return the list with today's indexes as its keys, for blocks that need a number.

        The key can then take the index's place there, and callers need pass no second map.
        """
        said = self.holders[0][1].body.arguments.get("description")
        # "10" sorts before "2".
        if not (said and said.text.endswith('"')) or any(
            each.is_keyed or len(each.names) > 10 for each in self.literals
        ):
            return self
        literals = (e._replace(names=tuple(map(str, range(len(e.names))))) for e in self.literals)
        return self._replace(literals=tuple(literals), is_labelled=True)


def named_list(usage: ModuleUsage, module: Module, items: Code) -> NamedList | None:
    """Return the list that `items` stands for, if its elements can be given names."""
    *way, made = definitions(module, unwrapped(without_fallback(items)))
    holder = variable_at(module, address_of(made.expr))
    holder = holder or (local_at(module, address_of(way[-1].expr)) if way else None)
    return usage.once(_named, (module, holder)) if holder else None


@dataclass
class ListRoute:
    """The places that a list comes through. Each method says whether it can take names there."""

    usage: ModuleUsage
    holders: list[tuple[Module, Declaration]] = field(default_factory=list)
    written: list[tuple[Module, Argument]] = field(default_factory=list)
    handed_on: list[Argument] = field(default_factory=list)
    callers: list[Module] = field(default_factory=list)
    outputs: list[PassedOutput] = field(default_factory=list)
    is_breaking: bool = False

    @property
    def types(self) -> list[Argument]:
        return [each for _, holder in self.holders if (each := holder.body.arguments.get("type"))]

    @property
    def arguments(self) -> list[Argument]:
        """All that change with the list's shape."""
        return [*self.handed_on, *(argument for _, argument in self.written), *self.types]

    @property
    def modules(self) -> list[Module]:
        return [*(module for module, _ in self.holders), *self.callers]

    def add_holder(self, module: Module, holder: Declaration) -> bool:
        if (module, holder) in self.holders:
            return True
        self.holders.append((module, holder))
        if len(self.holders) > MAX_HOLDERS:
            return False
        found = where_written(self.usage, module, holder)
        if not found and holder.kind == "variable":
            self.is_breaking = True
            found = published_settings(self.usage, module, holder)
        if not found:
            return False
        self.callers += found.callers
        return all(self._add_setting(holder, *each) for each in found.arguments)

    def _add_setting(self, holder: Declaration, owner: Module, argument: Argument) -> bool:
        is_ours = owner.tree is self.usage.loader.tree
        if is_ours and (other := holder_named(owner, ungroup(argument.expr))):
            self.handed_on.append(argument)
            return self.add_holder(owner, other)
        is_given = is_ours and holder.kind == "variable"
        if is_given and (passed := passed_output(self.usage, owner, argument)):
            self.holders.append((passed.module, passed.output))
            self.handed_on.append(argument)
            self.outputs.append(passed)
            self.written.append((passed.module, passed.output.body.arguments["value"]))
        elif not (self.is_breaking and _is_null(argument)):
            self.written.append((owner, argument))
        return True

    def is_only_handed_on(self, module: Module, variable: Declaration) -> bool:
        """Return whether a caller's variable serves nothing else, for which a list may be right."""
        return all(
            argument in self.handed_on or variable.address not in addresses_in(argument.expr)
            for declaration in module.declarations
            for _, argument in may_read(declaration, variable.name)
        )


def _is_null(argument: Argument) -> bool:
    made = code_of(argument).expr
    return isinstance(made, Literal) and made.value is None


def _named(usage: ModuleUsage, about: tuple[Module, Declaration]) -> NamedList | None:
    route = ListRoute(usage)
    if not route.add_holder(*about):
        return None
    variables = [(module, each) for module, each in route.holders if each.kind == "variable"]
    if not all(route.is_only_handed_on(*each) for each in variables if each != about):
        return None
    found = [named_literal(usage, *each, is_sample=route.is_breaking) for each in route.written]
    if None in found:
        return None
    literals = tuple(filter(None, found))
    is_in_order = route.is_breaking or all(list(e.names) == sorted(e.names) for e in literals)
    is_map = is_in_order and not _needs_names_in_elements(*about)
    if not is_map and (route.is_breaking or any(each.is_keyed for each in literals)):
        return None
    reads = usage.once(list_reads, about[0]).get(about[1].name) if route.is_breaking else None
    is_text = bool(reads and reads.is_text and not reads.has_fields)
    typed = (each for _, each in variables if not (is_text and _has_room_for_a_type(each)))
    types = [each.body.arguments.get("type") for each in typed]
    if not all(_can_be_retyped(each, is_map, route.is_breaking) for each in types):
        return None
    if route.is_breaking and _may_be_nested(*about):
        return None
    return NamedList(
        literals,
        tuple(route.holders),
        is_map,
        tuple(route.handed_on),
        tuple(dict.fromkeys(route.callers)),
        tuple(route.outputs),
        route.is_breaking,
    )


def _may_be_nested(module: Module, variable: Declaration) -> bool:
    """Return whether the module flattens it, and its type lets callers pass lists of lists."""
    type_ = variable.body.arguments.get("type")
    if type_ and not re.search(r"\bany\b|^\W*list\W*$", type_.text):
        return False
    reads = (each for block in module.declarations for _, each in may_read(block, variable.name))
    calls = (n for each in reads for n in walk(each.expr) if isinstance(n, Call))
    return any(n.name == "flatten" and variable.address in addresses_in(n) for n in calls)


def _has_room_for_a_type(variable: Declaration) -> bool:
    arguments = variable.body.arguments
    return (
        bool(arguments) and "type" not in arguments and all(map(has_own_lines, arguments.values()))
    )


def _can_be_retyped(type_: Argument | None, is_map: bool, is_breaking: bool) -> bool:
    """Return whether a variable of this type can hold named elements.

    A set has an order of its own. In `list(any)`, the elements decide each other's type, as they do
    in `map(any)`. Without a type, nothing would tell a caller out of sight to pass a map.
    """
    match type_.expr if type_ else Name("any", 0, 0):
        case Call("list", (element,)):
            return is_map or not any(type(n) is Name and n.name == "any" for n in walk(element))
        case Name("list"):
            return is_map
        case Name("any"):
            return not is_breaking
    return False


def _needs_names_in_elements(module: Module, holder: Declaration) -> bool:
    """Return whether a `for` numbers the elements, other than as the whole of a `for_each`."""
    return any(
        numbered_by(node) == holder.address
        and not (argument is declaration.for_each and _is_all_of(module, argument, node))
        for declaration in module.declarations
        for _, argument in arguments_of(declaration)
        if holder.address in argument.text
        for node in walk(argument.expr)
    )


def _is_all_of(module: Module, argument: Argument, numbering: Expr) -> bool:
    switched_on = ungated(module, code_of(argument))[0]
    return switched_on.expr is numbering and only_numbers(switched_on) is not None


def numbered_by(expr: Expr) -> str | None:
    """Return the address of the list, if the expression is `{ for i, x in list : ... }`."""
    if isinstance(expr, For) and expr.key and expr.key_name:
        return address_of(ungroup(expr.collection))
    return None
