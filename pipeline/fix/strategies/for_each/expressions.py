"""The expressions that a converted block needs, spelled as a person would spell them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import (
    Code,
    conjunction,
    defined,
    enclosed,
    fresh_name,
    keyword,
    names_in,
    one_line,
    singular,
)
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.strategies.for_each.loops import Loop
from pipeline.fix.strategies.for_each.selections import Pick
from pipeline.hcl.syntax import For, GetAttr, TupleOf, ungroup


class Clause(NamedTuple):
    """A `for name in list`, and any `if` that goes after the result."""

    head: str
    name: str
    tail: str

    def listing(self, result: str) -> str:
        return f"[{self.head} : {result}{self.tail}]"

    def mapping(self, key: str, value: str) -> str:
        return f"{{ {self.head} : {key} => {value}{self.tail} }}"


@dataclass(frozen=True)
class ForEachExpressions:
    """The expressions for one converted block.

    `render` gives the text of code with its own references to converted blocks rewritten.
    """

    chain: Chain
    loop: Loop
    render: Callable[[Code], str]

    def copy(self, code: Code) -> str:
        return one_line(self.render(code))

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
    def zipped(self) -> Pick | None:
        """Return the one other list that is read, if its elements can be `each.value`."""
        loop = self.loop
        if loop.gates or loop.mapping or not self.chain.key.is_element:
            return None
        lists = {pick.collection.text for pick in loop.parallels}
        if len(lists) != 1:
            return None
        # A computed list may be empty while the other is not, and `for_each` is always evaluated.
        both = (
            defined(self.chain.module, c).expr for c in (loop.items, loop.parallels[0].collection)
        )
        return loop.parallels[0] if all(isinstance(e, TupleOf | GetAttr) for e in both) else None

    @property
    def inherits_keys(self) -> bool:
        loop = self.loop
        if loop.leader is None or loop.declaration.for_each:
            return loop.leader is not None
        return loop.gates == loop.leader.gates and not (loop.picks or loop.values or loop.parallels)

    def element(self) -> str:
        """Return the block's own element, as it is written inside the block."""
        loop = self.loop
        if self.passes_element and not (self.inherits_keys or loop.mapping or self.zipped):
            return "each.value"
        if self.chain.key.is_element:
            return "each.key"
        raise Declined(
            FixReason.EACH_VALUE_TAKEN,
            "It reads its element by position, and each.value holds something else",
            "Pass the element in each.value, and run the fix again",
        )

    def parallel(self, pick: Pick) -> str:
        """Return the read of a second list by key.

        Unlike an index, `zipmap` fails if the two lists ever get out of step.
        """
        if self.zipped:
            return "each.value"
        clause, key = self.clause(is_gated=False), self.chain.key
        keys = self._list() if key.is_element else clause.listing(key.spell(clause.name))
        return f"zipmap({keys}, {self.copy(pick.collection)})[each.key]"

    def for_each(self) -> str:
        loop = self.loop
        if loop.leader and self.inherits_keys:
            return loop.leader.declaration.address
        if loop.mapping:
            return self._over_mapping(self.copy(loop.mapping))
        if pick := self.zipped:
            return f"zipmap({self._list()}, {self.copy(pick.collection)})"
        if self.is_plain_set and not self.chain.collection_type.is_map:
            items = self.copy(loop.items.operand_of("toset") or loop.items)
            return f"toset({self._gate()} ? {items} : [])" if loop.gates else f"toset({items})"
        value = (
            self.copy(loop.builder.part(self.builder.value))
            if loop.builder and self.builder
            else ""
        )
        clause = self.clause(uses=value)
        return clause.mapping(self.chain.key.spell(clause.name), value or clause.name)

    def _over_mapping(self, mapping: str) -> str:
        if not self.loop.gates:
            return mapping
        if self.chain.collection_type.is_uniform:
            return f"{self._gate()} ? {mapping} : {{}}"
        head = f"for key, value {keyword('in', mapping)}"
        return Clause(head, "value", f" {keyword('if', self._gate())}").mapping("key", "value")

    def _gate(self) -> str:
        return conjunction([self.copy(gate) for gate in self.loop.gates])

    def _list(self) -> str:
        items = self.copy(self.loop.items)
        return f"tolist({items})" if self.chain.collection_type.is_set else items

    def clause(self, taken: Collection[str] = (), uses: str = "", is_gated: bool = True) -> Clause:
        """Return a `for` over the elements that have an instance.

        `uses` is code that may need the index.
        """
        loop, builder = self.loop, self.builder
        items, tests = self.copy(loop.items), []
        if loop.gates and is_gated and self.chain.collection_type.is_guarded:
            nothing = "{}" if builder and self.chain.collection_type.is_map else "[]"
            items = f"({self._gate()} ? {items} : {nothing})"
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
        return self.instance(f"{enclosed(self._list())}[{position}]")

    @property
    def is_numbered(self) -> bool:
        """Return whether today's keys are the bare positions in the list."""
        if not (self.loop.builder and self.builder and self.builder.key):
            return True
        key = self.loop.builder.part(self.builder.key)
        return (key.operand_of("tostring") or key).text == self.builder.key_name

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
        clause = self.clause(taken)
        return clause.listing(self.instance(clause.name))
