"""Finds names for the elements of a list of references, whose values are unknown before an apply.

`[aws_subnet.a.id, aws_subnet.b.id]` can become `{ a = aws_subnet.a.id, b = aws_subnet.b.id }`. The
list is a local value, or a private module's variable for which every caller writes such a list.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.fix.safety import is_overridden, is_private
from pipeline.fix.source.expressions import (
    Reshaped,
    arguments_of,
    code_of,
    definitions,
    local_at,
    steps_of,
    variable_at,
)
from pipeline.fix.strategies.for_each.loops import Loop
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import (
    Call,
    Expr,
    For,
    Name,
    TupleOf,
    ungroup,
    walk,
)
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import address_of


class Written(NamedTuple):
    """A list literal, and a name for each of its elements."""

    argument: Argument
    names: tuple[str, ...]


class NamedList(NamedTuple):
    """What changes together: the `literals`, the local values and the variable that hold them, the
    arguments that only hand them on, and the variable's type.

    The values of a map come in the order of its keys, so names that are in another order go into a
    list of objects instead.
    """

    literals: tuple[Written, ...]
    holders: tuple[tuple[Module, Declaration], ...]
    is_map: bool
    handed_on: tuple[Argument, ...] = ()
    type: Argument | None = None
    callers: tuple[Module, ...] = ()

    @property
    def modules(self) -> list[Module]:
        return [*(module for module, _ in self.holders), *self.callers]

    @property
    def reshaped(self) -> Reshaped:
        written = (each.argument for each in self.literals)
        return Reshaped.of([*written, *self.handed_on, *filter(None, [self.type])])

    @property
    def retyped(self) -> list[Declaration]:
        return [holder for _, holder in self.holders if holder.kind == "variable"]


def named_list(usage: ModuleUsage, module: Module, loop: Loop) -> NamedList | None:
    """The list that the loop runs over, if its references can name its elements."""
    *way, made = definitions(module, loop.items)
    if variable := variable_at(module, address_of(made.expr)):
        return usage.once(_passed_list, (module, variable.name))
    local = local_at(module, address_of(way[-1].expr)) if way else None
    if local and not is_overridden(module) and (found := _written(local.body.arguments["value"])):
        holders = ((module, local),)
        return NamedList((found,), holders, _suits_a_map([found], module, local))
    return None


def _passed_list(usage: ModuleUsage, about: tuple[Module, str]) -> NamedList | None:
    module, name = about
    variable, calls = module.variables[name], usage.lineage.callers.get(module, [])
    callers = tuple(dict.fromkeys(caller for caller, _ in calls))
    type_ = variable.body.arguments.get("type")
    if any(map(is_overridden, (module, *callers))) or not _can_be_retyped(type_):
        return None
    given = [(caller, call.body.arguments.get(name)) for caller, call in calls]
    holders, handed_on, literals = [(module, variable)], [], []
    for owner, argument in (*given, (module, variable.body.arguments.get("default"))):
        if argument and (local := local_at(owner, address_of(ungroup(argument.expr)))):
            holders.append((owner, local))
            handed_on.append(argument)
            literals.append(_written(local.body.arguments["value"]))
        elif argument:
            literals.append(_written(argument))
    if None in literals or not is_private(usage, module, name):
        return None
    found = list(filter(None, literals))
    is_map = _suits_a_map(found, module, variable)
    return NamedList(tuple(found), tuple(holders), is_map, tuple(handed_on), type_, callers)


def _can_be_retyped(type_: Argument | None) -> bool:
    """A set has an order of its own, and `list(any)` a type that depends on all its elements."""
    if type_ is None:
        return True
    match type_.expr:
        case Call("list", (element,)):
            return not any(type(node) is Name and node.name == "any" for node in walk(element))
    return type_.text == "any"


def _suits_a_map(literals: list[Written], module: Module, holder: Declaration) -> bool:
    """A `for` that numbers the elements needs each to bring its name along."""
    return all(list(each.names) == sorted(each.names) for each in literals) and not any(
        numbered_by(node) == holder.address
        for declaration in module.declarations
        for _, argument in arguments_of(declaration)
        if holder.address in argument.text
        for node in walk(argument.expr)
    )


def numbered_by(expr: Expr) -> str | None:
    """The address of the list, if the expression is `{ for i, x in list : ... }`."""
    if isinstance(expr, For) and expr.key and expr.key_name:
        return address_of(ungroup(expr.collection))
    return None


def _written(argument: Argument) -> Written | None:
    made = code_of(argument).expr
    if argument.file.is_json or not isinstance(made, TupleOf):
        return None
    references = [steps_of(ungroup(item)) for item in made.items]
    if not all(steps and len(steps) > 1 for steps in references):
        return None
    for names in zip(*(_names(steps) for steps in references if steps), strict=True):
        if len(set(names)) == len(names):
            return Written(argument, names)
    return None if references else Written(argument, ())


def _names(steps: list[str]) -> Iterator[str]:
    """The block's name, then with its instance key, then with the attribute, then with the type."""
    steps = steps[1:] if steps[0] == "data" and len(steps) > 2 else steps
    for part in (steps[1:2], steps[1:-1] or steps[1:], steps[1:], steps):
        yield "_".join(part)
