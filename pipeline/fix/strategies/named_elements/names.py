"""Finds names for the elements of a list of references, whose values are unknown before an apply.

`[aws_subnet.a.id, aws_subnet.b.id]` can become `{ a = aws_subnet.a.id, b = aws_subnet.b.id }`. The
list is a local value, or a private module's variable for which every caller writes such a list,
or takes it from another private module's output.
A list that a `for` makes from a map, as in `[for s in aws_subnet.a : s.id]`, keeps that map's keys.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipeline.fix.source.expressions import (
    Code,
    Reshaped,
    arguments_of,
    block_at,
    code_of,
    definitions,
    local_at,
    steps_of,
    variable_at,
)
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.named_elements.outputs import PassedOutput, passed_output
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.written_lists import where_written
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
from pipeline.terraform.values.model import Map


class NamedLiteral(NamedTuple):
    """A list literal and a name for each of its elements, or a `for` over a map and no names."""

    argument: Argument
    names: tuple[str, ...]


class NamedList(NamedTuple):
    """What changes together: the `literals`, the local values and the variable that hold them, the
    arguments that only hand them on, and the variable's type.

    The values of a map come in the order of its keys, so names that are in another order go into a
    list of objects instead. The keys of one that `is_labelled` go into the names of instances.
    `outputs` are the holders that another module reads.
    """

    literals: tuple[NamedLiteral, ...]
    holders: tuple[tuple[Module, Declaration], ...]
    is_map: bool
    handed_on: tuple[Argument, ...] = ()
    type: Argument | None = None
    callers: tuple[Module, ...] = ()
    is_labelled: bool = False
    outputs: tuple[PassedOutput, ...] = ()

    @property
    def modules(self) -> list[Module]:
        return [*(module for module, _ in self.holders), *self.callers]

    @property
    def description(self) -> Argument | None:
        """The variable's description, if it becomes a map. It may call that a list."""
        found = self.holders[0][1].body.arguments.get("description")
        return found if self.is_map and found and not found.file.is_json else None

    @property
    def reshaped(self) -> Reshaped:
        written = (each.argument for each in self.literals)
        settings = filter(None, [self.type, self.description])
        return Reshaped.of([*written, *self.handed_on, *settings])


def named_list(usage: ModuleUsage, module: Module, items: Code) -> NamedList | None:
    """Return the list that `items` stands for, if its references can name its elements."""
    *way, made = definitions(module, items)
    holder = variable_at(module, address_of(made.expr))
    holder = holder or (local_at(module, address_of(way[-1].expr)) if way else None)
    return usage.once(_named, (module, holder)) if holder else None


def _named(usage: ModuleUsage, about: tuple[Module, Declaration]) -> NamedList | None:
    module, holder = about
    type_ = holder.body.arguments.get("type")
    if not can_be_retyped(type_) or not (written := where_written(usage, module, holder)):
        return None
    holders, handed_on, literals, outputs = [about], [], [], []
    for owner, argument in written.arguments:
        if local := local_at(owner, address_of(ungroup(argument.expr))):
            if not (definition := where_written(usage, owner, local)):
                return None
            holders.append((owner, local))
            handed_on.append(argument)
            literals += [_named_list(usage, owner, value) for _, value in definition.arguments]
        elif holder.kind == "variable" and (passed := passed_output(usage, owner, argument)):
            holders.append((passed.module, passed.output))
            handed_on.append(argument)
            outputs.append(passed)
            value = passed.output.body.arguments["value"]
            literals.append(_named_list(usage, passed.module, value))
        else:
            literals.append(_named_list(usage, owner, argument))
    if None in literals:
        return None
    found, callers = list(filter(None, literals)), tuple(written.callers)
    is_map = _suits_a_map(found, module, holder)
    if not is_map and any(isinstance(code_of(each.argument).expr, For) for each in found):
        return None
    named = NamedList(tuple(found), tuple(holders), is_map, tuple(handed_on), type_, callers)
    return named._replace(outputs=tuple(outputs))


def can_be_retyped(type_: Argument | None) -> bool:
    """Return whether a variable of this type can hold named elements.

    A set has an order of its own, and `list(any)` a type that depends on all its elements.
    """
    if type_ is None:
        return True
    match type_.expr:
        case Call("list", (element,)):
            return not any(type(node) is Name and node.name == "any" for node in walk(element))
    return type_.text == "any"


def _suits_a_map(literals: list[NamedLiteral], module: Module, holder: Declaration) -> bool:
    """Return whether the list can become a map.

    A `for` that numbers the elements needs each to bring its name along.
    """
    is_sorted = all(list(each.names) == sorted(each.names) for each in literals)
    return is_sorted and not is_numbered(module, holder)


def is_numbered(module: Module, holder: Declaration) -> bool:
    return any(
        numbered_by(node) == holder.address
        for declaration in module.declarations
        for _, argument in arguments_of(declaration)
        if holder.address in argument.text
        for node in walk(argument.expr)
    )


def numbered_by(expr: Expr) -> str | None:
    """Return the address of the list, if the expression is `{ for i, x in list : ... }`."""
    if isinstance(expr, For) and expr.key and expr.key_name:
        return address_of(ungroup(expr.collection))
    return None


def _named_list(usage: ModuleUsage, owner: Module, argument: Argument) -> NamedLiteral | None:
    made = code_of(argument)
    if not isinstance(made.expr, For) or made.expr.key or argument.file.is_json:
        return _named_literal(argument)
    sources = [evaluate(use, made.part(made.expr.collection)) for use in usage.uses(owner)]
    block = block_at(owner, address_of(ungroup(made.expr.collection)))
    is_keyed = (block and block.for_each) or (sources and all(isinstance(s, Map) for s in sources))
    return NamedLiteral(argument, ()) if is_keyed else None


def _named_literal(argument: Argument) -> NamedLiteral | None:
    made = code_of(argument).expr
    if argument.file.is_json or not isinstance(made, TupleOf):
        return None
    names = names_for([steps_of(ungroup(item)) for item in made.items])
    return None if names is None else NamedLiteral(argument, names)


def names_for(references: Sequence[list[str] | None]) -> tuple[str, ...] | None:
    """Return the shortest names that tell the references apart, each given by its steps."""
    if not all(steps and len(steps) > 1 for steps in references):
        return None
    for names in zip(*(_names(steps) for steps in references if steps), strict=True):
        if len(set(names)) == len(names):
            return names
    return None if references else ()


def _names(steps: list[str]) -> Iterator[str]:
    """Yield ever longer names for a reference.

    The block's name, then with its instance key, then with the attribute, then with the type.
    """
    steps = steps[1:] if steps[0] == "data" and len(steps) > 2 else steps
    for part in (steps[1:2], steps[1:-1] or steps[1:], steps[1:], steps):
        yield "_".join(part)
