"""What a converted block needs besides its element: today's number, and values of other lists."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile

from pipeline.fix.moves import variables_behind
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import (
    Code,
    arguments_of,
    code_of,
    conjunction,
    defined,
    fresh_name,
    keyword,
    names_in,
    parsed,
    singular,
    variable_at,
)
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.for_each.counts import is_same
from pipeline.fix.strategies.for_each.elements import InstanceElements, elements_in
from pipeline.fix.strategies.for_each.keys import NaturalKey
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.strategies.for_each.second_lists import (
    Pairing,
    check_related,
    choices_of,
    is_slots,
    keeper_of,
    pairing_of,
    values_at,
)
from pipeline.fix.strategies.for_each.selections import (
    ElementRead,
    NumberUse,
    measured_in,
    needs_position,
)
from pipeline.fix.strategies.for_each.tables import ElementTable
from pipeline.fix.strategies.frozen.maps import Entries, FrozenMap, noun, short, spoken
from pipeline.fix.strategies.frozen.writer import MapWriter
from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.hcl.syntax import Binary, For, Literal, Name, walk
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.values.model import Seq

ANY_BLOCK = ("this", "main", "default")
_HAS_A_NUMBER = frozenset({"port", "account", "project", "version", "vlan", "phone", "number"})


@dataclass(frozen=True)
class Freezing:
    """The maps of one loop. `pairings` and `by_node` go by the `id` of the node that they replace.

    `numbers` has the keys of today, and `indexes` the positions in the list of a `for`.
    `tests` has what follows the key in place of a comparison of the position, as in `== "main"`.
    A list that `is_ever_empty` cannot be zipped there with one that is not.
    `premises` say that the lists which are zipped are in step.
    A map that `is_keyed_by_number` needs no numbers: its keys spell them.
    Nor does a block with a `table`, which is its `for_each`.
    """

    pairings: dict[int, Pairing] = field(default_factory=dict)
    by_node: dict[int, FrozenMap] = field(default_factory=dict)
    numbers: FrozenMap | None = None
    indexes: FrozenMap | None = None
    tests: dict[int, str] = field(default_factory=dict)
    is_ever_empty: bool = False
    premises: Sequence[Code] = ()
    is_keyed_by_number: bool = False
    table: ElementTable | None = None

    @property
    def maps(self) -> list[FrozenMap]:
        found = (self.numbers, self.indexes, *self.by_node.values())
        return list(dict.fromkeys(filter(None, found)))

    def first_read(self, loop: Loop, frozen: FrozenMap) -> Code:
        """Return the first use of the position that one of the maps stands in for."""
        made = loop.builder.expr if loop.builder else None
        if frozen is self.indexes and loop.builder and isinstance(made, For):
            named = (n for n in walk(made.value) if isinstance(n, Name) and n.name == made.key_name)
            return loop.builder.part(next(named))
        uses = [*(each.code for each in loop.numbers), *(each.code for each in loop.parallels)]
        own = (each for each in uses if self.by_node.get(id(each.expr), self.numbers) is frozen)
        return next(own, uses[0])


def pairings_of(
    usage: ModuleUsage, module: Module, loop: Loop, listings: Sequence[InstanceElements]
) -> dict[int, Pairing]:
    """Return how each second list is read. Raises Declined if a use of the position must stay."""
    indexes = {each.use: list(each.elements) for each in listings}
    if loop.numbers and usage.lineage.reads.picks_for_call.get(loop.declaration):
        raise needs_position(loop.numbers[0].argument, "is an index that the module selects by")
    if loop.numbers_are_fallbacks and all(each.argument == "name" for each in loop.numbers):
        raise Declined(
            FixReason.INDEX_AS_VALUE,
            "The position stands in for a name that an element may lack",
            "Give each element the name that it has today, take the fallback out, and run the fix"
            " again",
        )
    for use in loop.numbers:
        _check_number(module, loop, use, indexes)
    for argument in [n.argument for n in loop.numbers] + [r.argument for r in loop.parallels]:
        if _reads_no_values(loop.declaration, argument):
            raise needs_position(argument, "may not read a local value or a variable")
    pairings = {}
    for read in loop.parallels:
        other = loop.paired.get(id(read.node))
        seen = read._replace(collection=other.whole) if other else read
        about = module, loop, seen, indexes
        keeper = None if other else keeper_of(usage, module, loop.whole, read.collection)
        pairings[id(read.node)] = pairing_of(*about, is_paired=other is not None, keeper=keeper)
        if not (other or loop.reads_element or loop.links):
            check_related(usage, module, loop.whole, read)
    return pairings


def _reads_no_values(block: Declaration, argument: str) -> bool:
    """Return whether Terraform lets the argument name only resources, or only the instance."""
    whens = (each for name, each in block.meta.all_arguments() if name == "provisioner.when")
    is_destroying = any("destroy" in each.text for each in whens)
    is_provisioning = argument.startswith(("provisioner.", "connection."))
    return argument == "lifecycle.replace_triggered_by" or (is_provisioning and is_destroying)


def _check_number(
    module: Module, loop: Loop, number: NumberUse, indexes: dict[ModuleUse, list[int | str]]
) -> None:
    def own_lengths(lists: list[Code]) -> int:
        return sum(is_same(module, each, loop.whole) for each in lists)

    for use, own in indexes.items() if number.lengths else ():
        if values_at(module, use, number.code, loop.positions, own) is None:
            raise needs_position(number.argument, "adds it to a length that is not known")
    arguments = (a for name, a in arguments_of(loop.declaration) if name == number.argument)
    measured = [each for argument in arguments for each in measured_in(module, code_of(argument))]
    frozen = [c for n in loop.numbers if n.argument == number.argument for c in n.lengths]
    if own_lengths(measured) > own_lengths(frozen):
        raise needs_position(number.argument, "depends on the length of the list too")


def uses_index_in_value(loop: Loop) -> bool:
    """Return whether the `for` that makes the block's map puts its index in `each.value`."""
    made = loop.builder.expr if loop.builder and not loop.leader else None
    return isinstance(made, For) and made.key_name in names_in([made.value])


def freezing_of(
    usage: ModuleUsage, module: Module, loop: Loop, key: NaturalKey, pairings: dict[int, Pairing]
) -> Freezing:
    maps = _Maps(usage, module, loop, key)
    by_node = {id(use.code.expr): maps.offsets(use) for use in loop.numbers if use.lengths}
    by_node |= {
        id(read.node): maps.values(read)
        for read in loop.parallels
        if pairings[id(read.node)] is Pairing.FROZEN
    }
    tests = {
        id(n.test.expr): text for n in loop.numbers if n.test and (text := maps.by_key(n.test))
    }
    is_numbered = Pairing.BY_NUMBER in pairings.values() or any(
        not (each.lengths or (each.test and id(each.test.expr) in tests)) for each in loop.numbers
    )
    listed = [evaluate(use, loop.whole) for use in usage.uses(module)]
    is_listed = all(isinstance(each, Seq) for each in listed)
    is_ever_empty = any(isinstance(each, Seq) and not each.items for each in listed)
    variable = variable_at(module, address_of(defined(module, loop.whole).expr))
    default = variable.body.arguments.get("default") if variable else None
    is_ever_empty = is_ever_empty or (default is not None and default.text == "[]")
    indexes = maps.indexes() if uses_index_in_value(loop) and is_listed else None
    numbers = maps.numbers() if is_numbered else None
    if numbers and loop.has_map_keys and loop.is_only_numbered:
        entries = [item for each in numbers.entries.values() for item in each.items()]
        if entries and all(key == str(number) for key, number in entries):
            return Freezing(is_keyed_by_number=True)
    premises = [
        _in_step(loop, read)
        for read in loop.parallels
        if pairings[id(read.node)] in (Pairing.ZIPPED, Pairing.ZIPPED_IF_GIVEN)
    ]
    return Freezing(pairings, by_node, numbers, indexes, tests, is_ever_empty, premises)


def _in_step(loop: Loop, read: ElementRead) -> Code:
    other = loop.paired.get(id(read.node))
    second = other.whole if other else read.collection
    return parsed(f"contains([0, length({loop.whole.text})], length({second.text}))")


def positions_in(items: Code, key: NaturalKey, use: ModuleUse) -> Entries | None:
    """Return the position of each element by its key, if the keys are known and distinct."""
    listed = evaluate(use, items)
    keys = [key.of(each) for each in listed.items] if isinstance(listed, Seq) else [None]
    is_distinct = None not in keys and len(set(keys)) == len(keys)
    return {str(each): index for index, each in enumerate(keys)} if is_distinct else None


def number_map(
    usage: ModuleUsage,
    module: Module,
    items: Code,
    name: str,
    entries_in: Callable[[ModuleUse], Entries | None],
) -> FrozenMap:
    """Return the map of today's numbers, for a list whose elements are each called `name`."""
    is_no_noun = name.count("_") > 2 or not {"and", "or"}.isdisjoint(name.split("_"))
    address = address_of(items.expr)
    each = f"of {address}" if is_no_noun and address else spoken(name)
    word, words = _numbering(name)
    comment = f"A fixed {word} for each {each}, so that removing one renumbers no other."
    what = f"an unused {word}"
    return FrozenMap(usage, module, f"{name}_{words}", comment, what, [items], entries_in)


def _numbering(name: str) -> tuple[str, str]:
    """Return the word for an element's position, and its plural. A port's number is the port."""
    is_taken = name.rpartition("_")[2] in _HAS_A_NUMBER
    return ("index", "indexes") if is_taken else ("number", "numbers")


class _Maps:
    def __init__(self, usage: ModuleUsage, module: Module, loop: Loop, key: NaturalKey) -> None:
        self._usage, self._module, self._loop, self._key = usage, module, loop, key
        self._noun = noun(module, loop.whole, loop.declaration.name)

    def _keys_today(self, use: ModuleUse) -> dict[str, int | str] | None:
        try:
            elements = elements_in(self._loop, use)
        except Declined:
            return None
        found = {self._key.of(element): old for old, element in elements.items()}
        if None in found or len(found) < len(elements):
            return None
        is_decimal = all(str(old).isdecimal() and str(int(old)) == str(old) for old in elements)
        return {str(key): int(old) if is_decimal else old for key, old in found.items()}

    def numbers(self) -> FrozenMap:
        def entries_in(use: ModuleUse) -> Entries | None:
            # The elements beyond a `slice` get their numbers too, for when it grows.
            has_positions = not loop.builder or (loop.is_numbered and loop.whole is not loop.items)
            whole = positions_in(loop.whole, self._key, use) if has_positions else None
            return whole or self._keys_today(use)

        loop = self._loop
        numbers = number_map(self._usage, self._module, loop.whole, self._noun, entries_in)
        labels = [v for own in numbers.entries.values() for v in own.values() if isinstance(v, str)]
        if not all(any(map(str.isdigit, each)) for each in labels):
            raise Declined(
                FixReason.NO_KEY,
                "Some instances have names for keys already, which the block reads",
                "Give the numbered ones names too, by hand",
            )
        if labels:
            comment = numbers.comment.replace("renumbers", "relabels")
            comment = comment.replace(_numbering(self._noun)[0], "label", 1)
            name = f"{self._noun}_labels"
            return replace(numbers, name=name, comment=comment, what="an unused label")
        return numbers

    def by_key(self, test: Code) -> str | None:
        """Return the end of a test for the element that is at a position, if it is always one."""
        assert isinstance(test.expr, Binary) and isinstance(test.expr.right, Literal)
        loop, position = self._loop, test.expr.right.value
        # The key of a `for_each` is a string, and equals no number.
        if "each.key" in loop.positions or variables_behind(self._module, [loop.whole.expr]):
            return None
        found = (self._keys_today(use) or {} for use in self._usage.uses(self._module))
        keys = {next((k for k, old in today.items() if old == position), None) for today in found}
        key = keys.pop() if len(keys) == 1 else None
        is_sure = key is not None and not self.numbers().rests_on_defaults
        return f"{test.expr.operator} {quote(str(key))}" if is_sure else None

    def indexes(self) -> FrozenMap:
        entries_in = partial(positions_in, self._loop.whole, self._key)
        return number_map(self._usage, self._module, self._loop.whole, self._noun, entries_in)

    def _evaluated(self, code: Code, use: ModuleUse) -> Entries | None:
        if not (today := self._keys_today(use)):
            return today
        values = values_at(self._module, use, code, self._loop.positions, list(today.values()))
        return None if values is None else dict(zip(today, values, strict=True))

    def offsets(self, number: NumberUse) -> FrozenMap:
        block = self._loop.declaration
        prefix = block.name.replace("-", "_")
        if prefix in ANY_BLOCK or prefix in self._noun:
            prefix = number.argument.rpartition(".")[2]
        each, (word, words) = spoken(self._noun), _numbering(self._noun)
        comment = (
            f"A fixed {word} for each {each} in {block.address}, which no list's length changes."
        )
        name, lists = f"{prefix}_{self._noun}_{words}", [self._loop.whole]
        entries_in = partial(self._evaluated, number.code)
        what = f"an unused {word}"
        return FrozenMap(
            self._usage, self._module, name, comment, what, lists, entries_in, inputs=[number.code]
        )

    def values(self, read: ElementRead) -> FrozenMap:
        module, second = self._module, read.collection
        _check_no_input_is_cut_off(self._usage, module, self._loop, read)
        name, comment = _pair_name(module, self._loop, read)
        uses = [use for use in self._usage.uses(module) if self._keys_today(use)]
        return FrozenMap(
            self._usage,
            module,
            name,
            f"{comment}, fixed so that editing a list reassigns no other.",
            "a value",
            [self._loop.whole, second],
            partial(self._evaluated, read.code),
            choices_of(module, read, uses),
            [read.code],
        )


def _check_no_input_is_cut_off(
    usage: ModuleUsage, module: Module, loop: Loop, read: ElementRead
) -> None:
    """Raise Declined if a published module would no longer work the values out from its inputs."""
    own, read_too = (variables_behind(module, [c.expr]) for c in (loop.whole, read.collection))
    is_computed = is_slots(module, read.collection) and read_too - own
    if is_computed and any(map(usage.is_library, usage.environments(module))):
        raise Declined(
            FixReason.INDEX_AS_VALUE,
            f"The argument {read.argument} is worked out from the position and from what callers"
            " pass, and written values would no longer follow those inputs",
            "Let callers give each element its own number",
        )


def keys_text(key: NaturalKey, items: Code, text: str) -> str:
    """Return the list of the keys of `items`, which is to be spelled `text`."""
    name = fresh_name(singular(items), names_in([items.expr]))
    return text if key.is_element else f"[for {name} {keyword('in', text)} : {key.spell(name)}]"


def zipped_name(
    writer: MapWriter,
    module: Module,
    loop: Loop,
    read: ElementRead,
    pairing: Pairing,
    lists: tuple[str, str],
    gates: Sequence[str] = (),
) -> str:
    """Return a local value that pairs the `lists`: the loop's keys, and what the read takes."""
    keys, second = lists
    tests = [*gates, *[f"length({second}) > 0"] * (pairing is Pairing.ZIPPED_IF_GIVEN)]
    value = f"zipmap({keys}, {second})"
    value = f"{conjunction(dict.fromkeys(tests))} ? {value} : {{}}" if tests else value
    name, holds = _pair_name(module, loop, read)
    comment = f"{holds}. Keep the two lists in step."
    return writer.local(module, name, comment, value, loop.declaration)


def _pair_name(module: Module, loop: Loop, read: ElementRead) -> tuple[str, str]:
    """Return a name for the map from the loop's keys to a second list, and what it holds."""
    first = noun(module, loop.whole, loop.declaration.name)
    second = noun(module, read.collection, read.argument.rpartition(".")[2])
    # What both names start with is said once: `extra_binding_member_by_role`.
    words = zip(first.split("_")[:-1], second.split("_")[:-1], strict=False)
    prefix = "".join(f"{word}_" for word, _ in takewhile(lambda pair: pair[0] == pair[1], words))
    first = short(first.removeprefix(prefix), loop.whole)
    second = short(second.removeprefix(prefix), read.collection)
    holds = f"The {spoken(second)} of each {spoken(first)}"
    lists = [address_of(each.expr) for each in (read.collection, loop.whole)]
    if prefix and all(lists):  # What is left of the names may be no nouns.
        holds = f"The element of {lists[0]} for each of {lists[1]}"
    return f"{prefix}{second}_by_{first}", holds
