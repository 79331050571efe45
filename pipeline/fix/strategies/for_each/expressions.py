"""The expressions that a converted block needs, spelled as a person would spell them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.clauses import Clause
from pipeline.fix.source.expressions import (
    Code,
    conjunction,
    defined,
    enclosed,
    fresh_name,
    keyword,
    may_read,
    names_in,
    one_line,
    plural,
    singular,
    steps_of,
)
from pipeline.fix.source.literals import strings_in
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.strategies.for_each.counts import is_same
from pipeline.fix.strategies.for_each.freezing import ANY_BLOCK, Freezing, keys_text, zipped_name
from pipeline.fix.strategies.for_each.loop import Loop, follows
from pipeline.fix.strategies.for_each.second_lists import Pairing
from pipeline.fix.strategies.for_each.selections import ElementRead
from pipeline.fix.strategies.frozen.maps import FrozenMap, literal
from pipeline.fix.strategies.frozen.writer import MapWriter
from pipeline.hcl.syntax import Call, For, Splat, TupleOf, ungroup, walk
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.configs.references import address_of

MAX_REPEATED = 50
MAX_READERS = 5


@dataclass(frozen=True)
class ForEachExpressions:
    """The expressions for one converted block.

    `render` gives the text of code with its own references to converted blocks rewritten, and
    with other text for some names.
    """

    chain: Chain
    loop: Loop
    render: Callable[[Code, Mapping[str, str]], str]
    writer: MapWriter

    def copy(self, code: Code, names: Mapping[str, str] | None = None) -> str:
        """Return the code on one line. A list that needs its lines is given a name instead."""
        text = self.render(code, names or {})
        whole, head = self.loop.whole, self.chain.loops[0].declaration
        try:
            if not (whole.text in text and self._needs_a_name):
                return one_line(text)
        except Declined:
            if whole.text not in text or "<<" in text or self.loop.is_written:
                raise
        last = whole.text.rpartition("\n")[2]
        value = re.sub(rf"\r?\n{last.removesuffix(last.lstrip())}", "\n", whole.text)
        field = next((read.argument.rpartition(".")[2] for read in self.loop.reads), "item")
        name = f"{head.name}_{field}".replace("-", "_").removesuffix("s") + "s"
        comment = f"There is one {head.address} for each of these."
        local = self.writer.local(self.chain.module, name, comment, value, head)
        return one_line(text.replace(whole.text, local))

    @cached_property
    def _readers(self) -> list[Argument]:
        """The arguments that read the block, once for each time that they do."""
        block = self.loop.declaration
        return [
            argument
            for declaration in self.chain.module.declarations
            if declaration.kind not in ("moved", "removed")
            for _, argument in may_read(declaration, block.name)
            for node in walk(argument.expr)
            if isinstance(node, Splat) and address_of(ungroup(node.source)) == block.address
        ]

    @property
    def _needs_a_name(self) -> bool:
        """Whether the list is written in the block, and others would have to repeat it."""
        is_inline = isinstance(self.loop.whole.expr, TupleOf) and not self.loop.builder
        return is_inline and bool(self._readers) and not self.is_in_key_order

    @property
    def is_in_key_order(self) -> bool:
        """Whether `values` gives the instances in today's order."""
        loop = self.loop
        if loop.mapping or (loop.numbered_map and self.is_listed):
            return True
        keys = None if loop.builder or not self.chain.key.is_element else strings_in(loop.items)
        return keys is not None and keys == sorted(keys)

    def ordered(self) -> str | None:
        """Return a local value that lists the instances, if many need that, or one does twice."""
        if len(set(self._readers)) == len(self._readers) <= MAX_READERS:
            return None
        block = self.loop.declaration
        comment = f"The instances of {block.address}, in the order of their list."
        name = f"ordered_{_telling_name(block)}"
        return self.writer.local(self.chain.module, name, comment, self.as_it_was(()), block)

    @property
    def freezing(self) -> Freezing:
        return self.chain.freezings[self.loop]

    def frozen(self, frozen: FrozenMap, key: str = "each.key") -> str:
        """Return the read of what an element has today."""
        return f"{self.writer.reference(frozen, self.loop.declaration)}[{key}]"

    def number(self, code: Code) -> str | None:
        """Return the read of today's number, if the code is the position."""
        numbers, loop = self.freezing.numbers, self.loop
        if self.freezing.table:
            return self.freezing.table.number if address_of(code.expr) in loop.positions else None
        # An instance key of `for_each` is a string, even if it spells a number.
        is_typed = any(
            each.code.expr is code.expr and not each.is_converted for each in loop.numbers
        )
        if self.freezing.is_keyed_by_number:
            key = "tonumber(each.key)" if is_typed and loop.declaration.count else "each.key"
            return key if address_of(code.expr) in loop.positions else None
        if numbers is None:
            return None
        is_text = any(
            isinstance(v, str) for each in numbers.entries.values() for v in each.values()
        )
        position = code if is_text else code.operand_of("tonumber") or code
        if address_of(position.expr) not in loop.positions:
            return None
        text = self.frozen(numbers)
        return (
            f"tostring({text})" if loop.declaration.for_each and is_typed and not is_text else text
        )

    def frozen_index(self) -> dict[str, str]:
        """Return the text that takes the place of the builder's index in its value, if any."""
        if not (self.freezing.indexes and self.builder and self.builder.key_name):
            return {}
        key = self.chain.key.spell(self.builder.value_name)
        return {self.builder.key_name: self.frozen(self.freezing.indexes, key)}

    @property
    def builder(self) -> For | None:
        built = self.loop.builder
        return built.expr if built and isinstance(built.expr, For) else None

    @property
    def passes_element(self) -> bool:
        """Return whether the builder's value is the element as it is."""
        value = ungroup(self.builder.value) if self.builder else None
        return self.builder is None or getattr(value, "name", "") == self.builder.value_name

    @property
    def is_plain_set(self) -> bool:
        is_filtered = self.builder is not None and self.builder.condition is not None
        return self.chain.key.is_element and self.passes_element and not is_filtered

    @property
    def zipped(self) -> ElementRead | None:
        """Return the one other list that is read, if its elements can be `each.value`."""
        loop = self.loop
        if loop.gates or loop.mapping or loop.builder or not self.chain.key.is_element:
            return None
        lists = {read.collection.text for read in loop.parallels}
        if (
            self.freezing.is_ever_empty
            or loop.paired
            or any(read.first_if for read in loop.parallels)
        ):
            return None
        if len(lists) != 1 or set(self.freezing.pairings.values()) != {Pairing.ZIPPED}:
            return None
        # A computed list may be empty while the other is not, and `for_each` is always evaluated.
        both = (
            defined(self.chain.module, c).expr for c in (loop.items, loop.parallels[0].collection)
        )
        is_plain = all(
            isinstance(e, TupleOf) or (address_of(e) or "").startswith("var.") for e in both
        )
        return loop.parallels[0] if is_plain else None

    @property
    def inherits_keys(self) -> bool:
        loop = self.loop
        if loop.leader is None or loop.declaration.for_each:
            return loop.leader is not None
        is_read = loop.reads_element or bool(loop.parallels)
        return loop.gates == loop.leader.gates and not is_read

    def element(self) -> str:
        """Return the block's own element, as it is written inside the block."""
        loop = self.loop
        is_taken = self.inherits_keys or loop.mapping or self.zipped or self.freezing.table
        if self.passes_element and not is_taken:
            return "each.value"
        if self.chain.key.is_element:
            return "each.key"
        raise Declined(
            FixReason.EACH_VALUE_TAKEN,
            "It reads its element by position, and each.value holds something else",
            "Pass the element in each.value, and run the fix again",
        )

    def parallel(
        self, read: ElementRead, pairing: Pairing, other: ForEachExpressions | None
    ) -> str:
        """Return the read of a second list by key, or of `other`, the converted block over it.

        Unlike an index, `zipmap` fails if the two lists ever get out of step.
        """
        if self.zipped:
            return "each.value"
        loop, paired = self.loop, self.loop.paired.get(id(read.node))
        second = self.copy(read.collection)
        if other and paired:
            read, second = read._replace(collection=paired.whole), other.whole_keys()
        elif paired and paired.single:
            raise follows(paired.declaration)
        lists, gates = (self.whole_keys(), second), [self.copy(gate) for gate in loop.gates]
        if self.freezing.is_ever_empty:
            gates.append(f"length({self.copy(loop.whole)}) > 0")
        name = zipped_name(self.writer, self.chain.module, loop, read, pairing, lists, gates)
        if other and paired:
            test = read.first_if or (paired.single if read.wraps else None)
            return f"{paired.declaration.address}[{other.first_if(test, f'{name}[each.key]')}]"
        return f"{name}[{self.first_if(read.first_if, 'each.key')}]"

    def whole_keys(self) -> str:
        return keys_text(self.chain.key, self.loop.whole, self._list(self.loop.whole))

    def first(self) -> str:
        return f"{enclosed(self._list(self.loop.whole))}[0]"

    def first_if(self, test: Code | None, key: str) -> str:
        """Return the key, or that of the first element while the test holds."""
        if test is None:
            return key
        return f"{conjunction([self.copy(test)])} ? {self.chain.key.spell(self.first())} : {key}"

    def linked(self, read: ElementRead, other: Loop, is_static: bool) -> str:
        """Return the instance of another block of the chain that this one is paired with."""
        is_wider = not is_same(self.chain.module, other.items, self.loop.items)
        test = read.first_if or (other.single if is_wider and read.wraps else None)
        if (
            other is self.loop.leader
            and self.inherits_keys
            and self.loop.declaration.count
            and not (test or is_static)
        ):
            return "each.value"
        return f"{other.declaration.address}[{self.first_if(test, 'each.key')}]"

    def for_each(self, indent: str | None) -> str:
        """Return the new `for_each`. `indent` starts a line below the argument's, if any may."""
        loop = self.loop
        if loop.leader and self.inherits_keys:
            return loop.leader.declaration.address
        if self.freezing.table and indent:
            return indent.join(literal(self.freezing.table.rows))
        if mapping := loop.mapping or loop.numbered_map:
            return self._over_mapping(self.copy(mapping))
        if read := self.zipped:
            return (
                self._table(read, indent) or f"zipmap({self._list()}, {self.copy(read.collection)})"
            )
        if self.is_plain_set and not self.chain.collection_type.is_map:
            redundant = ("toset",) if loop.gates else ("toset", "distinct")
            items = self.copy(loop.items.operand_of(*redundant) or loop.items)
            gated = f"{self._gate()} ? {items} : []" if loop.gates else items
            return f"toset({self._named(gated) or gated})"
        value = (
            self.copy(loop.builder.part(self.builder.value), self.frozen_index())
            if loop.builder and self.builder
            else ""
        )
        # A condition reads better around the `for` than in parentheses after its `in`.
        is_outside = bool(loop.gates) and self.chain.collection_type.is_guarded and not self.builder
        is_outside = is_outside and not self._named(self._gated_items())
        clause = self.clause(uses=value, is_gated=not is_outside)
        gate = f"{self._gate()} ? " if is_outside else ""
        key = self.chain.key.spell(clause.name)
        text = clause.mapping(key, value or clause.name, indent, used=len(gate))
        return f"{gate}{text} : {{}}" if is_outside else text

    def _table(self, read: ElementRead, indent: str | None) -> str | None:
        """Return two lists that are both written in the block as one map."""
        keys, values = strings_in(self.loop.items), strings_in(read.collection)
        if keys is None or values is None or indent is None or self._needs_a_name:
            return None
        return indent.join(literal(dict(zip(keys, values, strict=True))))

    def _over_mapping(self, mapping: str) -> str:
        if not self.loop.gates:
            return mapping
        if self.chain.collection_type.is_uniform:
            return f"{self._gate()} ? {mapping} : {{}}"
        head = f"for key, value {keyword('in', mapping)}"
        return Clause(head, "value", f" {keyword('if', self._gate())}").mapping("key", "value")

    def _gate(self) -> str:
        return conjunction([self.copy(gate) for gate in self.loop.gates])

    def _gated_items(self) -> str:
        nothing = "{}" if self.builder and self.chain.collection_type.is_map else "[]"
        return f"{self._gate()} ? {self.copy(self.loop.items)} : {nothing}"

    def _named(self, gated: str) -> str | None:
        """Return a local value for the elements with an instance, if several places need it."""
        loop, module = self.loop, self.chain.module
        shape = [code.text for code in (loop.items, *loop.gates)]
        alike = [
            replace(self, loop=each)
            for each in self.chain.loops
            if [code.text for code in (each.items, *each.gates)] == shape
        ]
        if len(gated) <= MAX_REPEATED or sum(each._spellings for each in alike) < 2:
            return None
        first = min((each.loop for each in alike), key=lambda each: each.leader is not None)
        head, word = first.declaration, singular(loop.whole)
        name = head.name.replace("-", "_")
        if first.leader:
            # A follower with a condition of its own is often named as its leader is.
            name = f"{plural(word)}_with_{_telling_name(head)}"
        elif not name.endswith(f"_{plural(word)}"):
            name = f"{'enabled' if name in ANY_BLOCK or word in name else name}_{plural(word)}"
        comment = f"There is one {head.address} for each of these."
        return self.writer.local(module, name, comment, gated, head)

    def _named_list(self) -> str | None:
        """Return that local value for a list that would be repeated as it is, with any gate."""
        loop, kind = self.loop, self.chain.collection_type
        if not loop.gates:
            is_plain = loop.builder or steps_of(loop.items.expr)
            return None if is_plain else self._named(self.copy(loop.items))
        is_list = self.is_plain_set and not (kind.is_map or kind.is_set)
        return self._named(self._gated_items()) if is_list else None

    @property
    def _spellings(self) -> int:
        """How many of its `for_each` and its readers, who count as one, go through the list."""
        return (not self.inherits_keys) + (bool(self._readers) and not self.is_in_key_order)

    def _list(self, items: Code | None = None) -> str:
        text = self.copy(items or self.loop.items)
        return f"tolist({text})" if self.chain.collection_type.is_set else text

    def clause(self, taken: Collection[str] = (), uses: str = "", is_gated: bool = True) -> Clause:
        """Return a `for` over the elements that have an instance.

        `uses` is code that may need the index.
        """
        loop, builder = self.loop, self.builder
        items, tests = self.copy(loop.items), []
        if loop.gates and is_gated and self.chain.collection_type.is_guarded:
            gated = self._gated_items()
            items = self._named(gated) or f"({gated})"
        elif is_gated and (named := self._named_list()):
            items = named
        elif is_gated:
            tests += [self.copy(gate) for gate in loop.gates]
        if loop.builder and builder:
            tests += [self.copy(loop.builder.part(builder.condition))] if builder.condition else []
            names = name = builder.value_name
            if re.search(rf"(?<![\w.]){builder.key_name}\b", " ".join([uses, *tests])):
                names = f"{builder.key_name}, {name}"
        else:
            used = names_in(code.expr for code in (loop.items, *loop.gates))
            names = name = fresh_name(singular(loop.items), {*taken, *used})
        tail = f" {keyword('if', conjunction(tests))}" if tests else ""
        return Clause(f"for {names} {keyword('in', items)}", name, tail)

    def instance(self, element: str) -> str:
        return f"{self.loop.declaration.address}[{self.chain.key.spell(element)}]"

    def instance_at(self, position: str) -> str:
        keys = strings_in(self.loop.items) if self.chain.key.is_element else None
        if keys and position.isdecimal() and int(position) < len(keys):
            return self.instance(quote(keys[int(position)]))
        is_start = isinstance(self.loop.items.expr, Call) and self.loop.items.expr.name == "slice"
        items = self._list(self.loop.whole if is_start else None)
        return self.instance(f"{enclosed(items)}[{position}]")

    @property
    def is_listed(self) -> bool:
        """Whether today's keys sort as the list is ordered. `"10"` sorts before `"2"`."""
        olds = (str(move.source[-1].key) for move in self.chain.placement.all_moves)
        return bool(self.builder) and self.loop.is_numbered and all(len(old) == 1 for old in olds)

    def as_it_was(self, taken: Collection[str]) -> str:
        """Return the whole block, with the keys and the order that it has today."""
        if (
            self.loop.builder
            and self.builder
            and self.builder.key
            and not self.loop.declaration.count
        ):
            key = self.copy(Code(self.builder.key, self.loop.builder.source))
            clause = self.clause(taken, uses=key)
            return clause.mapping(key, self.instance(clause.name))
        if self.is_in_key_order:
            return f"values({self.loop.declaration.address})"
        clause = self.clause(taken)
        return clause.listing(self.instance(clause.name))


def _telling_name(block: Declaration) -> str:
    """Return the block's name, or for one like `this` its type without the provider."""
    is_general = block.type and block.name in ANY_BLOCK
    return block.type.partition("_")[2] if is_general else block.name.replace("-", "_")
