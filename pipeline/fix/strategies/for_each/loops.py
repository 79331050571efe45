"""Reads a positional `count` or `for_each` as a loop over one list, under some conditions."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import is_overridden
from pipeline.fix.source.expressions import (
    Code,
    block_at,
    code_of,
    defined,
    definitions,
    fresh_name,
    names_in,
    negated,
    parsed,
    signature,
    singular,
)
from pipeline.fix.strategies.for_each.selections import Pick, picks_in
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    Literal,
    ObjectOf,
    Splat,
    TupleOf,
    ungroup,
)
from pipeline.terraform.configs.declarations import declarations_in
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of

MAX_GATES = 8
_REORDERING = ("tolist", "sort", "reverse", "keys", "values")


@dataclass(frozen=True, eq=False)
class Loop:
    """One instance for each of `items`, if all `gates` hold.

    `builder` is the `for` that gives a `for_each` its keys; `is_written` if the source has it in
    that form. With a `leader`, the block repeats over that block's instances. `picks` read the
    element, `values` the value of the map whose keys the items are, `parallels` another list, and
    `links` an instance of another block.
    """

    declaration: Declaration
    items: Code
    gates: tuple[Code, ...] = ()
    builder: Code | None = None
    is_written: bool = False
    leader: Loop | None = None
    picks: list[Pick] = field(default_factory=list)
    values: list[Pick] = field(default_factory=list)
    parallels: list[Pick] = field(default_factory=list)
    links: list[tuple[Pick, Loop]] = field(default_factory=list)

    @property
    def mapping(self) -> Code | None:
        return None if self.builder else self.items.operand_of("keys")

    @property
    def followed(self) -> list[Loop]:
        return [*filter(None, [self.leader]), *(loop for _, loop in self.links)]


class Loops:
    """The loops of one module."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._found: dict[Declaration, Loop | Declined] = {}

    def of(self, declaration: Declaration) -> Loop:
        if declaration not in self._found:
            self._found[declaration] = Declined(
                FixReason.INVALID_BLOCK, "It refers to itself", "Break the cycle"
            )
            try:
                self._found[declaration] = self._read(declaration)
            except Declined as declined:
                self._found[declaration] = declined
        if isinstance(found := self._found[declaration], Declined):
            raise found
        return found

    def _read(self, declaration: Declaration) -> Loop:
        argument = declaration.count or declaration.for_each
        assert argument
        if argument.file.is_json or declaration.file.is_json:
            raise Declined(
                FixReason.JSON_SYNTAX,
                "It is in JSON syntax",
                "Change the program that writes the file",
            )
        if declaration.count and declaration.for_each:
            raise Declined(FixReason.INVALID_BLOCK, "It has both count and for_each", "Remove one")
        if declaration.enabled:
            reason = f"It has both {declaration.repeated_by} and enabled"
            raise Declined(FixReason.INVALID_BLOCK, reason, "Remove one")
        code, gates = self._ungated(code_of(argument))
        if declaration.count:
            picks = picks_in(self._as_written(declaration), ["count.index"])
            loop = self._counted(declaration, code, picks)
        else:
            loop, positions = self._keyed(declaration, code)
            picks = picks_in(self._as_written(declaration), positions)
        needed = [gate for gate in gates if not self._only_tests_for_items(gate, loop.items)]
        distinct = {gate.text: gate for gate in (*needed, *loop.gates)}
        loop = replace(loop, gates=tuple(distinct.values()))
        for pick in picks:
            self._classify(loop, pick)
        return loop

    def _as_written(self, declaration: Declaration) -> list[Declaration]:
        """Return the block as each file has it.

        An argument that an override file hides must still work once that file is gone.
        """
        return self._overridden.get(declaration.address, [declaration])

    @cached_property
    def _overridden(self) -> dict[str, list[Declaration]]:
        written = defaultdict(list)
        if is_overridden(self._module):
            for file in self._module.files:
                for each in declarations_in(file, file.document.blocks):
                    written[each.address].append(each)
        return written

    def _ungated(self, code: Code, depth: int = 0) -> tuple[Code, list[Code]]:
        """Return `x` and the conditions, for `enabled ? x : 0` and `x * flag`."""
        meaning = defined(self._module, code)
        match meaning.expr:
            case Conditional(test, then, otherwise) if _is_nothing(otherwise):
                inner, gate = meaning.part(then), meaning.part(test)
            case Conditional(test, then, otherwise) if _is_nothing(then):
                inner, gate = meaning.part(otherwise), negated(meaning.part(test))
            case Binary("*", left, right) if found := self._switched(meaning, left, right):
                inner, gate = found
            case _:
                return code, []
        inner, gates = self._ungated(inner, depth + 1) if depth < MAX_GATES else (inner, [])
        return inner, [*_terms(gate), *gates]

    def _switched(self, product: Code, left: Expr, right: Expr) -> tuple[Code, Code] | None:
        for number, switch in ((left, right), (right, left)):
            meaning = defined(self._module, product.part(switch))
            match meaning.expr:
                case Conditional(test, Literal(1), Literal(0)):
                    return product.part(number), meaning.part(test)
                case Conditional(test, Literal(0), Literal(1)):
                    return product.part(number), negated(meaning.part(test))
        return None

    def _only_tests_for_items(self, gate: Code, items: Code) -> bool:
        match gate.expr:
            case Binary(">" | "!=", left, Literal(0)):
                tested = gate.part(left).operand_of("length")
                return tested is not None and self._is_same(tested, items)
        return False

    def _is_same(self, one: Code, other: Code) -> bool:
        return signature(self._module, one) == signature(self._module, other)

    def _repeated_block(self, code: Code) -> Declaration | None:
        if isinstance(code.expr, Splat):
            code = code.part(code.expr.source)
        block = block_at(self._module, address_of(code.expr))
        return block if block and (block.count or block.for_each) else None

    def _follow(self, block: Declaration) -> Loop:
        try:
            return self.of(block)
        except Declined:
            raise follows(block) from None

    def _following(self, declaration: Declaration, block: Declaration) -> Loop:
        leader = self._follow(block)
        return Loop(declaration, leader.items, leader.gates, leader.builder, leader=leader)

    def _counted(self, declaration: Declaration, number: Code, picks: list[Pick]) -> Loop:
        driver = defined(self._module, number).operand_of("length")
        if driver and (block := self._repeated_block(driver)):
            return self._following(declaration, block)
        lists = [pick for pick in picks if not self._repeated_block(pick.collection)]
        if driver:
            inner, gates = self._ungated(driver)
            if gates and any(self._is_same(pick.collection, inner) for pick in lists):
                return Loop(declaration, inner, tuple(gates))
            return Loop(declaration, self._ordered(driver, lists))
        for pick in lists:
            if items := self._measured_by(number, pick.collection):
                return Loop(declaration, items)
        for pick in picks:
            block = self._repeated_block(pick.collection)
            if block and block.count and self._is_same(code_of(block.count), number):
                return self._following(declaration, block)
        first = min(lists, key=lambda each: each.wraps, default=None)
        if first and self._is_written_size(number, first.collection):
            return Loop(declaration, first.collection)
        if first is None or first.wraps:
            raise Declined(
                FixReason.COUNT_NOT_LENGTH,
                "The count is a number of its own and the instances only share out a list,"
                " so they have no natural key",
                "Pin the assignment in a map from index to value",
            )
        return Loop(declaration, parsed(f"slice({first.collection.text}, 0, {number.text})"))

    def _is_written_size(self, number: Code, items: Code) -> bool:
        match defined(self._module, number).expr, defined(self._module, items).expr:
            case Literal(int(size)), TupleOf(elements):
                return size == len(elements)
        return False

    def _measured_by(self, number: Code, items: Code) -> Code | None:
        """Return the list, if the number is its length in other words."""
        number, made = defined(self._module, number), defined(self._module, items)
        match number.expr, made.expr:
            case (Binary("+", a, b), Call("concat", (x, y))) | (
                Binary("*", a, b),
                Call("setproduct", (x, y)),
            ):
                lengths = [number.part(side).operand_of("length") for side in (a, b)]
                measured = [each.text for each in lengths if each]
                return items if measured == [made.part(x).text, made.part(y).text] else None
            case Call("try", (length, Literal(0))), _:
                tried = number.part(length).operand_of("length")
                if tried and self._is_same(tried, items):
                    return parsed(f"try({items.text}, [])")
        return None

    def _ordered(self, driver: Code, picks: list[Pick]) -> Code:
        """Return the list in the order in which the block reads it.

        `length(x)` says how many there are, but `sort(x)[count.index]` says which is which.
        """
        if isinstance(driver.expr, Splat):
            driver = driver.part(driver.expr.source)
        for pick in picks:
            if self._is_same(self._unordered(pick.collection), self._unordered(driver)):
                if mapping := defined(self._module, pick.collection).operand_of("values"):
                    return parsed(f"keys({mapping.text})")
                return pick.collection.operand_of("tolist") or pick.collection
        return driver

    def _unordered(self, code: Code) -> Code:
        for _ in _REORDERING:
            code = defined(self._module, code).operand_of(*_REORDERING) or code
        return code

    def _keyed(self, declaration: Declaration, code: Code) -> tuple[Loop, list[str]]:
        for each in definitions(self._module, code):
            if not isinstance(each.expr, Splat) and (block := self._repeated_block(each)):
                return self._following(declaration, block), ["each.key"]
        meaning = defined(self._module, code)
        meaning = meaning.operand_of("tomap") or meaning
        if listed := _numbered(meaning):
            is_set = meaning.operand_of("toset") is not None
            return _rekeyed(declaration, listed), ["each.key", "each.value"][: 1 + is_set]
        if isinstance(found := meaning.expr, For) and found.key and not found.grouped:
            items = meaning.part(found.collection)
            return Loop(declaration, items, (), meaning, is_written=True), ["each.key"]
        # However the map was put together, its values can be given other keys.
        return _rekeyed(declaration, code), ["each.key"]

    def _classify(self, loop: Loop, pick: Pick) -> None:
        picked, mapping = pick.collection, loop.mapping
        match loop.items.expr:
            case Call("slice", (first, Literal(0), _)) | Call("try", (first, TupleOf(()))):
                whole = loop.items.part(first)
            case _:
                whole = loop.items
        if block := self._repeated_block(picked):
            other = self._follow(block)
            if not self._is_same(other.items, loop.items):
                raise Declined(
                    FixReason.PAIRED_BLOCK,
                    f"It is paired by position with {block.address}, which repeats over another"
                    " collection",
                    "Repeat both over one collection first",
                )
            loop.links.append((pick, other))
        elif self._is_same(picked, whole) or self._is_same(picked, loop.items):
            loop.picks.append(pick)
        elif mapping and self._is_same(picked, parsed(f"values({mapping.text})")):
            loop.values.append(pick)
        else:
            loop.parallels.append(pick)


def _rekeyed(declaration: Declaration, items: Code) -> Loop:
    name = fresh_name(singular(items), names_in([items.expr]))
    return Loop(
        declaration, items, (), parsed(f"{{ for i, {name} in {items.text} : i => {name} }}")
    )


def follows(block: Declaration) -> Declined:
    return Declined(
        FixReason.FOLLOWS_UNFIXED_BLOCK,
        f"It follows {block.address} by position, and that has no fix",
        f"Give {block.address} stable keys first, or name the instance that is meant",
    )


def _is_nothing(expr: Expr) -> bool:
    match ungroup(expr):
        case Literal(0 | "0") | ObjectOf(()) | TupleOf(()):
            return True
        case Call("toset" | "tomap", (operand,)):
            return _is_nothing(operand)
    return False


def _terms(test: Code) -> list[Code]:
    match test.expr:
        case Binary("&&", left, right):
            return [*_terms(test.part(left)), *_terms(test.part(right))]
    return [test]


def _numbered(code: Code) -> Code | None:
    """Return the list, if the code only numbers its elements without a plain `for i, x in list`."""

    def counted(expr: Expr) -> Code | None:
        length = code.part(expr).operand_of("range")
        return length.operand_of("length") if length else None

    def is_name(expr: Expr, name: str | None) -> bool:
        return code.part(expr).text in (name, f"tostring({name})")

    match code.expr:
        case Call("zipmap", (numbers, values)) if found := counted(numbers):
            return found if found.text == code.part(values).text else None
        case Call("toset", (For(index, name, over, None, value, None),)):
            if is_name(value, index):
                return code.part(over)
            return counted(over) if is_name(value, name) else None
        case For(None, name, over, key, value, None) if key and (found := counted(over)):
            is_element = code.part(value).text == f"{found.text}[{name}]"
            return found if is_name(key, name) and is_element else None
    return None
