"""Takes out a map of numbers that a fix has added, with all that sets it or asks for an entry."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pipeline.fix.source.insertions import indent_at
from pipeline.fix.source.splicing import FileSplice, Splice, rest_of_line
from pipeline.fix.strategies.frozen.guards import HINT, has_entry
from pipeline.fix.strategies.numbered_elements.pairs import ListIsNeeded, Pair
from pipeline.terraform.configs.model import Argument, NestedBlock, SourceFile


def guards_of(pair: Pair) -> Iterator[NestedBlock]:
    """Yield each precondition that asks for a number, or its `lifecycle` if it is alone there."""
    for resource in pair.module.resources.values():
        for lifecycle in (each for each in resource.meta.blocks if each.type == "lifecycle"):
            own = [each for each in lifecycle.body.blocks if _asks_for(pair, each)]
            is_all = len(own) == len(lifecycle.body.blocks) and not lifecycle.body.arguments
            yield from [lifecycle] if own and is_all else own


def _asks_for(pair: Pair, block: NestedBlock) -> bool:
    condition = block.body.arguments.get("condition")
    return bool(condition and condition.text.startswith(has_entry(pair.numbers.address)))


def without_guard(block: NestedBlock) -> FileSplice:
    """Return the splice that removes a nested block, and the blank line above it."""
    text = block.file.document.text
    line = block.start - len(indent_at(text, block.start))
    above = re.search(r"(?<=\n)\r?\n\Z", text[:line])
    end = rest_of_line(text, block.end) or len(text)
    return block.file, Splice(above.start() if above else line, end, "")


def without_hints(pair: Pair) -> Iterator[FileSplice]:
    start, _, end = HINT.format(what="\0", name=pair.numbers.address).partition("\0")
    hint = re.compile(rf" +{re.escape(start)}[\w ]+{re.escape(end)}")
    for file in pair.module.files:
        yield from ((file, Splice(*each.span(), "")) for each in hint.finditer(file.document.text))


def without_numbers(numbers: Argument, items: Argument, before: SourceFile) -> Iterator[FileSplice]:
    """Yield the splices that leave the lines below the list as they were `before` the fix."""
    file, text = numbers.file, numbers.file.document.text
    start, end = rest_of_line(text, items.end), rest_of_line(text, numbers.end) or len(text)
    if start is None or items.file.path != file.path or file.code[start : numbers.start].strip():
        raise ListIsNeeded
    blank = re.compile(r"\r?\n").match(text, end)
    if blank and text[items.end - len(items.text) : start] + blank[0] not in before.document.text:
        end = blank.end()
    yield file, Splice(start, end, "")
