"""Reads a positional `count` or `for_each` as a loop over one list, under some conditions."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from pipeline.analysis.identity.spreads import spreads
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import is_overridden
from pipeline.fix.source.expressions import (
    Code,
    block_at,
    code_of,
    defined,
    definitions,
    enclosed,
    fresh_name,
    names_in,
    parsed,
    singular,
)
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.for_each.counts import (
    is_no_setting,
    is_same,
    is_written_size,
    measured_by,
    numbered_list,
    one_or_all,
    only_numbers,
    only_tests_for_items,
    passed_length,
    ungated,
    unwrapped,
)
from pipeline.fix.strategies.for_each.derived_lists import derived_reads
from pipeline.fix.strategies.for_each.elements import unusable
from pipeline.fix.strategies.for_each.key_lists import is_distinct_text, key_list
from pipeline.fix.strategies.for_each.loop import Loop, follows
from pipeline.fix.strategies.for_each.products import as_product
from pipeline.fix.strategies.for_each.second_lists import (
    is_of_fixed_size,
    is_shared_out_lookup,
    is_slots,
)
from pipeline.fix.strategies.for_each.selections import (
    ElementRead,
    NumberUse,
    PositionUses,
    is_tried,
)
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import For, Splat
from pipeline.terraform.configs.declarations import declarations_in
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.plan.comparison import same
from pipeline.terraform.values.model import Cause, Seq, Unknown, Value

_REORDERING = ("tolist", "sort", "reverse", "keys", "values")


class Loops:
    """The loops of one module."""

    def __init__(self, usage: ModuleUsage, module: Module) -> None:
        self._usage, self._module = usage, module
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
        code, gates = ungated(self._module, code_of(argument))
        if declaration.count:
            uses = self._uses(declaration, ["count.index"])
            pairs, uses = as_product(self._module, code, uses) or (None, uses)
            loop = Loop(declaration, pairs) if pairs else self._counted(declaration, code, uses)
        else:
            loop, positions = self._keyed(declaration, code)
            loop, uses = replace(loop, positions=(*positions,)), self._uses(declaration, positions)
        needed = [g for g in gates if not only_tests_for_items(self._module, g, loop.items)]
        distinct = {gate.text: gate for gate in (*needed, *loop.gates)}
        loop = replace(loop, gates=tuple(distinct.values()))
        for use in uses:
            if isinstance(use, NumberUse):
                loop.numbers.append(use)
            else:
                self._classify(loop, use)
        loop.derived.extend(derived_reads(self._module, loop))
        taken = {id(each.read.node) for each in loop.derived}
        loop.parallels[:] = [each for each in loop.parallels if id(each.node) not in taken]
        return loop

    def _uses(self, block: Declaration, positions: list[str]) -> list[ElementRead | NumberUse]:
        return PositionUses(self._module, positions).in_blocks(self._as_written(block))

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

    def _is_same(self, one: Code, other: Code) -> bool:
        return is_same(self._module, one, other)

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
        shape = leader.items, leader.gates, leader.builder
        loop = Loop(declaration, *shape, leader=leader, single=leader.single)
        return replace(loop, numbered_map=leader.numbered_map)

    def _counted(
        self, declaration: Declaration, number: Code, uses: list[ElementRead | NumberUse]
    ) -> Loop:
        module = self._module
        reads = [use for use in uses if isinstance(use, ElementRead) and not use.is_computed]
        if (found := one_or_all(module, number)) and defined(module, found[1]).operand_of("length"):
            every = self._counted(declaration, found[1], uses)
            if not (every.builder or every.mapping or every.single):
                items, premises = _start_of(every.items, number), every.premises
                return Loop(declaration, items, every.gates, single=found[0], premises=premises)
        driver = defined(module, number).operand_of("length")
        if driver and (block := self._repeated_block(driver)):
            return self._following(declaration, block)
        lists = [read for read in reads if not self._repeated_block(read.collection)]
        if driver and not lists and (block := self._keyed_by_map(number, reads)):
            return self._following(declaration, block)
        if driver:
            inner, gates = ungated(module, driver)
            if gates and any(self._is_same(read.collection, inner) for read in lists):
                return Loop(declaration, inner, tuple(gates))
            ordered = self._ordered(driver, lists)
            items = key_list(self._usage, module, declaration, ordered, lists)
            premises = () if items is ordered else (_comparison(number, "==", items),)
            return Loop(declaration, items, premises=premises)
        for read in lists:
            if measured := measured_by(module, number, read.collection):
                return Loop(declaration, measured)
        for read in reads:
            block = self._repeated_block(read.collection)
            is_alike = block and block.count and self._is_same(code_of(block.count), number)
            # A block that reads no list has no keys to hand on.
            if block and is_alike and (not lists or self._uses_a_list(block)):
                return self._following(declaration, block)
        for read in lists:
            if counter := passed_length(self._usage, module, number, unwrapped(read.collection)):
                return Loop(declaration, read.collection, counter=counter)
        return self._of_its_own_size(declaration, number, lists, len(reads) < len(uses))

    def _keyed_by_map(self, number: Code, reads: list[ElementRead]) -> Declaration | None:
        """Return a block that is read, has the same count, and goes through a map's keys."""
        for block in filter(None, (self._repeated_block(read.collection) for read in reads)):
            is_alike = block.count and self._is_same(code_of(block.count), number)
            if is_alike and self._follow(block).mapping:
                return block
        return None

    def _uses_a_list(self, block: Declaration) -> bool:
        try:
            return any(isinstance(use, ElementRead) for use in self._uses(block, ["count.index"]))
        except Declined:
            return True

    def _of_its_own_size(
        self, declaration: Declaration, number: Code, lists: list[ElementRead], is_numbered: bool
    ) -> Loop:
        """Return the loop of a block whose count is no list's length, unless it is a pool."""
        first = min(self._without_lookups(lists), key=lambda each: each.wraps, default=None)
        if first is None and (reader := self._reader_of(declaration, number)):
            schema = self._usage.catalogue.resource(declaration.type) if declaration.type else None
            # A pool of disks must not come to depend on a list that only its attachments read.
            if reader.whole is reader.items or not (schema and schema.holds):
                return Loop(declaration, reader.items, counter=reader.counter)
        # There is one subnet for each zone, but servers only share the zones out.
        is_pool = "subnet" not in declaration.type and declaration in self._usage.once(_pools, None)
        if first and not (is_pool and is_numbered):
            # A list that only a state shows, such as a region's zones, may grow by itself.
            is_recorded = any(use.environment.state for use in self._usage.uses(self._module))
            is_fixed = is_no_setting(self._module, number) and not (is_pool or is_recorded)
            if is_written_size(self._module, number, first.collection) or (
                is_fixed and self._compares(number, "==", first.collection)
            ):
                premise = _comparison(number, "==", first.collection)
                return Loop(declaration, first.collection, premises=(premise,))
            if is_tried(declaration, first):
                raise Declined(
                    FixReason.COUNT_NOT_LENGTH,
                    "The count is a number of its own, and try lets it exceed the list's length",
                    "Replace the count and the list with one map, by hand",
                )
            if not first.wraps or (not is_pool and self._compares(number, "<=", first.collection)):
                return Loop(declaration, _start_of(first.collection, number))
        for use in self._usage.uses(self._module) if first else ():
            listed = evaluate(use, first.collection) if first else None
            if isinstance(listed, Unknown) and {r.cause for r in listed.reasons} == {Cause.OUTSIDE}:
                raise unusable(use, "The list", listed, FixReason.UNKNOWN_COLLECTION)
        raise Declined(
            FixReason.COUNT_NOT_LENGTH,
            "The count is a number of its own and the instances only share out a list,"
            " so they have no natural key",
            "Convert it by hand if each instance can be given a name",
        )

    def _without_lookups(self, lists: list[ElementRead]) -> list[ElementRead]:
        """Return the reads of written lists, if the others are only looked up, as zones are."""
        uses = self._usage.uses(self._module) if len(lists) > 1 else []
        own = [
            read
            for read in lists
            if not any(is_shared_out_lookup(read, evaluate(use, read.collection)) for use in uses)
        ]
        is_written = all(
            not is_slots(self._module, read.collection)
            and all(is_distinct_text(evaluate(use, read.collection)) for use in uses)
            for read in own
        )
        return own if own and is_written else lists

    def _reader_of(self, declaration: Declaration, number: Code) -> Loop | None:
        """Return the loop of a block with the same count that pairs its instances with these.

        Instances that serve the elements of several lists stand for none.
        """
        found = []
        for block in self._module.resources.values():
            if block is declaration or not block.count:
                continue
            if self._is_same(ungated(self._module, code_of(block.count))[0], number):
                with suppress(Declined):
                    uses = self._uses(block, ["count.index"])
                    own = [
                        use
                        for use in uses
                        if isinstance(use, ElementRead)
                        and self._repeated_block(use.collection) is declaration
                    ]
                    others = [use for use in uses if all(use is not each for each in own)]
                    if own and any(isinstance(use, ElementRead) for use in others):
                        found.append(self._counted(block, number, others))
        is_agreed = all(self._is_same(each.whole, found[0].whole) for each in found)
        return found[0] if found and is_agreed else None

    def _compares(self, number: Code, operator: str, items: Code) -> bool:
        """Return whether the number compares so with the list's length, wherever it is in use."""
        test = _comparison(number, operator, items)
        return all(evaluate(use, test) is True for use in self._usage.uses(self._module))

    def _ordered(self, driver: Code, reads: list[ElementRead]) -> Code:
        """Return the list in the order in which the block reads it.

        `length(x)` says how many there are, but `sort(x)[count.index]` says which is which.
        """
        if isinstance(driver.expr, Splat):
            driver = driver.part(driver.expr.source)
        for read in reads:
            if self._is_same(self._unordered(read.collection), self._unordered(driver)):
                if mapping := defined(self._module, read.collection).operand_of("values"):
                    return parsed(f"keys({mapping.text})")
                return read.collection.operand_of("tolist") or read.collection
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
        if listed := numbered_list(meaning):
            is_set = meaning.operand_of("toset") is not None
            return _rekeyed(declaration, listed), ["each.key", "each.value"][: 1 + is_set]
        values = only_numbers(code)
        if values and (mapping := values.operand_of("values")):
            return _by_map_keys(declaration, code, mapping), ["each.key"]
        if isinstance(found := meaning.expr, For) and found.key and not found.grouped:
            items = meaning.part(found.collection)
            return Loop(declaration, items, (), meaning, is_written=True), ["each.key"]
        # However the map was put together, its values can be given other keys.
        return _rekeyed(declaration, code), ["each.key"]

    def _is_rewrapped(self, listed: Code, items: Code) -> bool:
        """Return whether one is the other in other words, and they agree at every index."""
        thinned = defined(self._module, items).operand_of("compact", "distinct") or items
        if not any(self._is_same(unwrapped(listed), each) for each in (items, thinned)):
            return False
        uses = self._usage.uses(self._module)
        pairs = ((evaluate(use, listed), evaluate(use, items)) for use in uses)
        return all(_starts_with(whole, start) for whole, start in pairs)

    def _stays_a_pool(self, block: Declaration) -> bool:
        try:
            self.of(block)
        except Declined:
            return not self._uses_a_list(block)
        return False

    def _classify(self, loop: Loop, read: ElementRead) -> None:
        listed, mapping = read.collection, loop.mapping
        block = self._repeated_block(listed)
        if block and is_of_fixed_size(self._module, listed) and self._stays_a_pool(block):
            loop.parallels.append(read)
        elif block:
            other = self._follow(block)
            is_prefix = other.single or other.whole is other.items
            is_alike = self._is_same(other.items, loop.items) or (
                is_prefix and self._is_same(other.whole, loop.whole)
            )
            if is_alike and not read.is_computed:
                loop.links.append((read, other))
            else:
                if is_prefix and not (other.builder or read.is_computed):
                    loop.paired[id(read.node)] = other
                loop.parallels.append(read)
        elif read.is_computed:
            loop.parallels.append(read)
        elif (
            self._is_same(listed, loop.whole)
            or self._is_same(listed, loop.items)
            or self._is_rewrapped(listed, loop.whole)
        ):
            loop.reads.append(read)
        elif mapping and self._is_same(listed, parsed(f"values({mapping.text})")):
            (loop.parallels if read.first_if else loop.values).append(read)
        else:
            loop.parallels.append(read)


def _starts_with(whole: Value, start: Value) -> bool:
    if not (isinstance(whole, Seq) and isinstance(start, Seq)):
        return False
    return same(Seq(whole.items[: len(start.items)]), Seq(start.items)) is True


def _comparison(number: Code, operator: str, items: Code) -> Code:
    return parsed(f"tonumber({number.text}) {operator} length({items.text})")


def _start_of(items: Code, number: Code) -> Code:
    return parsed(f"slice({items.text}, 0, {number.text})")


def _pools(usage: ModuleUsage, _: None) -> set[Declaration]:
    return {each.declaration for each in spreads(usage.positions)}


def _by_map_keys(declaration: Declaration, numbering: Code, mapping: Code) -> Loop:
    made = numbering.expr
    assert isinstance(made, For) and made.key
    name, keys = fresh_name("key", {*names_in([made]), str(made.key_name)}), f"keys({mapping.text})"
    pair = f"{numbering.part(made.key).text} => {enclosed(mapping.text)}[{name}]"
    builder = parsed(f"{{ for {made.key_name}, {name} in {keys} : {pair} }}")
    return Loop(declaration, parsed(keys), builder=builder, numbered_map=mapping)


def _rekeyed(declaration: Declaration, items: Code) -> Loop:
    name = fresh_name(singular(items), names_in([items.expr]))
    return Loop(
        declaration, items, (), parsed(f"{{ for i, {name} in {items.text} : i => {name} }}")
    )
