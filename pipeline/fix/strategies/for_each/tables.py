"""Joins a list that is written in a block with all else that the block takes by position."""

from __future__ import annotations

import re
from typing import NamedTuple

from pipeline.fix.source.insertions import has_own_lines
from pipeline.fix.source.literals import strings_in
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.strategies.frozen.maps import Entries
from pipeline.terraform.configs.model import Module

NUMBER = "number"


class ElementTable(NamedTuple):
    """The fields of each element, by its key. `columns` names a field by the `id` of its read."""

    rows: Entries
    columns: dict[int, str]

    @property
    def number(self) -> str:
        """The read of an element's number, which stands alone if there are no other fields."""
        return f"each.value.{NUMBER}" if self.columns else "each.value"


def table_of(module: Module, loop: Loop) -> ElementTable | None:
    """Return the table, if the block needs a number and each of its lists is written in it."""
    keys, count = strings_in(loop.items), loop.declaration.count
    if not (keys and count and has_own_lines(count) and loop.numbers) or loop.gates or loop.single:
        return None
    if any(each.lengths or each.test for each in loop.numbers):
        return None
    # A reader of all the instances gets them in the order of their keys.
    splat = re.compile(rf"{re.escape(loop.declaration.address)}\b(?!\[(\d|count\.))")
    if keys != sorted(keys) and any(splat.search(file.code) for file in module.files):
        return None
    fields: dict[str, list[str]] = {}
    columns = {}
    for read in loop.parallels:
        values = strings_in(read.collection)
        name = read.argument.rpartition(".")[2]
        if not values or len(values) != len(keys) or read.is_computed or read.first_if:
            return None
        if name == NUMBER or fields.setdefault(name, values) != values:
            return None
        columns[id(read.node)] = name
    if not fields:
        return ElementTable({key: at for at, key in enumerate(keys)}, columns)
    rows = {
        key: {**{name: values[at] for name, values in fields.items()}, NUMBER: at}
        for at, key in enumerate(keys)
    }
    return ElementTable(rows, columns)
