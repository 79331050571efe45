"""Proposes one list in place of a list and the map of its numbers, so that an edit is made once.

A list of strings becomes a map from each to its number, and objects get a field. A map has an order
of its own, so a list whose order may become a position keeps its numbers beside it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pipeline.fix.proposals import Rewrite
from pipeline.fix.source.expressions import Reshaped, code_of
from pipeline.fix.source.insertions import before_argument, has_own_lines, without_block
from pipeline.fix.source.literals import as_keys, with_field
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.strategies.key_attribute.object_lists import (
    Untraceable,
    element_type,
    fields_of,
    object_type,
)
from pipeline.fix.strategies.named_elements.rewriting import described
from pipeline.fix.strategies.numbered_elements.pairs import (
    ListIsNeeded,
    NumberedList,
    Pair,
    numbered_lists,
)
from pipeline.fix.strategies.numbered_elements.readers import PairReaders
from pipeline.fix.strategies.numbered_elements.scaffolding import (
    guards_of,
    without_guard,
    without_hints,
    without_numbers,
)
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Call, Expr, Literal, Name, ObjectOf, Template, children, ungroup
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.configs.model import Argument, SourceFile


def propose(original: ModuleUsage, usage: ModuleUsage) -> Iterator[Rewrite]:
    """Yield a rewrite of the fixed source, which `usage` has, for each list that can take them."""
    for numbered in numbered_lists(original, usage):
        with suppress(ListIsNeeded, Untraceable):
            yield _Merger(original, numbered).rewrite()


class _Merger:
    def __init__(self, original: ModuleUsage, numbered: NumberedList) -> None:
        self._original, self._list = original, numbered
        lists = [children(code_of(each.items).expr) for each in numbered.written]
        self._objects = [e for each in lists for e in map(ungroup, each) if isinstance(e, ObjectOf)]
        if len(self._objects) < sum(map(len, lists)) and not all(map(_can_be_keys, lists)):
            raise ListIsNeeded
        self._is_sorted = all(map(_is_sorted, lists))
        self._word = "index" if numbered.pairs[0].numbers.name.endswith("_indexes") else "number"
        handed_on = [a for each in numbered.handed_on for a in (each.items, each.numbers) if a]
        self._readers = {
            pair: PairReaders(pair, [*handed_on, *_in_guards(pair)], self._word)
            for pair in numbered.pairs
        }

    def rewrite(self) -> Rewrite:
        numbered = self._list
        removals = list(self._removals())
        splices = [*self._literals(), *removals]
        splices += [each for pair in numbered.pairs for each in self._of_pair(pair)]
        if any(file.is_json for file, _ in splices):
            raise ListIsNeeded
        modules = [pair.module for pair in numbered.pairs]
        modules = list(dict.fromkeys([*modules, *(each.module for each in numbered.settings)]))
        readers = (each for own in self._readers.values() for each in own.arguments)
        own = (each for pair in numbered.pairs for each in pair.items.body.arguments.values())
        reshaped = Reshaped.of([*(each.items for each in numbered.settings), *own], readers)
        dropped = {
            file.document.text[start:end]
            for file, cut in removals
            for start, end in file.document.comments
            if cut.start <= start < cut.end
        }
        return Rewrite([], splices, modules, reshaped=reshaped, dropped_comments=dropped)

    def _literals(self) -> Iterator[FileSplice]:
        is_typed = all(pair.items.body.arguments.get("type") for pair in self._list.pairs)
        shapes = {frozenset(fields_of(each)) for each in self._objects}
        # Objects whose fields differ may be unified as maps, which a number would retype.
        if any(self._word in each for each in shapes) or (len(shapes) > 1 and not is_typed):
            raise ListIsNeeded
        for setting in self._list.written:
            literal, file = code_of(setting.items), setting.items.file
            if not self._objects:
                yield from ((file, each) for each in as_keys(literal))
                continue
            for at, made in enumerate(map(ungroup, children(literal.expr))):
                assert isinstance(made, ObjectOf)
                yield file, with_field(literal.source, made, self._word, str(at))

    def _removals(self) -> Iterator[FileSplice]:
        variables = [each.numbers for each in self._list.pairs if each.numbers.kind == "variable"]
        yield from map(without_block, variables)
        for pair in self._list.pairs:
            yield from (*map(without_guard, guards_of(pair)), *without_hints(pair))
        defaults = [each.body.arguments.get("default") for each in variables]
        for _, items, numbers in self._list.settings:
            if numbers and numbers not in defaults:
                yield from without_numbers(numbers, items, self._before(items.file))

    def _before(self, file: SourceFile) -> SourceFile:
        loader = self._original.loader
        found = loader.document(loader.tree, file.path)
        if file.repo != loader.tree.repo or not isinstance(found, SourceFile):
            raise ListIsNeeded
        return found

    def _of_pair(self, pair: Pair) -> Iterator[FileSplice]:
        readers = self._readers[pair]
        yield from self._explanation(pair)
        yield from self._type(pair)
        yield from readers.for_a_field() if self._objects else readers.for_a_map(self._is_sorted)

    def _explanation(self, pair: Pair) -> Iterator[FileSplice]:
        """Yield the splices that say, at the list, what its numbers are for."""
        names = " and ".join(dict.fromkeys(n for r in self._readers.values() for n in r.numbered))
        word, use = self._word, f", used in {names}" if names else ""
        said = f"Each element has a fixed {word}{use}. Give a new element an unused one."
        arguments = pair.items.body.arguments
        first = next(iter(arguments.values()), None)
        if description := arguments.get("description"):
            reworded = described(description, is_map=not self._objects, more=said)
            yield from ((description.file, each) for each in reworded)
        elif first and has_own_lines(first):
            is_local = pair.items.kind == "local"
            yield before_argument(
                first, [f"# {said}" if is_local else f"description = {quote(said)}"]
            )

    def _type(self, pair: Pair) -> Iterator[FileSplice]:
        if not (type_ := pair.items.body.arguments.get("type")):
            return
        match type_.expr:
            case Name("any"):
                pass
            case Name("list") | Call("list", (Name("string" | "any"),)) if not self._objects:
                yield type_.file, Splice(type_.expr.start, type_.expr.end, "map(number)")
            case Call("list") if self._objects:
                if made := object_type(element_type(type_.expr)):
                    if self._word in fields_of(made):
                        raise ListIsNeeded
                    text = type_.file.document.text
                    yield type_.file, with_field(text, made, self._word, "number")
            case _:
                raise ListIsNeeded


def _can_be_keys(elements: Sequence[Expr]) -> bool:
    """Return whether they are written as distinct strings. A reference may be null somewhere."""
    texts = {each.value for each in elements if isinstance(each, Literal)}
    made = [each for each in elements if isinstance(each, Template)]
    return len(texts) + len(made) == len(elements) and all(isinstance(each, str) for each in texts)


def _is_sorted(elements: Sequence[Expr]) -> bool:
    texts = [str(each.value) for each in elements if isinstance(each, Literal)]
    return len(texts) == len(elements) and texts == sorted(texts)


def _in_guards(pair: Pair) -> Iterator[Argument]:
    return (each for guard in guards_of(pair) for _, each in guard.body.all_arguments())
