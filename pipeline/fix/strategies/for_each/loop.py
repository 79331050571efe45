"""A positional block as a loop over one list, and what it does with its position."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import (
    Code,
    addresses_in,
    arguments_of,
    defined,
    steps_of,
)
from pipeline.fix.strategies.for_each.counts import ungated, without_fallback
from pipeline.fix.strategies.for_each.selections import ElementRead, NumberUse
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    Literal,
    ObjectOf,
    Template,
    TupleOf,
    ungroup,
    walk,
)
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Declaration, Module


class DerivedRead(NamedTuple):
    """A read that gives `value`, where `name` is what `base` reads, or else the loop's element."""

    read: ElementRead
    name: str
    value: Code
    base: ElementRead | None


@dataclass(frozen=True, eq=False)
class Loop:
    """One instance for each of `items`, if all `gates` hold.

    `builder` is the `for` that gives a `for_each` its keys; `is_written` if the source has it in
    that form. With a `leader`, the block repeats over that block's instances. While `single` holds,
    only the first element has one. `counter` is a variable in which callers pass the list's length.
    A builder that only numbers the values of a map has that map in `numbered_map`.
    `premises` are conditions that hold in every known use, and without which the loop is wrong.

    Of the uses of its `positions`, `reads` read the element, `values` the value of the map whose
    keys the items are, `parallels` another list, and `links` an instance of another block. A
    parallel that reads a block over another list has that block's loop in `paired`, by node `id`.
    Those that are `derived` from another read are not among the parallels.
    """

    declaration: Declaration
    items: Code
    gates: tuple[Code, ...] = ()
    builder: Code | None = None
    is_written: bool = False
    leader: Loop | None = None
    numbered_map: Code | None = None
    single: Code | None = None
    counter: Declaration | None = None
    premises: tuple[Code, ...] = ()
    positions: tuple[str, ...] = ("count.index",)
    reads: list[ElementRead] = field(default_factory=list)
    values: list[ElementRead] = field(default_factory=list)
    parallels: list[ElementRead] = field(default_factory=list)
    links: list[tuple[ElementRead, Loop]] = field(default_factory=list)
    numbers: list[NumberUse] = field(default_factory=list)
    paired: dict[int, Loop] = field(default_factory=dict)
    derived: list[DerivedRead] = field(default_factory=list)

    @property
    def reads_element(self) -> bool:
        return bool(self.reads or self.values) or any(not each.base for each in self.derived)

    @property
    def whole(self) -> Code:
        """The list that the items are, or are the start of."""
        match self.items.expr:
            case Call("slice", (first, Literal(0), _)):
                return self.items.part(first)
        return without_fallback(self.items)

    @property
    def mapping(self) -> Code | None:
        return None if self.builder else self.items.operand_of("keys")

    @property
    def has_map_keys(self) -> bool:
        """Whether the items are the keys of a map, and so names whatever its values are."""
        return bool(self.mapping or self.numbered_map)

    @property
    def is_numbered(self) -> bool:
        """Whether today's keys are the bare positions in the list."""
        made = self.builder.expr if self.builder else None
        if not (self.builder and isinstance(made, For) and made.key):
            return True
        key = self.builder.part(made.key)
        return (key.operand_of("tostring") or key).text == made.key_name

    @property
    def keeps_every_element(self) -> bool:
        """Whether each element has an instance under its bare position, if any has."""
        made = self.builder.expr if self.builder else None
        return self.is_numbered and not (isinstance(made, For) and made.condition)

    @property
    def key_fields(self) -> list[tuple[str, ...]]:
        """The fields of the element that today's keys spell out."""
        match self.builder.expr if self.builder else None:
            case For(value_name=element, key=Template(parts)):
                named = filter(None, (steps_of(ungroup(part)) for part in parts))
                return [tuple(steps[1:]) for steps in named if steps[0] == element and steps[1:]]
        return []

    @property
    def is_only_numbered(self) -> bool:
        """Whether the position is only a number, which a key could spell."""
        return not self.parallels and not any(each.lengths for each in self.numbers)

    @property
    def numbers_are_fallbacks(self) -> bool:
        """Whether some use of the position counts only for elements without their own value."""
        numbers = {id(each.code.expr) for each in self.numbers}
        nodes = (node for _, each in arguments_of(self.declaration) for node in walk(each.expr))
        fallbacks = (each for node in nodes for each in _fallbacks(node))
        return any(id(node) in numbers for each in fallbacks for node in walk(each))

    @property
    def followed(self) -> list[Loop]:
        return [*filter(None, [self.leader]), *(loop for _, loop in self.links)]


def _fallbacks(expr: Expr) -> Iterator[Expr]:
    """Yield the part of the expression that counts only if some value is missing."""
    match expr:
        case Call("coalesce" | "try" | "lookup", (_, *_, last)):
            yield last
        case Conditional(test, then, otherwise):
            match ungroup(test):
                case Binary("==", _, Literal(None)):
                    yield then
                case Binary("!=", _, Literal(None)) | Call("can"):
                    yield otherwise


def follows(block: Declaration, why: Declined | None = None) -> Declined:
    """Return the reason to decline a follower, with `why` if no finding of the block says that."""
    advice = f"Give {block.address} stable keys first, or name the instance that is meant"
    return Declined(
        FixReason.FOLLOWS_UNFIXED_BLOCK,
        f"It follows {block.address} by position, and that keeps its numbered instances",
        f"About {block.address}: {str(why).removesuffix('.')}" if why else advice,
    )


def holder_of(module: Module, loop: Loop) -> Declaration | None:
    """Return the local value in which the loop's `for` is written."""
    repetition = loop.declaration.count or loop.declaration.for_each
    if loop.leader:
        return holder_of(module, loop.leader)
    if loop.builder is None or repetition is None:
        return None
    pending = addresses_in(repetition.expr)
    for address in pending:
        if local := local_at(module, address):
            if is_written_in(value := local.body.arguments["value"], loop.builder):
                return local
            pending += set(addresses_in(value.expr)).difference(pending)
    return None


def switched_on(module: Module, loop: Loop) -> Code:
    """Return the items, without a switch around a written list: that has no say in the keys."""
    inner = ungated(module, loop.items)[0]
    return inner if isinstance(defined(module, inner).expr, TupleOf) else loop.items


def deciding(module: Module, loop: Loop, fields: Sequence[tuple[str | int, ...]]) -> list[Expr]:
    """Return the code that decides the keys, which are made of these fields of an element.

    Of a collection that is written out, the other fields and a map's values have no say.
    """
    items = switched_on(module, loop)
    if loop.keeps_every_element:
        match defined(module, loop.mapping or items).expr:
            case ObjectOf(entries) if loop.mapping:
                return [key for key, _ in entries]
            case TupleOf(elements) if all(fields):
                names = {path[0] for path in fields}
                return [each for element in elements for each in _fields_in(element, names)]
    return [(loop.builder or items).expr]


def _fields_in(element: Expr, names: Set[str | int]) -> list[Expr]:
    match ungroup(element):
        case ObjectOf(pairs) if all(isinstance(key, Literal) for key, _ in pairs):
            return [
                value for key, value in pairs if isinstance(key, Literal) and key.value in names
            ]
    return [element]


def is_written_in(argument: Argument, code: Code) -> bool:
    is_within = argument.start <= code.expr.start < argument.end
    return is_within and argument.file.document.text is code.source
